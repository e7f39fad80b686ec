"""Checking what search has stored against the entries. It loads neither numpy nor a model."""

from collections.abc import Iterator
from contextlib import suppress

from lorelog.base.encoding import MalformedError, decode
from lorelog.engine.store.database import Database
from lorelog.search.index import PERSONAL_SCOPE, Embedded, terms_of


def audit(db: Database) -> Iterator[str]:
    """Needs an open transaction."""
    terms = db.execute(
        "SELECT scope, text, tags, personal, asks, chars, codes FROM search_terms "
        "FULL JOIN entries USING(number) WHERE number <= (SELECT max(number) FROM search_terms)"
    )
    if any(
        text is None or tuple(stored) != (scope == PERSONAL_SCOPE, *terms_of(text, tags))
        for scope, text, tags, *stored in terms
    ):
        yield "the keyword index differs from the entries"
    widths: dict[str, int] = {}
    vectors = db.execute(
        "SELECT model, entries.number, passages, vectors, coalesce(words, x'') FROM search_vectors "
        "LEFT JOIN entries USING(number) LEFT JOIN search_words USING(turn)"
    )
    if not all(is_well_formed(model, Embedded._make(rest), widths) for model, *rest in vectors):
        yield "some vectors are damaged"


def is_well_formed(model: str, entry: Embedded, widths: dict[str, int]) -> bool:
    """A changed byte in a vector does little harm, but a wrong shape would stop a search.

    `widths` has each model's, and learns those that it lacks. Only the model knows a word's width.
    """
    with suppress(TypeError, ZeroDivisionError):
        width = widths.get(model) or len(entry.vectors) // entry.passages
        if entry.number and has_shape(entry, width, word_bytes=1):
            widths[model] = width
            return True
    return False


def has_shape(entry: Embedded, width: int, word_bytes: int) -> bool:
    """Whether each passage has a vector and whole words. With no `word_bytes`, it has no words."""
    with suppress(MalformedError, TypeError, ZeroDivisionError):
        signs = decode(entry.words, list[bytes]) if entry.words else []
        is_whole = len(signs) == entry.passages and not any(len(s) % word_bytes for s in signs)
        has_vectors = isinstance(entry.vectors, bytes) and width > 0 and entry.passages > 0
        has_words = not entry.words or (is_whole and any(signs))
        return has_vectors and has_words and len(entry.vectors) == width * entry.passages
    return False
