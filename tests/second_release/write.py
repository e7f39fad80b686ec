"""How `stored.tar.xz` and `expected.json` were made. The keys in it were never anyone's.

They hold all that the first format could, and every kind of operation that the second has added.
Once that is released, they are never written again.
"""

import sys
from contextlib import closing
from pathlib import Path
from unittest import mock

import msgspec

from lorelog import Memory, limits
from lorelog.base.times import now_us
from lorelog.memory.internals import parts_of, store_of
from lorelog_replication import Archive, create_reader_key
from tests.builders import Homes, sync
from tests.first_release import write as first
from tests.workspaces import Office

PARTS = (*first.PARTS, "reader.key")
SECOND_TEAM = "a1/team-homes/acme"


def contents(memory):
    """As for the first format, with what is new in the second."""
    every = Memory(parts_of(memory), embedder="keyword", all_namespaces=True)
    new = {
        "retired": [entry.to_json() for entry in every.list(retired=True)],
        "activity": every.activity(),
        "readers": every.network.readers(),
    }
    return first.contents(memory) | msgspec.json.decode(msgspec.json.encode(new))


def write(folder):
    with closing(Homes(folder)) as homes, closing(Office(homes, "a", "b", "c")) as office:
        a, b, _ = office.people
        office.add_member(a, upload="full")
        office.memory.remember("This is wiped", scope="workspace")
        office.workspace_host.wipe()
        first.fill(office, a, b)
        _fill(a, b)
        acme = a.teams.use(a.teams.create("acme").name, "host.example/acme/site")
        with Memory.open(acme.home, embedder="keyword") as team:
            team.remember("The site is static", scope="team", repo="host.example/acme/site")
            found = {SECOND_TEAM: contents(team)}
        snapshot = _archive(homes.open("a", embedder="local"), folder)
        sync(a, office.memory)
        found |= {"a1": contents(a), "w1": contents(office.memory)}
        return {"written_us": now_us(), "snapshot": snapshot, "homes": found}


def _fill(a, b):
    old, back, pinned = (
        a.remember(text, scope="team", pinned=text.endswith("!"))
        for text in ("CI runs on Jenkins", "Logs are kept for a week", "Never force-push!")
    )
    copy, *_ = a.share(a.remember("A shared numbat").id)
    noted = a.as_caller(None, "codex").caller.remember("Tests need Redis", scope="team")
    sync(a, b)
    b.remember("CI runs on Buildkite", scope="team", replaces=old.id)
    b.retire(back.id, reason="That was a trial")
    b.as_caller(None, "codex").caller.retire(pinned.id, reason="Rebasing needs it")
    b.forget(copy.id)
    sync(a, b)
    a.unretire(back.id)
    a.confirm(noted.id)
    a.remember("Rates are generated", scope="team", paths=["src/rates.py"], repo="host.example/o/r")
    for city in ("Lyon", "Lisbon"):
        a.remember(f"Lives in {city}", key="home", namespace="users.42")
    with store_of(a).writing():  # A real clone would leave its folder's path in the home.
        a.repos._clones.write("team", [("host.example/o/r", "host.example/o/renamed")])
    sync(a, b)


def _archive(memory, folder):
    """Returns the snapshot. The storage goes by a name that has no path in it."""
    storage = first.storage_in(folder)
    with (
        mock.patch("lorelog_replication.archive.archive.open_storage", return_value=storage),
        mock.patch.object(limits, "MIN_TRAVELLING_VECTORS", 1),
        Archive.open(memory, storage, include_me=True) as archive,
    ):
        archive.add()
        create_reader_key(memory, "revoked")
        memory.network.revoke_reader("revoked")
        (folder / "reader.key").write_text(create_reader_key(memory, "ci").key)
        return archive.snapshot(vectors=True).cid


if __name__ == "__main__":
    first.store(Path(sys.argv[1]), write, PARTS)
