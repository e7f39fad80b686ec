"""Messages on a byte stream: four bytes of length, then MessagePack, compressed if that pays.

No input can make the reader hold more than one frame's limit, compressed or not.
"""

import struct
import threading
from typing import cast

import zstandard

from lorelog import limits
from lorelog.base.encoding import MalformedError, decode, encode
from lorelog.errors import SyncError
from lorelog_replication.protocol.messages import Message

_LENGTH = struct.Struct(">I")
_COMPRESSED = 1 << 31
_COMPRESS_FROM_BYTES = 512
_LEVEL = 1


class ProtocolError(SyncError):
    """The peer sent something that no correct peer sends."""


class _Zstandard(threading.local):
    """A context takes long to make, and two threads may not share one."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(_LEVEL).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_zstandard = _Zstandard()


def frame(message: Message) -> bytes:
    data, flag = encode(message), 0
    if len(data) > limits.MAX_FRAME_BYTES:
        raise SyncError(f"a {type(message).__name__} message is larger than a frame can be")
    small = _zstandard.compress(data) if len(data) >= _COMPRESS_FROM_BYTES else data
    if len(small) < len(data):
        data, flag = small, _COMPRESSED
    return _LENGTH.pack(len(data) | flag) + data


class FrameReader:
    def __init__(self) -> None:
        self._buffer = bytearray()
        self.decoded_bytes = 0

    @property
    def buffered_bytes(self) -> int:
        return len(self._buffer)

    def feed(self, data: bytes) -> None:
        self._buffer += data

    def next(self) -> Message | None:
        """The next message, or None until all of it has been fed."""
        if len(self._buffer) < _LENGTH.size:
            return None
        (word,) = _LENGTH.unpack_from(self._buffer)
        end = _LENGTH.size + (word & ~_COMPRESSED)
        if end - _LENGTH.size > limits.MAX_FRAME_BYTES:
            raise ProtocolError("a frame is too large")
        if len(self._buffer) < end:
            return None
        data = bytes(self._buffer[_LENGTH.size : end])
        del self._buffer[:end]
        if word & _COMPRESSED:
            data = _decompress(data)
        self.decoded_bytes += len(data)
        try:
            return decode(data, cast(type[Message], Message))
        except MalformedError:
            raise ProtocolError("a frame is malformed or nested too deeply") from None


def _decompress(data: bytes) -> bytes:
    try:
        # The library allocates the size that a frame declares, and fails if it holds more.
        if not 0 <= zstandard.frame_content_size(data) <= limits.MAX_FRAME_BYTES:
            raise ProtocolError("a frame is too large once decompressed")
        return _zstandard.decompress(data, allow_extra_data=False)
    except zstandard.ZstdError:
        raise ProtocolError("a frame cannot be decompressed") from None
