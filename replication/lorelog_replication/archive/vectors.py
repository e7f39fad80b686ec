"""Vectors in a snapshot, so that a new machine need not embed again.

Each entry's are encrypted under a key made from its salt, and found by a tag made likewise. The
salt is in the entry's body and nowhere else. So a forget by any member erases these with the
body, and nobody has to fetch and rewrite them, which would be some hundred times the work.
"""

from collections.abc import Iterable, Iterator
from hashlib import sha512

from nacl.bindings import crypto_secretbox_easy, crypto_secretbox_open_easy

from lorelog import Memory, limits
from lorelog.base.encoding import Bytes16, Record, decode, encode
from lorelog.engine.log.operation import SALT_BYTES
from lorelog.engine.log.run import id_at
from lorelog.memory.internals import parts_of
from lorelog.search.index import Embedded
from lorelog_replication.archive.sealing import new_secret

_NONCE_BYTES = 24


class Part(Record, frozen=True):
    nonce: bytes  # No key is used twice in a part.
    boxes: dict[Bytes16, bytes]


class SnapshotVectors:
    """One model's, for the entries that these scopes have now."""

    def __init__(self, memory: Memory, model: str, scopes: Iterable[bytes]) -> None:
        self._store = store = parts_of(memory).store
        self._index = parts_of(memory).search_index
        self._model = model
        self._keys = dict[int, tuple[bytes, bytes]]()  # a tag and a key, by the entry's number
        purpose = f"lorelog vectors\0{model}\0".encode()
        with store.reading():
            salts = dict(self._salts(scopes))
            for number, id, text in store.entries.columns_after(0, "number", "id", "text"):
                if salt := salts.get(id):
                    made = sha512(purpose + salt + text.encode()).digest()
                    self._keys[number] = made[:16], made[32:]

    def parts(self) -> Iterator[Part]:
        part, size = _new_part(), 0
        for entry in self._stored():
            tag, key = self._keys[entry.number]
            part.boxes[tag] = box = crypto_secretbox_easy(encode(entry[1:]), part.nonce, key)
            size += len(box)
            if size >= limits.VECTOR_PART_BYTES:
                yield part
                part, size = _new_part(), 0
        if part.boxes:
            yield part

    def take_in(self, parts: Iterable[Part]) -> int:
        """Returns for how many entries. One that has been edited or forgotten since has none."""
        by_tag, count = {tag: (number, key) for number, (tag, key) in self._keys.items()}, 0
        for part in parts:
            entries = [
                Embedded(found[0], *_opened(box, part.nonce, found[1]))
                for tag, box in part.boxes.items()
                if (found := by_tag.get(tag))
            ]
            with self._store.db.write(durable=False):
                self._index.add_vectors(self._model, entries)
            count += len(entries)
        return count

    def _stored(self) -> Iterator[Embedded]:
        index, change_seq = self._index, 0
        while True:
            with self._store.db.read():
                rows = index.vectors_after(change_seq, self._model, limits.VIEW_BATCH_OPERATIONS)
                words = index.words([row[0] for row in rows])
            if not rows:
                return
            for change_seq, number, passages, vectors in rows:
                if number in self._keys:
                    yield Embedded(number, passages, vectors, words.get(change_seq, b""))

    def _salts(self, scopes: Iterable[bytes]) -> Iterator[tuple[bytes, bytes]]:
        runs = self._store.replica.runs
        for log in (log for scope in scopes for log in runs.tips_in(scope)):
            for run in runs.after(log.id):
                for index, body in enumerate(run.columns.bodies):
                    yield id_at(run.ids, index), body[:SALT_BYTES]


def _new_part() -> Part:
    return Part(new_secret()[:_NONCE_BYTES], {})


def _opened(box: bytes, nonce: bytes, key: bytes) -> tuple[int, bytes, bytes]:
    return decode(crypto_secretbox_open_easy(box, nonce, key), tuple[int, bytes, bytes])
