"""The extractor that needs no model: it looks for a cue at the start of each clause.

A fact is the user's own clause, so it never says more than they did. A wrong fact costs more than
a missed one, so a clause in doubt is left out.
"""

import re
from functools import partial

from lorelog.extraction.clauses import clause_end
from lorelog.extraction.cues import CUES
from lorelog.extraction.facts import Fact, Kind
from lorelog.extraction.negative_patterns import is_doubtful
from lorelog.extraction.scanning import Cue, Scanner
from lorelog.sessions.typed import unquoted

MAX_FACT_CHARS = 280
_LEAST_FACT_WORDS = 2
_MAX_SENTENCE_CHARS = 1_200
_NEARBY_SENTENCES = 6  # on either side

_REPOSITORY = r"(?:this|our|the) (?:repo|repository|code ?base|project|monorepo)"
_SETTING = re.compile(
    rf"(?:in|for|on) {_REPOSITORY},? |(?:here|at work|on my \w+|for my \w+ projects),? (?=we |i )"
)
_ABOUT_REPOSITORY = re.compile(
    rf"\b(?:{_REPOSITORY}|here|we)\b|(?<![\w/~])\.?[\w-]+/(?:\s|$|[\w-]+[/.]\w)"
    r"|\bthe \S+ (?:folder|directory|dir|module|table|package|service|branch|schema)\b"
)


class BuiltinExtractor:
    def extract(self, typed: str) -> list[Fact]:
        sentences = [one for one in typed.splitlines() if len(one) <= _MAX_SENTENCE_CHARS]
        plain, facts = list(map(plain_text, sentences)), []
        for number, sentence in enumerate(sentences):
            nearby = plain[max(0, number - _NEARBY_SENTENCES) : number + _NEARBY_SENTENCES + 1]
            is_vetoed = partial(is_doubtful, "\n".join(nearby), plain[number])
            for found in _SCANNER.scan(plain[number], is_vetoed):
                facts.append(_fact(found.kind, sentence[found.start : found.end]))
        return facts


def _fact(kind: Kind, quote: str) -> Fact:
    is_about_someone = kind in ("role", "person")  # Those hold in every repository.
    is_local = not is_about_someone and bool(_ABOUT_REPOSITORY.search(quote.lower()))
    return Fact(kind, quote[0].upper() + quote[1:], quote, is_local)


def _clause_length(cue: Cue, opening: re.Match[str]) -> int:
    clause = opening.string[: clause_end(opening.string, opening.end())]
    fits = len(clause) <= MAX_FACT_CHARS and len(clause.split()) >= _LEAST_FACT_WORDS
    return len(clause.rstrip(" .!?,")) if fits and re.search(cue.needs, clause) else 0


_SCANNER = Scanner(CUES, _SETTING, MAX_FACT_CHARS + 1, _clause_length)


def plain_text(text: str) -> str:
    """In lower case and without quotations, with every character still in its place."""
    return unquoted(text).replace("\u0130", "i").lower().replace("\u2019", "'")
