"""How soon a new device can search everything by meaning, with and without vectors that travel.

It imports Lorelog only when it runs.
"""

import json
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

import click

from bench import results

if TYPE_CHECKING:
    from bench.interfaces.rig import Rig
    from lorelog import Memory

EMBEDDING = "embedding everything"
DIRECT = "joining directly"
THROUGH_ARCHIVE = "joining through an archive"
RESTORING = "restoring from an archive"
TRAVELLING = DIRECT, THROUGH_ARCHIVE, RESTORING
PEER_STACK = "Loro or pycrdt, then Chroma"

_CARRIERS = {"loro", "pycrdt"}


class _EnoughError(Exception):
    pass


@click.command("vectors", context_settings={"show_default": True})
@click.option("--entries", type=click.IntRange(min=200), multiple=True, default=(100_000,))
@click.option(
    "--sample", type=click.IntRange(min=200), default=5_000, help="Entries embedded on the clock."
)
@click.option(
    "--cache",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the first device's embedded home here.",
)
@results.embedder_option
@results.output_option
def command(
    entries: tuple[int, ...], sample: int, cache: Path | None, spec: str, output: Path
) -> None:
    """A new device's time until it can search everything by meaning.

    Each of Lorelog's ways is timed once, from an empty home with no model loaded to a first
    recall's answer, after which every entry must have its vectors. None waits for the vector graph.
    To embed everything, a device joins and embeds a sample, and the rest is counted at that pace.

    The peers' time is the quickest catch-up of Loro and pycrdt, as in `sync`, and then Chroma's
    time to add as many entries, which includes its graph, and to answer one query. Chroma is handed
    all the vectors, so it neither fetches nor checks them, and loads no model.
    """
    peers = results.installed(_CARRIERS, "bench") | results.installed({"chromadb"}, "bench-search")
    figures, rows = {}, [["Entries", "Way", "Seconds", "Against embedding", "Against the peers"]]
    for count in entries:
        with results.scratch(output) as folder:
            figures[count] = seconds = measure(count, folder, spec, sample, cache)
            if peers > {"chromadb"}:
                seconds[PEER_STACK] = _catch_up(count, peers, folder) + _load_chroma(spec, folder)
        against = seconds[EMBEDDING], seconds.get(PEER_STACK)
        for way, took in seconds.items():
            ratios = (results.figure(took / other) if other else "-" for other in against)
            rows.append([f"{count:,}", way, results.figure(took), *ratios])
    click.echo(f"\n{results.table(rows)}")
    results.finish(output, "vectors", {"lorelog", "onnxruntime", *peers}, figures)


def measure(
    count: int, folder: Path, spec: str, sample: int, cache: Path | None
) -> dict[str, float]:
    """Lorelog's ways. It leaves the first device's home in the folder."""
    from bench.interfaces.rig import Rig
    from lorelog_replication import Archive, restore

    rig, storage = Rig(folder, spec, repeat=1), folder / "storage"
    _fill(rig, count, cache)
    embedding = _embedding_seconds(rig, sample)
    with rig.running("invite", "--device", "--json") as inviter:
        assert inviter.stdout
        _time(rig, DIRECT, count, partial(_join, json.loads(inviter.stdout.readline())["code"]))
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
    return {EMBEDDING: embedding} | {timing.feature: timing.median for timing in rig.timings}


def _fill(rig: Rig, count: int, cache: Path | None) -> None:
    from bench.interfaces import prose
    from bench.interfaces.archive import embed_everything
    from bench.search.cache import fingerprint

    texts = list(islice(prose.texts(), count))
    kept = cache and cache / f"vectors-{fingerprint(rig.embedder, texts)}"
    if kept and kept.exists():
        shutil.copytree(kept, rig.home)
        rig.project.mkdir()
    else:
        results.progress(f"{count:,} entries: embedding them on the first device")
        rig.fill(count)
        with rig.open() as first:
            embed_everything(first)
        if kept:
            shutil.copytree(rig.home, kept.with_suffix(".part"), dirs_exist_ok=True).rename(kept)
    rig.known = texts[-10:]


