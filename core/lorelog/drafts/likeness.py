"""When two texts suggest the same thing."""

from hashlib import sha256

from lorelog.search import terms

_LEAST_SHARED = 0.6


def mark_of(text: str) -> bytes:
    """Equal for texts that differ only in letter case, spacing and the final stop."""
    return sha256(" ".join(text.casefold().split()).rstrip(".!").encode()).digest()[:16]


def restates(saved: str, asked: str) -> bool:
    """Whether a text is another in an agent's words: most of its terms, and all of its numbers."""
    theirs = set(map(terms.word_code, terms.words(saved)))
    is_kept = {word: terms.word_code(word) in theirs for word in terms.words(asked)}
    return (
        bool(is_kept)
        and sum(is_kept.values()) >= _LEAST_SHARED * len(is_kept)
        and all(kept for word, kept in is_kept.items() if any(map(str.isdigit, word)))
    )
