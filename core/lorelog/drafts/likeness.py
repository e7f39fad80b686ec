"""When two texts suggest the same thing."""

import re
from hashlib import sha256
from itertools import dropwhile

from lorelog.search import terms

_LEAST_SHARED = 0.6
_BREAK = r"\n|(?<=[.;]) "
_OPENERS = {"always", "usually", "please", "like", "prefer", "want", "use"}  # and no subjects
# Search passes over most of these words, but they reverse what a statement says.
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

    def kept(words: list[str]) -> list[bool]:
        return [terms.word_code(word) in theirs for word in dict.fromkeys(words)]

    words = terms.words(asked)
    sentences = (
        kept(list(dropwhile(_OPENERS.__contains__, terms.words(sentence))))
        for sentence in re.split(_BREAK, asked)
    )
    is_whole = all(one[0] and sum(one) >= _LEAST_SHARED * len(one) for one in sentences if one)
    agrees = bool(re.search(_DENIAL, saved)) == bool(re.search(_DENIAL, asked))
    has_numbers = all(kept([word for word in words if any(map(str.isdigit, word))]))
    share = sum(kept(words)) / max(len(set(words)), 1)
    return share if is_whole and agrees and has_numbers else 0
