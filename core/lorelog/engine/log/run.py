"""A run: consecutive operations of one log under one signature. The unit of wire and disk.

Headers are not kept, since they follow from the run's first link and its columns. A `Run` is always
authentic: it was signed here, checked by `decode`, or checked as it was read from the store.
"""

import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from itertools import count
from typing import NamedTuple, Self

from lorelog import limits
from lorelog.base.encoding import MalformedError, decode, encode
from lorelog.engine.log.keys import Key, is_signed
from lorelog.engine.log.operation import (
    HEADER,
    HEADER_VERSION,
    ID_BYTES,
    NO_PREVIOUS,
    REF,
    SALT_BYTES,
    Header,
    Kind,
    LogName,
    Ref,
)
from lorelog.errors import InvalidOperationError

# Header version, device, scope, stream, first sequence number, previous id, signature.
_PREAMBLE = struct.Struct(">B32s32s16sQ32s64s")
_PURPOSE = "operation"
_MAX_SEQ = 2**48
_DIGEST = type(sha256()).digest


class Columns(NamedTuple):
    """The operations of a run, one item each. An empty item stands for none."""

    kinds: bytes
    targets: list[bytes]
    bodies: list[bytes]
    body_hashes: list[bytes]  # only where the body is absent

    @property
    def is_plain(self) -> bool:
        """Whether all are of kind `DATA`, with no target and no absent body, as in most runs."""
        plain = self.kinds.count(Kind.DATA), self.targets.count(b""), self.body_hashes.count(b"")
        return min(plain) == len(self.kinds)

    @property
    def forgets(self) -> int:
        """How many there are. Storing one takes about a hundred times as long as an entry."""
        return self.kinds.count(Kind.FORGET)

    def cut(self, start: int, stop: int | None = None) -> Columns:
        part = slice(start, stop)
        return Columns(
            self.kinds[part], self.targets[part], self.bodies[part], self.body_hashes[part]
        )


@dataclass(frozen=True)
class Run:
    log: LogName
    first_seq: int
    previous: bytes
    signature: bytes  # of the last id, which covers every ancestor through the chain
    ids: bytes  # concatenated
    packed: bytes  # the encoded columns, so that a relay need not decode them

    @classmethod
    def sign(cls, key: Key, log: LogName, after: Ref | None, columns: Columns) -> Self:
        first_seq, previous = (after.seq + 1, after.id) if after else (1, NO_PREVIOUS)
        ids = chain(log.id, first_seq, previous, columns)
        signature = key.sign(_PURPOSE, ids[-ID_BYTES:])
        return cls(log, first_seq, previous, signature, ids, encode(columns))

    @classmethod
    def decode(cls, data: bytes) -> Self:
        """Read a run from outside, checking its form, every link and the signature."""
        if len(data) <= _PREAMBLE.size or data[0] != HEADER_VERSION:
            raise InvalidOperationError("a run is cut short or has an unknown version")
        _, device, scope, stream, first_seq, previous, signature = _PREAMBLE.unpack_from(data)
        if not 1 <= first_seq <= _MAX_SEQ or (first_seq == 1) != (previous == NO_PREVIOUS):
            raise InvalidOperationError("a run starts with a broken link")
        log, packed = LogName(device, scope, stream), data[_PREAMBLE.size :]
        columns = unpack(packed)
        _check_form(columns)
        hashes = _body_hashes(columns)
        ids = chain(log.id, first_seq, previous, columns, hashes)
        run = cls(log, first_seq, previous, signature, ids, packed)
        if not run.is_signed():
            raise InvalidOperationError("a run has a wrong signature or a broken link")
        run.__dict__.update(columns=columns, body_hashes=b"".join(hashes))
        return run

    def encode(self) -> bytes:
        preamble = (HEADER_VERSION, *self.log, self.first_seq, self.previous, self.signature)
        return _PREAMBLE.pack(*preamble) + self.packed

    def is_signed(self) -> bool:
        return is_signed(self.log.device, _PURPOSE, self.ids[-ID_BYTES:], self.signature)

    def __len__(self) -> int:
        return len(self.ids) // ID_BYTES

    @cached_property
    def columns(self) -> Columns:
        return unpack(self.packed)

    @cached_property
    def body_hashes(self) -> bytes:
        """Of all its bodies, held or not, concatenated."""
        return b"".join(_body_hashes(self.columns))

    @cached_property
    def log_id(self) -> bytes:
        return self.log.id

    @property
    def parent(self) -> Ref:
        return Ref(self.log_id, self.first_seq - 1, self.previous)

    @property
    def tip(self) -> Ref:
        return self.ref(len(self) - 1)

    def span(self, start: int, stop: int) -> tuple[bytes, bytes]:
        """Bounds on the encoded references to these indexes' places in the log, on any branch."""
        return (
            REF.pack(self.log_id, self.first_seq + start, b""),
            REF.pack(self.log_id, self.first_seq + stop, b""),
        )

    def ref(self, index: int) -> Ref:
        return Ref(self.log_id, self.first_seq + index, id_at(self.ids, index))

    def header(self, index: int) -> Header:
        kind, target = self.columns.kinds[index], self.columns.targets[index]
        return Header(self.log, self.ref(index), kind, Ref.decode(target) if target else None)

    def payload(self, index: int) -> bytes:
        return self.columns.bodies[index][SALT_BYTES:]

    @property
    def founds_its_scope(self) -> bool:
        return self.first_seq == 1 and self.log == LogName.founding(
            self.log.device, self.columns.bodies[0]
        )

    def holds(self, ref: Ref) -> bool:
        return ref.log == self.log_id and id_at(self.ids, ref.seq - self.first_seq) == ref.id

    def from_index(self, start: int) -> Self:
        """The end of this run, which the same signature covers."""
        if start == 0:
            return self
        return replace(
            self,
            first_seq=self.first_seq + start,
            previous=id_at(self.ids, start - 1),
            ids=self.ids[start * ID_BYTES :],
            packed=encode(self.columns.cut(start)),
        )

    def without_bodies(self, indexes: Iterable[int]) -> Self:
        bodies = self.columns.bodies
        return self._with({i: (b"", sha256(bodies[i]).digest()) for i in indexes if bodies[i]})

    def with_bodies(self, bodies: Mapping[int, bytes]) -> Self:
        """Put back absent bodies, each of which must be the one that its header names."""
        hashes = self.columns.body_hashes
        if any(sha256(body).digest() != hashes[index] for index, body in bodies.items()):
            raise InvalidOperationError("a body does not match its header")
        return self._with({index: (body, b"") for index, body in bodies.items()})

    def fitted(self) -> Self:
        """Bodies that came late can make a run too large to send. Then this leaves them out."""
        if len(self.packed) <= limits.MAX_RUN_BYTES or len(self) == 1:
            return self
        if sum(map(len, self.columns.bodies)) <= limits.MAX_RUN_BYTES:
            return self
        kinds = self.columns.kinds  # The receiver asks for the bodies separately.
        return self.without_bodies(i for i, kind in enumerate(kinds) if kind != Kind.GOVERN)

    def _with(self, changes: Mapping[int, tuple[bytes, bytes]]) -> Self:
        if not changes:
            return self
        columns = self.columns.cut(0)
        for index, (body, body_hash) in changes.items():
            columns.bodies[index], columns.body_hashes[index] = body, body_hash
        return replace(self, packed=encode(columns))


