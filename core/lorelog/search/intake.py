"""The one way in for vectors that this computer's model did not make.

They come from a peer, the archive or a snapshot, or were left by the first release. Nothing of a
batch is stored until all of it has the right shape, and a random sample of it has been embedded
again and agrees. So no search ever meets a vector that is still to be checked.
"""

from collections.abc import Sequence
from itertools import batched
from random import SystemRandom

from lorelog.engine.store.database import Database
from lorelog.entries.table import EntryTable
from lorelog.search import embeddings, refusals
from lorelog.search.agreement import Agreement
from lorelog.search.embedders import Embedder
from lorelog.search.index import Embedded, SearchIndex
from lorelog.search.passages import passages

_FIRST_SAMPLE_ENTRIES = 16
_ENTRIES_PER_SAMPLED = 512  # in the later batches, each of which has at least one sampled
_BATCH_ENTRIES = 2_048  # in one transaction

_random = SystemRandom()  # The sender must not be able to foresee the sample.


class Intake:
    """For one sender's vectors on one occasion. Call it outside any transaction."""

    def __init__(
        self,
        db: Database,
        table: EntryTable,
        embedder: Embedder,
        sender: bytes,
        now_us: int,
        *,
        personal: bool,
    ) -> None:
        """`personal` says whether the embedder may see `me` entries."""
        self._db, self._table, self._index = db, table, SearchIndex(db)
        self._embedder, self._personal = embedder, personal
        self._sender, self._now_us = sender, now_us
        self._agreement = Agreement(embedder)
        self.taken = 0  # entries

    def take(self, entries: Sequence[Embedded], generation: int, *, ends: bool = False) -> bool:
        """False if they fail the check. The sender is then refused, and all its vectors go.

        `generation` is the table's when the entries' numbers were read. A number stands for one
        text within a generation, so an entry that has been edited or forgotten since gets nothing.
        With `ends`, each batch's first and last entry are in the sample too.
        """
        model = self._embedder.name
        for some in batched(entries, _BATCH_ENTRIES, strict=False):
            batch = {entry.number: entry for entry in some}
            with self._db.read():
                if self._table.position().generation != generation:
                    break
                texts = self._index.unembedded_texts(model, list(batch), personal=self._personal)
            wanted = [(entry, texts[number]) for number, entry in batch.items() if number in texts]
            if wanted and not self._passes(wanted, ends):
                refusals.refuse(self._db, model, self._sender, self._now_us)
                self.taken = 0
                return False
            with self._db.write(durable=False):
                if self._table.position().generation == generation:
                    self._index.add_vectors(model, [entry for entry, _ in wanted], self._sender)
                    self.taken += len(wanted)
        return True

    def _passes(self, batch: list[tuple[Embedded, str]], ends: bool) -> bool:
        if not all(self._agreement.fits(entry, text) for entry, text in batch):
            return False
        size = -(-len(batch) // _ENTRIES_PER_SAMPLED) if self.taken else _FIRST_SAMPLE_ENTRIES
        sample = _random.sample(batch, min(size, len(batch))) + [batch[0], batch[-1]] * ends
        chosen = [(entry, text, _random.randrange(entry.passages)) for entry, text in sample]
        fresh = embeddings.read(self._embedder, [passages(text)[at] for _, text, at in chosen])
        return all(
            self._agreement.agrees(entry, at, embedding)
            for (entry, _, at), embedding in zip(chosen, fresh, strict=True)
        )
