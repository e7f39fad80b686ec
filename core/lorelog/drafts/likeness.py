"""When two texts suggest the same thing."""

import re
from hashlib import sha256

from lorelog.search import terms

_LEAST_SHARED = 0.6
# Search passes over most of these words, but they turn a statement round.
_DENIAL = r"(?i)\b(?:no|not|cannot|never|dont|avoid\w*|without|instead|rather)\b|n['\u2019]t\b"


def mark_of(text: str) -> bytes:
    """Equal for texts that differ only in letter case, spacing and the final stop."""
    return sha256(" ".join(text.casefold().split()).rstrip(".!").encode()).digest()[:16]


def restatement(saved: str, asked: str) -> float:
    """The share of one text's terms that an agent's wording has, or 0 if it says something else.

    It needs most of them and all of the numbers, and may neither lose nor gain a denial.
    """
    theirs = set(map(terms.word_code, terms.words(saved)))
    is_kept = {word: terms.word_code(word) in theirs for word in terms.words(asked)}
    share = sum(is_kept.values()) / max(len(is_kept), 1)
    agrees = bool(re.search(_DENIAL, saved)) == bool(re.search(_DENIAL, asked))
    has_numbers = all(kept for word, kept in is_kept.items() if any(map(str.isdigit, word)))
    return share if share >= _LEAST_SHARED and agrees and has_numbers else 0
