"""How `stored.tar.xz` and `expected.json` were made. The keys in it were never anyone's.

They are never written again. `tests/second_release/write.py` builds on this for the next format.
"""

import sys
import tarfile
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from lorelog import Memory
from lorelog.base.times import now_us
from lorelog.memory.internals import parts_of
from lorelog.workspace.requests import IssueToken
from lorelog_replication import Archive
from lorelog_replication.storages.folder import FolderStorage
from tests.builders import Homes, sync
from tests.hooks import Agent
from tests.workspaces import Office, session_with_a_lesson

PARTS = ("a1", "w1", "archive")


def storage_in(folder):
    storage = FolderStorage(folder / "archive")
    storage.name = "archive"  # so that no file names the folder that it was written in
    return storage


def contents(memory):
    """All that a user has stored in a home, through the public calls."""
    memory = Memory(parts_of(memory), embedder="keyword", all_namespaces=True)
    entries = memory.list()
    found = {
        "entries": [entry.to_json() for entry in entries],
        "histories": [memory.history(entry.id) for entry in entries],
        "members": memory.network.members(removed=True),
        "digests": memory.status().digests,
        "drafts": [draft.to_json() for draft in memory.drafts.pending()],
        "sessions": list(memory.sessions.each()),
    }
    return msgspec.json.decode(msgspec.json.encode(found))


def write(folder):
    with closing(Homes(folder)) as homes, closing(Office(homes, "a", "b", "c")) as office:
        a, b, _ = office.people
        office.add_member(a, upload="full")
        fill(office, a, b)
        embedding = homes.open("a", embedder="local")
        with Archive.open(embedding, storage_in(folder), include_me=True) as archive:
            archive.storage.create()
            snapshot = archive.snapshot(vectors=True).cid
        homes = {"a1": contents(a), "w1": contents(office.memory)}
        return {"written_us": now_us(), "snapshot": snapshot, "homes": homes}


def fill(office, a, b):
    a.remember(
        "We deploy on Tuesdays",
        scope="team",
        tags=["ops", "release"],
        metadata={"source": {"page": 3}},
        repo="host.example/o/r",
        agent="codex",
        pinned=True,
        expires_at="2999-01-01",
    )
    a.remember("\u5468\u4e94\u4e0d\u90e8\u7f72\nwith a second line", namespace="app")
    a.edit(a.remember("I prefer tabs").id, "I prefer spaces")
    a.share(a.remember("Use pnpm").id)
    office.memory.remember("The launch is on 3 March", scope="workspace")
    port, doomed = (b.remember(text, scope="team") for text in ("port 5432", "a wombat"))
    office.sync()
    a.edit(port.id, "port 5433")
    b.edit(port.id, "port 6543")
    b.forget(doomed.id)
    a.network.remove("c")
    sync(a, b), sync(a, office.memory)
    a.propose("Lunch is at noon", evidence="see you at noon")
    Agent(a.home, "s0").hears("Why does the build fail?")
    session_with_a_lesson(a.home, "s1")
    office.visit(a)
    office.ask(a, IssueToken("bot", False))
    a.file.update()


def _anonymous(member):
    is_kept = not member.name.endswith(("-shm", "bells", "spool"))
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False) if is_kept else None


def store(target, write, parts):
    with TemporaryDirectory() as scratch, tarfile.open(target / "stored.tar.xz", "x:xz") as tar:
        expected = msgspec.json.encode(write(Path(scratch)))
        (target / "expected.json").write_bytes(msgspec.json.format(expected, indent=1) + b"\n")
        for part in parts:
            tar.add(Path(scratch) / part, part, filter=_anonymous)


def unpack(source, folder):
    with tarfile.open(source / "stored.tar.xz") as tar:
        tar.extractall(folder, filter="data")


def opener(source, homes, expected):
    """It opens a stored home on the day that it was written, so that nothing has expired."""
    unpack(source, homes.folder)
    return lambda name, **options: homes.open(name, clock=lambda: expected["written_us"], **options)


if __name__ == "__main__":
    store(Path(sys.argv[1]), write, PARTS)
