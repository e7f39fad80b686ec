"""When two texts suggest the same thing."""

import re
from hashlib import sha256

from lorelog.search import terms

_LEAST_SHARED = 0.6
_BREAK = r"\n|[.;] "
# Search passes over most of these words, but they turn a statement round.
_DENIAL = r"(?i)\b(?:no|not|cannot|never|dont|avoid\w*|without|instead|rather)\b|n['\u2019]t\b"


def mark_of(text: str) -> bytes:
    """Equal for texts that differ only in letter case, spacing and the final stop."""
    return sha256(" ".join(text.casefold().split()).rstrip(".!").encode()).digest()[:16]


def restatement(saved: str, asked: str) -> float:
    """The share of one text's terms that an agent's wording has, or 0 if it says something else.

    Of each sentence it needs the first term, which is mostly the subject, and most of the rest. It
    needs all of the numbers, and may neither lose nor gain a denial.
    """
    theirs = set(map(terms.word_code, terms.words(saved)))
    is_kept = {word: terms.word_code(word) in theirs for word in terms.words(asked)}
    share = sum(is_kept.values()) / max(len(is_kept), 1)
    agrees = bool(re.search(_DENIAL, saved)) == bool(re.search(_DENIAL, asked))
    has_numbers = all(kept for word, kept in is_kept.items() if any(map(str.isdigit, word)))
    sentences = ([is_kept[word] for word in terms.words(one)] for one in re.split(_BREAK, asked))
    is_whole = all(kept[0] and sum(kept) >= _LEAST_SHARED * len(kept) for kept in sentences if kept)
    return share if is_whole and agrees and has_numbers else 0
