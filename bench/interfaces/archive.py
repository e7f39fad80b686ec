"""The archive in a folder, through the library."""

from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from bench.interfaces.rig import Rig, expect
from lorelog import Memory
from lorelog_replication import Archive, restore

NAME = "Archive"
EMBEDDING_AGAIN = "restore, until recall by meaning: embedding again"
WITH_VECTORS = "restore, until recall by meaning: from a snapshot's vectors"

_BATCH = 10


class _EmbeddedError(Exception):
    """Neither restore waits for the graph, without which recall by meaning works."""


def run(rig: Rig) -> None:
    time, storage = partial(rig.time, NAME), rig.folder / "storage"
    with rig.open() as memory, Archive.open(memory, storage, include_me=True) as archive:
        memory.settings.set("archive_vectors", False)  # `bench vectors` times those.
        archive.add()
        expect(time("first flush", archive.flush).sent, "the first flush")
        for question in rig.questions():
            memory.remember_many(
                {"text": text, "scope": "team"} for text in islice(rig.fresh, _BATCH)
            )
            time(f"flush {_BATCH} entries", partial(archive.tend, polls=False))
            expect(archive.status().pending == 0, "a batch")
            expect(not time("poll", archive.pull).received, "a poll")
            memory.forget(memory.recall(question)[0].entry.id)
            expect(time("erase a forgotten entry", archive.sync).cleansed, "an erasure")
        expect(not time("verify", archive.verify).problems, "the archive's verify")
        time("snapshot", archive.snapshot)
        _restore(rig, memory, storage, "restore, until the first read")
        if rig.embedder != "keyword":
            _restore(rig, memory, storage, EMBEDDING_AGAIN)
            time("snapshot with vectors", partial(archive.snapshot, vectors=True))
            _restore(rig, memory, storage, WITH_VECTORS)


def _restore(rig: Rig, original: Memory, storage: Path, feature: str) -> None:
    key, question = original.network.recovery_key(), original.list(limit=1)[0].text
    assert key

    def until_ready() -> None:
        expect(not restore(memory, key, storage).problems and memory.list(limit=1), feature)
        if feature == EMBEDDING_AGAIN:
            embed_everything(memory)
        if feature in (EMBEDDING_AGAIN, WITH_VECTORS):
            hits = memory.recall(question)
            expect(hits.notice is None and hits[0].entry.text == question, feature)

    with rig.open(rig.folder / f"restored-{len(rig.timings)}") as memory:
        rig.time(NAME, feature, until_ready)
        ours, theirs = memory.status(), original.status()
    is_whole = all(ours.digests[scope] == theirs.digests[scope] for scope in ("team", "me"))
    expect(is_whole and ours.entries == theirs.entries, feature)


def embed_everything(memory: Memory) -> None:
    with suppress(_EmbeddedError):
        memory.update_views(_stop_once_embedded)


def _stop_once_embedded(done: int, total: int) -> None:
    if done == total:
        raise _EmbeddedError
