"""The vocabulary of the log: its name, the kinds of operation, and how one is pointed at."""

import struct
from enum import IntEnum
from hashlib import sha256
from typing import NamedTuple, Self

from lorelog.base.encoding import Bytes16, Bytes32, Count

HEADER_VERSION = 1
SALT_BYTES = 16
STREAM_BYTES = 16
ID_BYTES = 32
NO_PREVIOUS = bytes(ID_BYTES)

# Version, log id, sequence number, previous id, kind, body hash. The target, if any, follows.
HEADER = struct.Struct(">B32sQ32sB32s")
REF = struct.Struct(">32sQ32s")


class Kind(IntEnum):
    """The kinds that the engine acts on. It stores and relays others, for its application."""

    DATA = 1  # the usual kind; with no target it needs no row in the index of headers
    FORGET = 3  # has a target and no body
    GOVERN = 5  # has no target, and its body is never erased or refused


class LogName(NamedTuple):
    """One device's writing in one scope. The stream tells apart copies of the same device."""

    device: Bytes32
    scope: Bytes32
    stream: Bytes16

    @classmethod
    def founding(cls, device: bytes, body: bytes) -> Self:
        """The log that founds a scope. The scope's id fixes every byte of its first header."""
        scope = sha256(b"lorelog scope\0" + device + body).digest()
        return cls(device, scope, scope[:STREAM_BYTES])

    @property
    def id(self) -> bytes:
        return sha256(b"lorelog log\0" + self.device + self.scope + self.stream).digest()


class Ref(NamedTuple):
    """Where an operation is and what its header hashes to."""

    log: Bytes32
    seq: Count
    id: Bytes32

    def encode(self) -> bytes:
        """Encoded references sort by log, then by sequence number."""
        return REF.pack(*self)

    @classmethod
    def decode(cls, data: bytes) -> Self:
        return cls._make(REF.unpack(data))


class Header(NamedTuple):
    """What stays known of an operation for ever."""

    log: LogName
    ref: Ref
    kind: int
    target: Ref | None


class NewOperation(NamedTuple):
    """An operation that has not been signed yet. The log adds the salt to its payload."""

    kind: int
    payload: bytes = b""
    target: Ref | None = None
