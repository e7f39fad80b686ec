"""The peers' connection, which is like Lorelog's: trio, mutual TLS 1.3, zstd at level 1.

A message goes in pieces, so that one end compresses while the other decompresses and writes.
"""

import os
import ssl
import struct
from collections.abc import Callable
from pathlib import Path

import trio
import zstandard

HOST = "127.0.0.1"

_PIECE_BYTES = 512 * 1024
_LENGTH = struct.Struct(">I")


def make_identities(*folders: Path) -> None:
    """Give each folder a key and a certificate of Lorelog's kind, and have all trust each other."""
    from lorelog.engine.log.keys import SEED_BYTES, Key
    from lorelog.engine.roster.certificate import certificate_of
    from lorelog.engine.roster.keyring import tls_pem

    keys = [Key(os.urandom(SEED_BYTES)) for _ in folders]
    certificates = [ssl.DER_cert_to_PEM_cert(certificate_of(key)) for key in keys]
    for folder, key in zip(folders, keys, strict=True):
        folder.mkdir(parents=True)
        (folder / "own.pem").write_bytes(tls_pem(key, certificate_of(key)))
        (folder / "trusted.pem").write_text("".join(certificates))


def tls_context(folder: Path, *, server: bool) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if server else ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.check_hostname = False
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_cert_chain(folder / "own.pem")
    context.load_verify_locations(folder / "trusted.pem")
    return context


class Channel:
    def __init__(self, stream: trio.abc.Stream) -> None:
        self._stream = stream
        self._buffer = bytearray()
        self.wire_bytes = 0

    async def send(self, message: bytes) -> None:
        compressor, view = zstandard.ZstdCompressor(level=1), memoryview(message)
        for start in range(0, len(view), _PIECE_BYTES):
            await self._send_piece(compressor.compress(view[start : start + _PIECE_BYTES]))
        await self._send_piece(b"")

    async def receive(self, keep: Callable[[bytes], object] = len) -> bytes:
        """The next message. `keep` is given each piece as it came, compressed."""
        decompressor, pieces = zstandard.ZstdDecompressor(), []
        while piece := await self._take(*_LENGTH.unpack(await self._take(_LENGTH.size))):
            keep(piece)
            pieces.append(decompressor.decompress(piece))
        return b"".join(pieces)

    async def _send_piece(self, piece: bytes) -> None:
        self.wire_bytes += _LENGTH.size + len(piece)
        await self._stream.send_all(_LENGTH.pack(len(piece)) + piece)

    async def _take(self, size: int) -> bytes:
        while len(self._buffer) < size:
            data = await self._stream.receive_some(_PIECE_BYTES)
            if not data:
                raise ConnectionError("the other end hung up in the middle of a message")
            self._buffer += data
        taken = bytes(self._buffer[:size])
        del self._buffer[:size]
        self.wire_bytes += size
        return taken