def chain(
    log_id: bytes, first_seq: int, previous: bytes, columns: Columns, hashes: Sequence[bytes] = ()
) -> bytes:
    """The ids of the operations. Catching up spends more time here than anywhere else."""
    kinds, targets, hashes = columns.kinds, columns.targets, hashes or _body_hashes(columns)
    pack, version = HEADER.pack, HEADER_VERSION
    return b"".join(
        [
            previous := sha256(pack(version, log_id, seq, previous, kind, body) + target).digest()
            for seq, kind, body, target in zip(count(first_seq), kinds, hashes, targets)
        ]
    )


def _body_hashes(columns: Columns) -> list[bytes]:
    hashes = list(map(_DIGEST, map(sha256, columns.bodies)))
    if columns.is_plain:
        return hashes
    return [absent or present for absent, present in zip(columns.body_hashes, hashes, strict=True)]


def id_at(ids: bytes, index: int) -> bytes:
    """One of the concatenated ids, or nothing if the index is outside them."""
    return ids[index * ID_BYTES : (index + 1) * ID_BYTES] if index >= 0 else b""


def split(columns: Columns) -> Iterator[Columns]:
    """Cut new operations into pieces that each make a run."""
    start = size = 0
    for index, body in enumerate(columns.bodies):
        if index > start and not _fits(index - start + 1, size + len(body)):
            yield columns.cut(start, index)
            start, size = index, 0
        size += len(body)
    if columns.kinds:
        yield columns.cut(start)


def joined(runs: Iterable[Run]) -> Iterator[Run]:
    """Join small runs that follow one another, so that one signature check serves them all."""
    group: list[Run] = []
    operations = size = 0
    for run in runs:
        operations, size = operations + len(run), size + len(run.packed)
        if group and not (run.previous == group[-1].ids[-ID_BYTES:] and _fits(operations, size)):
            yield _join(group)
            group, operations, size = [], len(run), len(run.packed)
        group.append(run)
    if group:
        yield _join(group)


def _join(runs: Sequence[Run]) -> Run:
    if len(runs) == 1:
        return runs[0]
    kinds, *others = zip(*(unpack(run.packed) for run in runs), strict=True)
    lists = [[item for part in column for item in part] for column in others]
    return replace(
        runs[0],
        signature=runs[-1].signature,
        ids=b"".join(run.ids for run in runs),
        packed=encode(Columns(b"".join(kinds), *lists)),
    )


def _fits(operations: int, size_bytes: int) -> bool:
    return operations <= limits.MAX_RUN_OPERATIONS and size_bytes <= limits.MAX_RUN_BYTES


def unpack(packed: bytes) -> Columns:
    try:
        columns = decode(packed, Columns, has_records=False)
    except MalformedError:
        raise InvalidOperationError("a run is malformed") from None
    if len(set(map(len, columns))) != 1 or not columns.kinds:
        raise InvalidOperationError("a run's columns differ in length")
    return columns


def _check_form(columns: Columns) -> None:
    kinds, _, bodies, _ = columns
    if len(kinds) > 1 and not _fits(len(kinds), sum(map(len, bodies))):
        raise InvalidOperationError("a run is too large")
    if columns.is_plain:
        return  # None of the rules below can be broken.
    for kind, target, body, body_hash in zip(*columns, strict=True):
        if len(target) not in (0, REF.size) or len(body_hash) not in (0, 0 if body else ID_BYTES):
            raise InvalidOperationError("an operation is malformed")
        if kind == Kind.FORGET and (body or body_hash or not target):
            raise InvalidOperationError("a forget must have a target and no body")
        if kind == Kind.GOVERN and (target or not 0 < len(body) <= limits.MAX_RUN_BYTES):
            raise InvalidOperationError("a roster operation must have its body and no target")