def _embedding_seconds(rig: Rig, sample: int) -> float:
    from lorelog import Memory
    from lorelog_replication import BackgroundNode

    def note(done: int, total: int) -> None:
        if done:
            marks.append((perf_counter() - start, done, total))
        if done >= min(sample, total):
            raise _EnoughError

    results.progress(EMBEDDING)
    marks: list[tuple[float, int, int]] = []
    with (
        rig.open() as first,
        BackgroundNode.open(first, listen="127.0.0.1:0", gossip=False) as hub,
        Memory.open(rig.folder / EMBEDDING, embedder="keyword") as memory,  # asks for no vectors
    ):
        start = perf_counter()
        _join(hub.invite(device=True), memory)
        joining = perf_counter() - start
    start = perf_counter() - joining
    with rig.open(rig.folder / EMBEDDING) as memory, suppress(_EnoughError):
        raise results.WrongResultError(memory.update_views(note) or "nothing was embedded")
    (began, before, _), (ended, done, total) = marks[0], marks[-1]
    return ended + (total - done) * (ended - began) / max(1, done - before)


def _catch_up(count: int, peers: set[str], folder: Path) -> float:
    from bench.sync.race import race
    from bench.sync.ways import LIST, WAYS

    ways = [way for way in WAYS if way.package in peers and way.layout == LIST]
    runs = race(ways, count, 1, folder, results.progress)
    return min(sample.readable_seconds for (sample,) in runs.values())


def _load_chroma(spec: str, folder: Path) -> float:
    """With the first device's texts, and the vector of each one's first passage."""
    import chromadb
    import numpy as np

    from lorelog import Memory
    from lorelog.memory.internals import store_of
    from lorelog.search.index import SearchIndex

    with Memory.open(folder / "home", embedder=spec) as first:
        store = store_of(first)
        index = SearchIndex(store.db)
        with store.reading():
            rows, (model,) = store.entries.after(0, -1), index.models()
        held = {one.number: one for batch in index.batches(model) for one in batch}
    passages = (held[row.number] for row in rows)
    packed = b"".join(one.vectors[: len(one.vectors) // one.passages] for one in passages)
    vectors = np.frombuffer(packed, np.int8).reshape(len(rows), -1).astype(np.float32)
    ids, texts = [row.id.hex() for row in rows], [row.text for row in rows]
    details: Any = [{"repo": row.repo, "scope": row.scope} for row in rows]
    results.progress(PEER_STACK)
    settings = chromadb.Settings(anonymized_telemetry=False)
    client: Any = chromadb.PersistentClient(folder / "chroma", settings)
    start, step = perf_counter(), client.get_max_batch_size()
    collection = client.create_collection(
        "entries", configuration={"hnsw": {"space": "cosine"}}, embedding_function=None
    )
    for part in (slice(at, at + step) for at in range(0, len(rows), step)):
        collection.add(ids[part], vectors[part], details[part], texts[part])
    (found,) = collection.query(query_embeddings=vectors[-1:], n_results=10)["ids"]
    seconds = perf_counter() - start
    if len(found) < 10 or collection.count() != len(rows):
        raise results.WrongResultError("Chroma does not hold every entry")
    client.close()
    return seconds


def _join(code: str, memory: Memory) -> None:
    from lorelog_replication import BackgroundNode

    with BackgroundNode.open(memory, listen=False, gossip=False) as node:
        node.join(code, confirm=lambda name: True)


def _time(rig: Rig, way: str, count: int, arrive: Callable[[Memory], object]) -> None:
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


def _enter(memory: Memory, code: str) -> None:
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


def _sync(memory: Memory) -> None:
    from lorelog_replication import Archive

    with Archive.open(memory) as archive:
        archive.sync()
