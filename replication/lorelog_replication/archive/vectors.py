"""Vectors as the archive holds them, so that a new computer need not embed again.

Each entry's are encrypted under a key made from its salt and its text, and found by a tag made
likewise. The salt is in the entry's body and nowhere else. So a forget by any member erases these
with the body, and nobody has to fetch and rewrite them, which would be some hundred times the work.
"""

from collections.abc import Container, Iterable, Iterator
from hashlib import sha512

from nacl.bindings import crypto_secretbox_easy, crypto_secretbox_open_easy
from nacl.exceptions import CryptoError

from lorelog import Memory, limits
from lorelog.base.encoding import Bytes16, Record, decode, encode
from lorelog.engine.log.operation import SALT_BYTES
from lorelog.engine.log.run import id_at
from lorelog.memory.internals import exchange_of, parts_of
from lorelog.search.exchange import Held
from lorelog.search.index import Embedded
from lorelog_replication.archive.sealing import new_secret

_NONCE_BYTES = 24
_TAG, _KEY = slice(0, 16), slice(32, 64)  # of the hash of an entry's salt and text


class Part(Record, frozen=True):
    nonce: bytes  # No key is used twice in a part.
    boxes: dict[Bytes16, bytes]


class BoxedVectors:
    """One model's, for the entries that these scopes have now."""

    def __init__(self, memory: Memory, model: str, scopes: Iterable[bytes]) -> None:
        self._store = store = parts_of(memory).store
        self._index = parts_of(memory).search_index
        self._exchange = exchange_of(memory)
        self._model = model
        self._hashes = dict[int, bytes]()  # by the entry's number
        purpose = f"lorelog vectors\0{model}\0".encode()
        with store.reading():
            salts, self._generation = dict(self._salts(scopes)), self._exchange.generation
        for number, id, text in self._entries() if salts else ():
            if salt := salts.pop(id, None):
                self._hashes[number] = sha512(purpose + salt + text.encode()).digest()
        self._numbers = {made[_TAG]: number for number, made in self._hashes.items()}

    def tags(self) -> set[bytes]:
        return set(self._numbers)

    def embedded_tags(self) -> set[bytes]:
        """Of the entries that have their vectors here."""
        with self._store.db.read():
            numbers = self._index.embedded_numbers(self._model)
        return {made[_TAG] for number in numbers if (made := self._hashes.get(number))}

    def parts(self, only: Container[bytes] | None = None) -> Iterator[Part]:
        """The vectors that are stored here, or `only` those with these tags."""
        part, size = _new_part(), 0
        for entry in (entry for batch in self._index.batches(self._model) for entry in batch):
            made = self._hashes.get(entry.number)
            if made and (only is None or made[_TAG] in only):
                box = crypto_secretbox_easy(encode(entry[1:]), part.nonce, made[_KEY])
                part.boxes[made[_TAG]] = box
                size += len(box)
            if size >= limits.VECTOR_PART_BYTES:
                yield part
                part, size = _new_part(), 0
        if part.boxes:
            yield part

    def take_in(self, parts: Iterable[Part], sender: bytes, model: str) -> int:
        """Store them as `model`'s if they pass its check. Returns for how many entries.

        One that has been edited or forgotten since has none.
        """
        intake = self._exchange.intake(model, sender)
        for part in parts:
            entries = [
                Embedded(number, *_opened(box, part.nonce, self._hashes[number][_KEY]))
                for tag, box in part.boxes.items()
                if (number := self._numbers.get(tag))
            ]
            if not intake.take(entries, self._generation):
                break
        return intake.taken

    def _entries(self) -> Iterator[tuple[int, bytes, str]]:
        after, most = 0, limits.VIEW_BATCH_OPERATIONS
        while True:
            with self._store.db.read():
                rows = self._store.entries.columns_after(after, "number", "id", "text", limit=most)
            if not rows:
                return
            yield from rows
            after = rows[-1][0]

    def _salts(self, scopes: Iterable[bytes]) -> Iterator[tuple[bytes, bytes]]:
        runs = self._store.replica.runs
        for log in (log for scope in scopes for log in runs.tips_in(scope)):
            for run in runs.after(log.id):
                for index, body in enumerate(run.columns.bodies):
                    yield id_at(run.ids, index), body[:SALT_BYTES]


def _new_part() -> Part:
    return Part(new_secret()[:_NONCE_BYTES], {})


def _opened(box: bytes, nonce: bytes, key: bytes) -> Held:
    """A box that does not open gives vectors of no shape, which fail the check."""
    try:
        return decode(crypto_secretbox_open_easy(box, nonce, key), tuple[int, bytes, bytes])
    except CryptoError, ValueError:
        return 0, b"", b""
