"""When two texts suggest the same thing."""

import re
from hashlib import sha256

from lorelog.search import terms

_LEAST_SHARED = 0.6
_BREAK = r"\n|(?<=[.;]) "
_SPEAKERS = "user team"  # as an agent puts "I" and "we"
# Search passes over most of these words, but they turn a statement round.
_DENIAL = r"(?i)\b(?:no|not|cannot|never|dont|avoid\w*|without|instead|rather)\b|n['\u2019]t\b"


def mark_of(text: str) -> bytes:
    """Equal for texts that differ only in letter case, spacing and the final stop."""
    return sha256(" ".join(text.casefold().split()).rstrip(".!").encode()).digest()[:16]


def restatement(saved: str, asked: str) -> float:
    """The share of one text's terms that an agent's wording has, or 0 if it says something else.

    It needs most of each sentence's terms and all of the numbers. It may neither lose nor gain a
    denial, nor open with a new subject in place of the old one.
    """
    theirs, ours = _codes(saved), _codes(asked)
    if not (theirs and ours):
        return 0
    is_whole = all(_share(_codes(one), theirs) >= _LEAST_SHARED for one in re.split(_BREAK, asked))
    agrees = bool(re.search(_DENIAL, saved)) == bool(re.search(_DENIAL, asked))
    numbers = (word for word in terms.words(asked) if any(map(str.isdigit, word)))
    has_numbers = set(map(terms.word_code, numbers)) <= set(theirs)
    has_subject = ours[0] in theirs or theirs[0] in (*ours, *_codes(_SPEAKERS))
    return _share(ours, theirs) if is_whole and agrees and has_numbers and has_subject else 0


def _codes(text: str) -> list[int]:
    return list(dict.fromkeys(map(terms.word_code, terms.words(text))))


def _share(part: list[int], whole: list[int]) -> float:
    return len(set(part).intersection(whole)) / len(part) if part else 1
