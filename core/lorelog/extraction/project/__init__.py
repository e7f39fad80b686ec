"""From one turn of a team's chat to facts about the project and the speaker. Nothing is stored.

chat         which sentences of a turn are the speaker's own
statements   finds project facts in them, by the `cues`, whose words are in `vocabulary`
hedges       what vetoes a statement, such as a guess or a joke
subjects     what a fact is about, and so which earlier fact it replaces
wording      makes a fact stand alone
model        asks an endpoint instead
"""

import re
from dataclasses import replace
from datetime import datetime

from lorelog.extraction.builtin import BuiltinExtractor, plain_text
from lorelog.extraction.extractor import BUILTIN
from lorelog.extraction.facts import Fact
from lorelog.extraction.project.chat import as_written, own_sentences
from lorelog.extraction.project.hedges import is_in_earnest
from lorelog.extraction.project.statements import project_facts
from lorelog.extraction.project.wording import attributed, dated, in_third_person

__all__ = ["facts_in"]

# The project's cues for owners are stricter than the personal ones, so they alone judge these.
_OF_AN_OWNER = re.compile(r"\b(?:owns|maintains|took over|in charge of|responsible for)\b")


def facts_in(
    text: str, speaker: str, extractor: str = BUILTIN, said_at: datetime | None = None
) -> list[Fact]:
    """The lasting facts in what a person wrote. A remote extractor may raise ExtractorError.

    Without `said_at`, a fact with a relative date is left out, since no reader could place it.
    """
    sentences = own_sentences(text)
    if not sentences:
        return []
    if extractor == BUILTIN:
        found = _by_cues(sentences, speaker)
    else:
        from lorelog.extraction.project.model import by_model

        found = by_model(extractor, sentences, speaker)
    return [
        replace(fact, text=wording, quote=quote)
        for fact in dict.fromkeys(found)
        if (quote := as_written(fact.quote, text)) and (wording := dated(fact.text, said_at))
    ]


def _by_cues(sentences: list[str], speaker: str) -> list[Fact]:
    project = project_facts(sentences)
    earnest = "\n".join(one for one in sentences if is_in_earnest(plain_text(one)))
    personal = (
        fact
        for fact in BuiltinExtractor().extract(earnest)
        if not _OF_AN_OWNER.search(fact.quote) and not any(map(fact.overlaps, project))
    )
    return [
        *(replace(fact, text=in_third_person(fact.text, speaker)) for fact in project),
        *(replace(fact, text=attributed(fact.text, speaker)) for fact in personal),
    ]
