"""Entries in pycrdt, sent as the update since a state vector."""

from collections.abc import Iterable, Sequence
from typing import Any

from pycrdt import Array, Doc, Map

from bench.sync.ways import LIST, Way


class Document:
    def __init__(self, way: Way) -> None:
        self._doc: Any = Doc()
        self._is_list = way.layout == LIST
        self._entries = self._doc.get("entries", type=Array if self._is_list else Map)

    def fill(self, records: Sequence[bytes]) -> None:
        if self._is_list:
            # A commit joins appended values into one block, which keeps the next append quick.
            for record in records:
                self._entries.append(record)
        else:
            with self._doc.transaction():
                self._entries.update({str(at): record for at, record in enumerate(records)})

    def version(self) -> bytes:
        return bytes(self._doc.get_state())

    def export(self, since: bytes) -> bytes:
        return bytes(self._doc.get_update(since))

    def load(self, exported: bytes) -> None:
        self._doc.apply_update(exported)

    def first(self) -> bytes:
        return bytes(self._entries[0 if self._is_list else "0"])

    def records(self) -> Iterable[bytes]:
        # Reading them one by one from Python would open a transaction for each.
        values = self._entries.to_py()
        return map(bytes, values if self._is_list else values.values())
