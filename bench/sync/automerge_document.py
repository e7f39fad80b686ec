"""Entries in Automerge, sent as its changes or as a saved document.

Both are faster for an empty receiver than Automerge's sync protocol, and need no version from it.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from automerge import core
from automerge.core import ROOT, ObjType, ScalarType

from bench.sync.ways import LIST, Way


class Document:
    def __init__(self, way: Way) -> None:
        self._doc: Any = core.Document()
        self._is_list = way.layout == LIST
        self._as_changes = way.form == "changes"

    def fill(self, records: Sequence[bytes]) -> None:
        with self._doc.transaction() as change:
            kind = ObjType.List if self._is_list else ObjType.Map
            entries = change.put_object(ROOT, "entries", kind)
            for at, record in enumerate(records):
                if self._is_list:
                    change.insert(entries, at, ScalarType.Bytes, record)
                else:
                    change.put(entries, str(at), ScalarType.Bytes, record)

    def version(self) -> bytes:
        return b""

    def export(self, since: bytes) -> bytes:
        if self._as_changes:
            return b"".join(change.raw_bytes for change in self._doc.get_changes([]))
        return bytes(self._doc.save())

    def load(self, exported: bytes) -> None:
        self._doc = core.Document.load(exported)

    def first(self) -> bytes:
        (_, record), _ = self._doc.get(self._entries(), 0 if self._is_list else "0")
        return bytes(record)

    def records(self) -> Iterable[bytes]:
        return (bytes(record) for (_, record), _ in self._doc.values(self._entries()))

    def _entries(self) -> Any:
        return self._doc.get(ROOT, "entries")[1]
