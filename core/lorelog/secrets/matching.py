"""Runs one rule or form over a text, in linear time, compiling it on first use."""

import re
from collections.abc import Iterator
from functools import cache

from lorelog.secrets.rules import PHRASE_RULES, Rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from lorelog.secrets.forms import Form

# A word also starts after an escape that ends in a letter or digit, such as `\n` or `%3D`.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-Fa-f]{2}))"

# The tail of a harmless match may be the lead of a real one. Going back further than the longest
# lead would find nothing new, and going back without a bound would take quadratic time.
_RESCAN_CHARACTERS = 40

_REST_OF_KEY = r"(?s).*?(?:----[- ]END [A-Z0-9 ]*-{4,5}|Private-MAC: [0-9a-f]*|\Z)"
_REST_OF_WORD = r"[^\s\"'`]*"


def spans(rule: Rule, text: str) -> Iterator[tuple[int, int]]:
    """Yield where each match of `rule` lies that is a secret and not a lookalike."""
    search = _compile(rule.pattern if rule.mid_word else _WORD_START + rule.pattern).search
    position = 0
    while match := search(text, position):
        from lorelog.secrets.lookalikes import CHECKS  # Most texts never get this far.

        if CHECKS[rule.check](match):
            position = _end_of(rule, match)
            yield match.start(1) if rule in PHRASE_RULES else match.start(), position
        else:
            position = max(match.start(1), match.end() - _RESCAN_CHARACTERS)


def form_spans(form: Form, word: str, text: str, lowered: str) -> Iterator[tuple[int, int]]:
    """Yield where each secret lies that is written in this form, after this word of it."""
    is_label = form.reader in ("label", "column") and word.isascii()
    start = lowered.find(word)
    while start >= 0:
        end = start + len(word)
        is_whole = not (is_label and _runs_on(text, end))
        if is_whole and (match := _compile(form.pattern).match(text, end)):
            from lorelog.secrets.reading import READERS  # Most texts never get this far.

            for span in READERS[form.reader](start, match):
                end = max(end, span[1])
                yield span
        start = lowered.find(word, end)


def _runs_on(text: str, end: int) -> bool:
    """Say whether a word goes on, as in "tokenizer". A plural ends it, and so does a capital."""
    is_lower = text[end - 1].islower()
    following = text[end : end + 2].removeprefix("s" if is_lower else "S")[:1]
    return following.isascii() and following.isalpha() and following.islower() >= is_lower


def _end_of(rule: Rule, match: re.Match[str]) -> int:
    """A rule may match only a secret's beginning: a key's header, or a token's least length."""
    rest = _REST_OF_KEY if rule.name == "private key" else _REST_OF_WORD
    found = re.compile(rest).match(match.string, match.end())
    return found.end() if found else match.end()


@cache
def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)
