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

    `widths` has each model's, and learns those that it lacks.
    """
    with suppress(MalformedError, TypeError, ZeroDivisionError):
        width, rest = divmod(len(entry.vectors), entry.passages)
        signs = decode(entry.words, list[bytes]) if entry.words else [b""] * entry.passages
        is_whole = len(signs) == entry.passages and not any(len(s) % -(-width // 8) for s in signs)
        if entry.number and width > 0 and not rest and is_whole:
            return widths.setdefault(model, width) == width
    return False
