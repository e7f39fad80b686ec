"""Vectors that the first release stored in a home, under a name with no hash.

That name does not say which files made them, so they go through the `intake` like any sender's.
Those that pass are stored under the model's present name.
"""

from collections.abc import Callable

from lorelog.engine.store.database import Database
from lorelog.entries.table import EntryTable
from lorelog.search.embedders import without_hash
from lorelog.search.index import SearchIndex
from lorelog.search.intake import Intake


def adopt_unhashed(
    db: Database, table: EntryTable, model: str, intake_of: Callable[[bytes], Intake]
) -> None:
    """Call it outside any transaction."""
    index, old = SearchIndex(db), without_hash(model)
    with db.read():
        generation = table.position().generation
        if old == model or not index.has_vectors(old):
            return
    intake = intake_of(old.encode())
    for batch in index.batches(old):
        # The files may have been replaced at any time, which the oldest or the newest would show.
        if not intake.take(batch, generation, ends=True):
            break
    while index.drop_some(old):
        pass
