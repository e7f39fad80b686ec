"""Finds project facts without a model, by looking for a cue at the start of each clause.

A fact is the speaker's own clause. Each is judged by a bounded stretch of text, so time is linear.
"""

import re
from collections.abc import Iterator

from lorelog.extraction.builtin import MAX_FACT_CHARS, plain_text
from lorelog.extraction.facts import Fact, ProjectKind
from lorelog.extraction.negative_patterns import is_doubtful
from lorelog.extraction.project.chat import DECIDED
from lorelog.extraction.project.cues import CUES
from lorelog.extraction.project.hedges import is_hedged
from lorelog.extraction.project.subjects import subject_of
from lorelog.extraction.project.vocabulary import SHORT_THING
from lorelog.extraction.scanning import Cue, CuedClause, Scanner
from lorelog.extraction.vocabulary import one_of

_MAX_SENTENCE_CHARS = 600
_CONTEXT_SENTENCES = 6

_OPENING = re.compile(
    rf"(?:in|on|for) (?P<scope>{SHORT_THING})(?:[,:] | (?=the |we ))|from now on |going forward "
)
# After the clause: it holds for only a part of what it names.
_NARROWED = re.compile(
    r"\W+(?:but |and |(?:that|this|it)(?:'s| is) )?"
    r"(?:only|just|except|for|in|on|per|during|\d+)\b"
    r"| \((?!was|from|up |down |not |previously|used to|thanks)"
)
_ASIDE = one_of("""
    and but so also ok okay fyi btw note that heads.up actually sorry yes yep no nope done hey hi oh
    just reminder correction update for_the_record by_the_way decision from_now_on going_forward
    as_discussed typo all team thanks
""")
_SMALL_TALK = re.compile(rf"\b{_ASIDE}\b:?|[^\w:]|:(?! )")
_NO_PROJECT_THING = re.compile(
    r"\b(?:meeting|the call|room|conversation|thread|world|mess|bug|outage|incident|mistake|typo"
    r"|music|playlist|cake|dog|cat|car|house|lock|mutex|pointer|pr|ticket|problem|laptop)s?$"
)


def _clause_length(cue: Cue, clause: re.Match[str]) -> int:
    thing = clause.groupdict().get("thing") or ""
    fits = re.search(cue.needs, thing) and not _NO_PROJECT_THING.search(thing)
    return clause.end() if fits else 0


_SCANNER = Scanner(CUES, _OPENING, _MAX_SENTENCE_CHARS, _clause_length)


def project_facts(sentences: list[str]) -> list[Fact]:
    plain, facts = list(map(plain_text, sentences)), list[Fact]()
    for number, sentence in enumerate(sentences):
        if len(sentence) <= _MAX_SENTENCE_CHARS:
            earlier = " ".join(plain[max(0, number - _CONTEXT_SENTENCES) : number])
            following = "".join(plain[number + 1 : number + 2])
            facts += _facts(sentence, plain[number], earlier, following)
    return facts


def _facts(sentence: str, plain: str, earlier: str, following: str) -> Iterator[Fact]:
    for found in _SCANNER.scan(plain):
        start, end = found.start, found.end
        if end - start > MAX_FACT_CHARS or is_hedged(plain, start, end, earlier, following):
            continue
        if not is_doubtful("", plain, start, start + _lasting_length(found)):
            context = " ".join(_SMALL_TALK.sub(" ", f"{earlier} {plain[:start]} ").split())
            is_narrowed = _NARROWED.match(f"{plain} {following}", end)
            subject = None if is_narrowed else _subject(found, sentence[start:], context)
            said = sentence[start:end]
            text, quote = said.replace(DECIDED, "Decision: "), said.removeprefix(DECIDED)
            yield Fact(found.kind, text, quote, subject=subject)


def _lasting_length(found: CuedClause[ProjectKind]) -> int:
    """How much of a clause must be free of words such as "tomorrow".

    A date or a change may well say when it happens, so that part of the clause is left out.
    """
    if found.kind == "date":
        return max(0, found.match.end("thing"))
    return found.match.start() + len(found.match[0].removesuffix(" yesterday"))


def _subject(found: CuedClause[ProjectKind], as_written: str, context: str) -> str | None:
    clause = found.match
    if not found.cue.replaces:
        return None
    groups = [(found.lead_in, "scope"), (clause, "scope"), (clause, "thing"), (clause, "aspect")]
    # Names are read from the text as written, since code spans are blank in the plain text.
    names = [
        as_written[slice(*match.span(group))]
        for match, group in groups
        if match and match.groupdict().get(group)
    ]
    value = clause.groupdict().get("value") or ""
    return subject_of(found.kind, [*names, found.cue.aspect], value, context)
