"""A run as a row holds it, which a failing disk may have changed since it was written.

A run is checked by its signature when it arrives. That is too slow for every read, so its row has a
checksum. A row that fails it is checked by the signature again, and only what passes is used.
The row also keeps the hash of each body, so that one damaged body costs no other operation.
"""

import re
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple, Self
from zlib import crc32

from lorelog.base.encoding import encode
from lorelog.engine.log.operation import ID_BYTES, Header, Kind, LogName
from lorelog.engine.log.run import Columns, Run, chain, id_at, unpack
from lorelog.errors import InvalidOperationError

_BIN_MARKER = re.compile(b"[\xc4-\xc6]")  # of MessagePack, before a length of 1, 2 or 4 bytes


class StoredRun(NamedTuple):
    log: LogName
    first_seq: int
    previous: bytes
    signature: bytes
    ids: bytes
    packed: bytes
    body_hashes: bytes | None = None  # concatenated; the first version wrote neither of these
    checksum: int | None = None

    @classmethod
    def of(cls, run: Run) -> Self:
        fields = run.log, run.first_seq, run.previous, run.signature, run.ids, run.packed
        return cls(*fields, run.body_hashes, checksum(run))

    def unchanged(self) -> Run | None:
        """The run, if the row is as it was written."""
        run = Run(*self[:6])
        with suppress(TypeError):  # Damage can change a value's type.
            if self.checksum == checksum(run):
                return run
        return None

    def readings(self, headers: Callable[[], Iterable[Header]]) -> Iterator[Run]:
        """What the row may have held. The caller must check the signature of each.

        `headers` gives the log's indexed operations, which are all but its plain data.
        """
        for is_as_stored in (True, False):
            with suppress(InvalidOperationError, TypeError, ValueError, struct.error):
                if columns := unpack(self.packed) if is_as_stored else self._rebuilt(headers()):
                    ids = chain(self.log.id, self.first_seq, self.previous, columns)
                    yield Run(*self[:4], ids, encode(columns))

    def _rebuilt(self, headers: Iterable[Header]) -> Columns | None:
        """The columns without the damaged bodies. It does not rely on their encoding."""
        known = self.body_hashes or b""
        hashes = [id_at(known, index) for index in range(len(known) // ID_BYTES)]
        sound = {sha256(body).digest(): body for body in (b"", *_byte_strings(self.packed))}
        by_id = {header.ref.id: header for header in headers}
        indexed = [by_id.get(id_at(self.ids, index)) for index in range(len(hashes))]
        columns = Columns(
            kinds=bytes(header.kind if header else Kind.DATA for header in indexed),
            targets=[h.target.encode() if h and h.target else b"" for h in indexed],
            bodies=[sound.get(one, b"") for one in hashes],
            body_hashes=[b"" if one in sound else one for one in hashes],
        )
        absent = {kind for kind, one in zip(columns.kinds, hashes, strict=True) if one not in sound}
        # A roster operation is of no use without its body, and no peer would take it.
        return columns if hashes and Kind.GOVERN not in absent else None


def checksum(run: Run) -> int:
    small = encode((*run.log, run.first_seq, run.previous, run.signature))
    return crc32(run.packed, crc32(run.ids, crc32(small)))


def _byte_strings(packed: bytes) -> Iterator[bytes]:
    """All that looks like a MessagePack byte string, wherever it starts."""
    for marker in _BIN_MARKER.finditer(packed):
        start = marker.end() + 2 ** (marker[0][0] - 0xC4)
        length = int.from_bytes(packed[marker.end() : start])
        if start + length <= len(packed):
            yield packed[start : start + length]
