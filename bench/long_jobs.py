"""The long jobs that `locks.py` watches. Each group starts from a fresh copy of one large home."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from itertools import islice
from pathlib import Path

import trio

from bench import results
from bench.captured import capture
from bench.facts import REPOS
from bench.interfaces.rig import Rig, expect
from bench.large_home import large_home
from lorelog import Memory, limits
from lorelog.base.home import Home
from lorelog.memory.internals import parts_of, store_of
from lorelog_replication import Archive, Node, restore
from lorelog_replication.offline_repair import mend_unattended

Watch = Callable[[str, Path], AbstractContextManager[None]]  # takes the job's name, and its home

_RELEASE = "174faed"
_EMBEDDED = 500  # entries, by the real model
_FILL_OLD_HOME = """
import sys, lorelog
with lorelog.Memory.open(sys.argv[1], embedder="keyword") as memory:
    memory.remember_many({"text": line.strip(), "scope": "team"} for line in sys.stdin)
    memory.update_views()
"""


def run(entries: int, only: Sequence[str], folder: Path, cache: Path, watch: Watch) -> None:
    for jobs in _GROUPS:
        if not only or any(part in jobs.__name__ for part in only):
            jobs(large_home(entries, folder / "a", cache), entries, watch)
            shutil.rmtree(folder / "a")


def _keyword(home: Path) -> Memory:
    return Memory.open(home, embedder="keyword")


def _importing(rig: Rig, entries: int, watch: Watch) -> None:
    lines = io.StringIO("\n".join(islice(rig.fresh, entries // 2)))
    with _keyword(rig.home) as memory, watch("import half as many again", rig.home):
        expect(memory.import_file(lines, format="lines").imported, "the import")
        memory.update_views()


def _embedding(rig: Rig, entries: int, watch: Watch) -> None:
    with rig.open() as memory:
        memory.remember_many({"text": text} for text in islice(rig.fresh, _EMBEDDED))
        with watch(f"embed a backlog of {_EMBEDDED}", rig.home):
            expect(memory.update_views() is None, "embedding")


def _rebuilding(rig: Rig, entries: int, watch: Watch) -> None:
    with _keyword(rig.home) as memory, watch("rebuild", rig.home):
        memory.rebuild()
        memory.update_views()


def _retiring(rig: Rig, entries: int, watch: Watch) -> None:
    with _keyword(rig.home) as memory:
        ids = [entry.id for entry in memory.list(repo=REPOS[0])]
        with watch("retire a tenth", rig.home):
            expect(len(memory.retire(*ids, reason="The service is gone.")) == len(ids), "retiring")
        with watch("unretire a tenth", rig.home):
            memory.unretire(*ids)
        with watch("confirm a tenth", rig.home):
            memory.confirm(*ids)


def _forgetting(rig: Rig, entries: int, watch: Watch) -> None:
    with _keyword(rig.home) as memory:
        with watch("forget a tenth", rig.home):
            expect(memory.forget_matching(repo=REPOS[0]).ids, "the forget")
        texts = islice(rig.fresh, entries // 10)
        memory.remember_many({"text": text, "namespace": "user"} for text in texts)
        with watch("forget a namespace of a tenth", rig.home):
            expect(memory.forget_namespace("user").ids, "forgetting a namespace")


def _sharing(rig: Rig, entries: int, watch: Watch) -> None:
    with _keyword(rig.home) as memory:
        personal = memory.remember_many({"text": t} for t in islice(rig.fresh, entries // 10))
        with watch("make the memory file of a tenth", rig.home):
            memory.file.update()
        with memory.file.path.open("a") as file:
            file.writelines(f"{text}\n" for text in islice(rig.fresh, entries // 100))
        with watch("take in a hundredth from the memory file", rig.home):
            expect(memory.file.update().added, "the memory file")
        with watch("share a tenth", rig.home):
            expect(memory.share(*(entry.id for entry in personal))[-1].scope == "team", "sharing")


def _renaming(rig: Rig, entries: int, watch: Watch) -> None:
    with _keyword(rig.home) as memory, watch("rename a repository with a tenth", rig.home):
        memory.as_caller(rig.project).repos.join(REPOS[1])


def _catching_up(rig: Rig, entries: int, watch: Watch) -> None:
    async def sync(source: Memory, new: Memory, name: str) -> None:
        async with (
            Node.open(source, listen="127.0.0.1:0") as inviter,
            Node.open(new, listen=False) as joiner,
        ):
            is_new = new.network.is_alone()
            with watch(name, new.home):
                if is_new:
                    await joiner.join(await inviter.invite())
                await joiner.sync(str(inviter.address))
                await trio.to_thread.run_sync(new.update_views)
        expect(new.status().entries == source.status().entries, name)

    with _keyword(rig.home) as source, _keyword(rig.folder / "new") as new:
        for memory in (source, new):
            memory.settings.set("mdns", False)
        trio.run(sync, source, new, "catch up, until searchable")
        source.retire(*(entry.id for entry in source.list(repo=REPOS[1])))
        source.forget_matching(repo=REPOS[0])
        trio.run(sync, source, new, "catch up with a tenth retired and a tenth forgotten")


def _archiving(rig: Rig, entries: int, watch: Watch) -> None:
    storage = rig.folder / "storage"
    with rig.open() as memory, Archive.open(memory, storage, include_me=True) as archive:
        archive.add()
        with watch("first flush of the archive", rig.home):
            expect(archive.flush().sent, "the flush")
        with watch("snapshot", rig.home):
            archive.snapshot()
        key = memory.network.recovery_key()
    assert key
    with _keyword(rig.folder / "new") as new, watch("restore", new.home):
        expect(not restore(new, key, storage).problems and new.list(limit=1), "the restore")


def _repairing(rig: Rig, entries: int, watch: Watch) -> None:
    with _keyword(rig.home) as memory, watch("verify", rig.home):
        expect(not memory.verify(), "verify")
    with watch("check a sound home for damage", rig.home):
        mend_unattended(Home(rig.home))
    with _keyword(rig.home) as memory, (db := store_of(memory).db).write():
        db.execute("UPDATE entries SET text = 'damaged' WHERE number = 1")
    with watch("repair a damaged state.db", rig.home):
        mend_unattended(Home(rig.home))
    with _keyword(rig.home) as memory:
        expect(not memory.verify(), "the repair")


def _migrating(rig: Rig, entries: int, watch: Watch) -> None:
    git = ["git", "-C", str(Path(__file__).parents[1]), "archive", f"{_RELEASE}:core", "lorelog"]
    if (packed := subprocess.run(git, capture_output=True)).returncode:
        return results.progress(f"leaving out the migration, which needs the commit {_RELEASE}")
    with tarfile.open(fileobj=io.BytesIO(packed.stdout)) as tar:
        tar.extractall(rig.folder / "release", filter="data")
    subprocess.run(
        [sys.executable, "-c", _FILL_OLD_HOME, home := rig.folder / "old"],
        input="\n".join(islice(rig.fresh, entries)).encode(),
        env=os.environ | {"PYTHONPATH": str(rig.folder / "release")},
        check=True,
    )
    with watch("migrate from format 1", home), _keyword(home) as memory:
        expect(memory.list(limit=1), "the migration")
    return None


def _capturing(rig: Rig, entries: int, watch: Watch) -> None:
    with _keyword(rig.home) as memory:
        capture(rig.home, entries // 2, rig.project, rig.fresh)
        with watch("take in half as many captured events", rig.home):
            memory.sessions.update()
        entry = memory.remember(next(rig.fresh))
        with watch("forget one entry beside them", rig.home):
            memory.forget(entry.id)
        with watch("forget a tenth beside them", rig.home):
            expect(memory.forget_matching(repo=REPOS[0]).ids, "the forget")
        with (db := parts_of(memory).local.db).write():
            age_us = (limits.TURN_LIFETIME_DAYS + 1) * 24 * 3600 * 10**6
            db.execute("UPDATE events SET at_us = at_us - ?1, stored_us = stored_us - ?1", age_us)
        with watch("erase all their prompts and replies for age", rig.home):
            memory.sessions.update()
        sessions = [one.id for one in memory.sessions.latest()]
        expect(not memory.sessions.first_prompt(sessions[0]), "erasing old turns")
        with watch("forget all their sessions", rig.home):
            memory.sessions.forget(*sessions)


_GROUPS = (
    _importing,
    _embedding,
    _rebuilding,
    _retiring,
    _forgetting,
    _sharing,
    _renaming,
    _catching_up,
    _archiving,
    _repairing,
    _migrating,
    _capturing,
)
