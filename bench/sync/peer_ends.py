"""A CRDT library's source and receiver, around what the library itself provides.

The receiver sends its version, and the source exports what is missing. The receiver writes that to
one file as it comes, and imports it while the file is being flushed. Both must finish.
"""

import fcntl
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from time import perf_counter
from typing import BinaryIO, Protocol

import trio
from zstandard import ZstdDecompressor

from bench.facts import AUTHOR, DEVICE, Fact
from bench.sync.channel import HOST, Channel, make_identities, tls_context
from bench.sync.sample import Sample, digest, peak_memory_bytes, record
from bench.sync.ways import Way


class Document(Protocol):
    """What `bench.sync.<package>_document` has under this name. It starts empty."""

    def fill(self, records: Sequence[bytes]) -> None:
        """In a map, a record's key is its position."""

    def version(self) -> bytes: ...
    def export(self, since: bytes) -> bytes: ...
    def load(self, exported: bytes) -> None: ...
    def first(self) -> bytes: ...
    def records(self) -> Iterable[bytes]: ...


async def serve(
    way: Way, facts: Sequence[Fact], folder: Path, ready: Callable[[str], None]
) -> None:
    async def answer(stream: trio.abc.Stream) -> None:
        channel = Channel(stream)
        await channel.send(document.export(await channel.receive()))
        await stream.receive_some()  # Until the receiver hangs up.

    document = _document(way)
    document.fill([record(fact, AUTHOR, DEVICE) for fact in facts])
    make_identities(folder / "source", folder / "receiver")
    context = tls_context(folder / "source", server=True)
    (listener,) = await trio.open_tcp_listeners(0, host=HOST)
    ready(f"{HOST}:{listener.socket.getsockname()[1]}")
    await trio.serve_listeners(answer, [trio.SSLListener(listener, context)])


async def receive(way: Way, address: str, folder: Path) -> Sample:
    document, context = _document(way), tls_context(folder, server=False)
    host, port = address.split(":")
    # The file is made beforehand, as Lorelog's database is.
    with (folder / "document").open("wb") as file, ThreadPoolExecutor(1) as thread:
        thread.submit(_flush, file).result()
        idle, start = peak_memory_bytes(), perf_counter()
        async with trio.SSLStream(await trio.open_tcp_stream(host, int(port)), context) as stream:
            channel = Channel(stream)
            await channel.send(document.version())
            exported = await channel.receive(file.write)
            flushed = thread.submit(_flush, file)
            # An import holds the interpreter's lock, so let the other thread reach fsync first.
            await trio.sleep(0.001)
            document.load(exported)
            del exported
            flushed.result()
            durable, durable_peak = perf_counter() - start, peak_memory_bytes()
            document.first()
            readable, peak = perf_counter() - start, peak_memory_bytes()
    held = digest(document.records())
    return Sample(durable, readable, None, channel.wire_bytes, idle, durable_peak, peak, held)


def restart(way: Way, folder: Path) -> float:
    document, start = _document(way), perf_counter()
    with (folder / "document").open("rb") as file:  # It holds the pieces as they came.
        document.load(ZstdDecompressor().stream_reader(file, read_across_frames=True).read())
    document.first()
    return perf_counter() - start


def _document(way: Way) -> Document:
    document: Document = import_module(f"bench.sync.{way.package}_document").Document(way)
    return document


def _flush(file: BinaryIO) -> None:
    file.flush()
    if full := getattr(fcntl, "F_FULLFSYNC", None):  # macOS, where Lorelog asks for it too
        fcntl.fcntl(file, full)
    else:
        os.fsync(file)
