"""Finds project facts without a model, by looking for a cue at the start of each clause.

A fact is the speaker's own clause. Each is judged by a bounded stretch of text, so time is linear.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lorelog.extraction.builtin import MAX_FACT_CHARS, plain_text
from lorelog.extraction.clauses import clause_starts
from lorelog.extraction.doubts import is_doubtful
from lorelog.extraction.extractor import Fact, ProjectKind
from lorelog.extraction.project.cues import CUES, Cue
from lorelog.extraction.project.hedges import is_hedged
from lorelog.extraction.project.subjects import subject_of
from lorelog.extraction.project.vocabulary import SHORT_THING

_MAX_SENTENCE_CHARS = 600
_CONTEXT_SENTENCES = 6

_OPENING_SCOPE = re.compile(rf"(?:in|on|for) (?P<scope>{SHORT_THING})(?:[,:] | (?=the |we ))")
# After the clause: it holds for only a part of what it names.
_NARROWED = re.compile(r"\W+(?:(?:but|and) )?(?:only|except|for|in|on|per|when|during|\d|\w+\))")
_SMALL_TALK = re.compile(
    r"\b(?:and|but|so|also|ok|okay|fyi|btw|note|that|heads.up|actually|sorry|yes|yep|no|nope|done"
    r"|hey|hi|oh|just|reminder|correction|update|for the record|by the way)\b|[\W_]"
)
_NO_PROJECT_THING = re.compile(
    r"\b(?:meeting|call|room|conversation|thread|world|mess|bug|outage|incident|mistake|typo|snacks"
    r"|music|playlist|coffee|cake|dog|cat|car|house|lock|mutex|pointer|pr|ticket|problem|laptop)s?$"
)


@dataclass(frozen=True)
class _Statement:
    kind: ProjectKind
    cue: Cue
    scope: re.Match[str] | None
    clause: re.Match[str]


def project_facts(sentences: list[str]) -> list[Fact]:
    plain, facts = list(map(plain_text, sentences)), []
    for number, sentence in enumerate(sentences):
        if len(sentence) <= _MAX_SENTENCE_CHARS:
            earlier = " ".join(plain[max(0, number - _CONTEXT_SENTENCES) : number])
            following = "".join(plain[number + 1 : number + 2])
            facts += _facts(sentence, plain[number], earlier, following)
    return facts


def _facts(sentence: str, plain: str, earlier: str, following: str) -> Iterator[Fact]:
    end = 0
    for start in clause_starts(plain):
        if start < end or not (found := _statement(plain, start)):
            continue
        end = found.clause.end()
        if end - start > MAX_FACT_CHARS or is_hedged(plain, start, end, following):
            continue
        if not is_doubtful("", plain, start, start + len(_stem(found, start))):
            context = " ".join(_SMALL_TALK.sub(" ", f"{earlier} {plain[:start]}").split())
            quote = sentence[start:end]
            text = quote = quote.removeprefix("Decision - ")
            if plain.startswith("decision - ", start):
                text = f"Decision: {quote}"
            yield Fact(found.kind, text, quote, subject=_subject(found, sentence, context))


def _stem(found: _Statement, start: int) -> str:
    """The part that must not be about the moment. In a date, "next week" is the very fact."""
    clause = found.clause
    end = max(start, clause.end("thing")) if found.kind == "date" else clause.end()
    return clause.string[start:end]


def _statement(plain: str, start: int) -> _Statement | None:
    scope = _OPENING_SCOPE.match(plain, start)
    for kind, cues in CUES.items():
        for cue in cues:
            if clause := cue.clause.match(plain, scope.end() if scope else start):
                thing = clause.groupdict().get("thing") or ""
                if cue.needs.search(thing) and not _NO_PROJECT_THING.search(thing):
                    return _Statement(kind, cue, scope, clause)
    return None


def _subject(found: _Statement, sentence: str, context: str) -> str | None:
    clause = found.clause
    if not found.cue.replaces or _NARROWED.match(clause.string, clause.end()):
        return None
    groups = [(found.scope, "scope"), (clause, "scope"), (clause, "thing"), (clause, "aspect")]
    # Names are read from the sentence itself, since code spans are blank in the plain text.
    names = [
        sentence[slice(*match.span(group))]
        for match, group in groups
        if match and match.groupdict().get(group)
    ]
    value = clause.groupdict().get("value") or ""
    return subject_of(found.kind, [*names, found.cue.aspect], value, context)
