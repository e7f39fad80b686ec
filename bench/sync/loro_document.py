"""Entries in Loro, sent as the updates since a version vector or as a snapshot.

Importing a snapshot is lazy: it checks checksums, and decodes a container when that is first read.
Exporting one reuses the last export's blocks, as long as nothing was written in between.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from loro import ExportMode, LoroDoc, VersionVector

from bench.sync.ways import LIST, Way


class Document:
    def __init__(self, way: Way) -> None:
        self._doc = LoroDoc()
        self._is_list = way.layout == LIST
        self._as_snapshot = way.form == "snapshot"

    def fill(self, records: Sequence[bytes]) -> None:
        entries = self._entries()
        for at, record in enumerate(records):
            entries.insert(at if self._is_list else str(at), record)
        self._doc.commit()

    def version(self) -> bytes:
        return bytes(self._doc.oplog_vv.encode())

    def export(self, since: bytes) -> bytes:
        updates = ExportMode.Updates(VersionVector.decode(since))
        return bytes(self._doc.export(ExportMode.Snapshot() if self._as_snapshot else updates))

    def load(self, exported: bytes) -> None:
        self._doc.import_(exported)

    def first(self) -> bytes:
        return bytes(self._entries().get(0 if self._is_list else "0").value)

    def records(self) -> Iterable[bytes]:
        values = self._entries().get_deep_value()
        return map(bytes, values if self._is_list else values.values())

    def _entries(self) -> Any:
        return self._doc.get_list("entries") if self._is_list else self._doc.get_map("entries")
