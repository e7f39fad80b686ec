"""Lorelog's source and receiver. All that is timed goes through `Memory` and `Node`."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial
from importlib import import_module
from pathlib import Path
from time import perf_counter

import trio

from bench.facts import AUTHOR, DEVICE, Fact
from bench.results import WrongResultError
from bench.sync.sample import Sample, digest, peak_memory_bytes, record
from bench.sync.ways import IN_BULK, Way
from lorelog import Memory
from lorelog.memory.internals import replica_of
from lorelog_replication import Node

_open = partial(Memory.open, embedder="keyword")


async def serve(
    way: Way, facts: Sequence[Fact], folder: Path, ready: Callable[[str], None]
) -> None:
    with _open(folder / "source", name=AUTHOR, device_name=DEVICE) as source:
        with _open(folder / "receiver", name="receiver", device_name="desktop") as receiver:
            async with _listening(source) as inviter, _dialling(receiver) as joiner:
                await joiner.join(await inviter.invite())
        if way.form == IN_BULK:
            source.remember_many(fact.for_lorelog() for fact in facts)
        else:
            with replica_of(source).db.write():  # The same signatures, without an fsync for each.
                for fact in facts:
                    source.remember(**fact.for_lorelog())
        async with _listening(source) as node:
            ready(str(node.address))
            await trio.sleep_forever()


async def receive(way: Way, address: str, folder: Path) -> Sample:
    with _open(folder) as memory:
        async with _dialling(memory) as node:
            idle, start = peak_memory_bytes(), perf_counter()
            (peer,) = (await node.sync(address)).peers
            durable, durable_peak = perf_counter() - start, peak_memory_bytes()
            newest = memory.list(limit=1)
            readable, peak = perf_counter() - start, peak_memory_bytes()
        if not newest:
            raise WrongResultError(f"{way.name}: nothing arrived")
        # Off the clock like any import, and this late so that numpy is not in the peak above.
        import_module("lorelog.search.searcher")
        start = perf_counter()
        hits = memory.recall(newest[0].text)
        searchable = readable + perf_counter() - start
        if newest[0] not in [hit.entry for hit in hits]:
            raise WrongResultError(f"{way.name}: recall did not find the newest entry")
        held = digest(record(entry, entry.author, entry.device) for entry in memory.list())
    wire = peer.bytes_received + peer.bytes_sent
    return Sample(durable, readable, searchable, wire, idle, durable_peak, peak, held)


def restart(way: Way, folder: Path) -> float:
    start = perf_counter()
    with _open(folder) as memory:
        (_,) = memory.list(limit=1)
        return perf_counter() - start


def _listening(memory: Memory) -> AbstractAsyncContextManager[Node]:
    return Node.open(memory, listen="127.0.0.1:0", gossip=False)


def _dialling(memory: Memory) -> AbstractAsyncContextManager[Node]:
    return Node.open(memory, listen=False, gossip=False)
