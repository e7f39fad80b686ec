"""How soon a new device can search everything by meaning, with and without vectors that travel.

It imports Lorelog only when it runs.
"""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bench import results

if TYPE_CHECKING:
    from bench.interfaces.rig import Rig
    from lorelog import Memory

EMBEDDING = "embedding everything"
DIRECT = "joining directly"
THROUGH_ARCHIVE = "joining through an archive"
RESTORING = "restoring from an archive"


@click.command("vectors", context_settings={"show_default": True})
@click.option("--entries", type=click.IntRange(min=200), multiple=True, default=(10_000, 100_000))
@results.output_option
def command(entries: tuple[int, ...], output: Path) -> None:
    """A new device's time until it can search by meaning, against embedding everything."""
    figures, rows = {}, [["Entries", "Way", "Seconds", "Against embedding"]]
    for count in entries:
        with results.scratch(output) as folder:
            figures[count] = seconds = measure(count, folder)
        rows += [
            [f"{count:,}", way, results.figure(took), results.figure(took / seconds[EMBEDDING])]
            for way, took in seconds.items()
        ]
    click.echo(f"\n{results.table(rows)}")
    results.finish(output, "vectors", {"lorelog", "onnxruntime"}, figures)


def measure(count: int, folder: Path) -> dict[str, float]:
    """Each way starts with an empty home and no model loaded, and ends with a recall's answer."""
    from bench.interfaces.archive import embed_everything
    from bench.interfaces.rig import Rig, expect
    from lorelog_replication import Archive, BackgroundNode, restore

    rig, storage = Rig(folder, "local", repeat=1), folder / "storage"
    listening = partial(BackgroundNode.open, listen="127.0.0.1:0", gossip=False)
    rig.fill(count)

    def join(code: str, memory: "Memory") -> None:
        with BackgroundNode.open(memory, listen=False, gossip=False) as node:
            node.join(code, confirm=lambda name: True)

    def join_and_embed(code: str, memory: "Memory") -> None:
        join(code, memory)
        embed_everything(memory)

    with rig.open() as first, listening(first) as hub:
        # The first device has no vectors yet. It then takes the second's, to save time.
        _time(rig, EMBEDDING, count, partial(join_and_embed, hub.invite(device=True)))
        with rig.open(folder / EMBEDDING) as second, listening(second) as node:
            hub.sync(node.address)
        expect(not first.status().unembedded, "fetching vectors")
    with rig.running("invite", "--device", "--json") as inviter:
        assert inviter.stdout
        _time(rig, DIRECT, count, partial(join, json.loads(inviter.stdout.readline())["code"]))
    with rig.open() as first, Archive.open(first, storage, include_me=True) as archive:
        archive.add()
        archive.flush()
        key, code = first.network.recovery_key() or "", archive.invite(device=True)
        with rig.open(folder / THROUGH_ARCHIVE) as memory, ThreadPoolExecutor() as threads:
            # Waiting for the inviter's next poll is left out: this device only enters the network.
            admitted = threads.submit(archive.wait_for_joiner, code)
            _enter(memory, code)
            admitted.result()
    _time(rig, THROUGH_ARCHIVE, count, _sync)
    _time(rig, RESTORING, count, lambda memory: restore(memory, key, storage))
    return {timing.feature: timing.median for timing in rig.timings}


def _time(rig: "Rig", way: str, count: int, arrive: Callable[["Memory"], object]) -> None:
    from bench.interfaces.rig import expect

    def until_ready() -> None:
        arrive(memory)
        hits = memory.recall(question)
        expect(hits.notice is None and question in [hit.entry.text for hit in hits], way)

    results.progress(f"{count:,} entries: {way}")
    question = next(rig.questions())
    with rig.open(rig.folder / way) as memory:
        rig.time("", way, until_ready)
        state = memory.status()
    expect((state.entries, state.unembedded) == (count, 0), way)


def _enter(memory: "Memory", code: str) -> None:
    """The first half of a join through a storage. A sync is the second."""
    import trio

    from lorelog.errors import JoinWaitingError
    from lorelog.memory.internals import replica_of
    from lorelog_replication import storage_join
    from lorelog_replication.protocol.invites import Code
    from lorelog_replication.transport.joining import Joining

    async def allow(network: bytes, device: bytes) -> None:
        """A new home has no team to leave."""

    joining = Joining(
        replica_of(memory),
        Code.parse(code),
        recovery=None,
        confirm=lambda name: True,
        check=allow,
        parting=lambda *_: nullcontext(),
    )
    join = partial(storage_join.join, memory, joining, None, share_earlier=False, adds_team=False)
    while not memory.settings.read().archive:
        with suppress(JoinWaitingError):  # Many vectors take the inviter longer than a join waits.
            trio.run(join)


def _sync(memory: "Memory") -> None:
    from lorelog_replication import Archive

    with Archive.open(memory) as archive:
        archive.sync()
