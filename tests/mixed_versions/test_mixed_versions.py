"""The released version and this one, as real processes in one team."""

import re

import pytest

from lorelog_replication import Archive
from tests.builders import files_holding, sync
from tests.mixed_versions import stories
from tests.mixed_versions.teams import Versioned, linked
from tests.replication.transport.nodes import passive, peer
from tests.vectors import MANY, Cheap, fill

WAYS = ["direct", "archive"]


@pytest.fixture
def old(tmp_path, release):
    return Versioned(tmp_path, "old", release)


@pytest.fixture
def new(tmp_path):
    return Versioned(tmp_path, "new")


def remove(admin, member):
    admin.run("remove", member.name, "--yes")
    admin.run("remember", "after the removal", "--team")
    admin.attempt("sync")

    assert "removed" in member.refusal("sync")
    assert files_holding(member.home, "after the removal") == []


def play(casts, sync):
    """Run stories side by side. Each cast is a story and the two computers that act it."""
    running = {story(*pair): pair for story, *pair in casts}
    for story in running:
        next(story)
    while running:
        sync()
        listed = {computer: computer.entries() for computer in next(iter(running.values()))}
        for story, pair in list(running.items()):
            try:
                story.send([listed[computer] for computer in pair])
            except StopIteration:
                del running[story]


def test_the_old_computer_runs_only_the_released_code(old, release):
    old.variables["PYTHONVERBOSE"] = "1"

    imports = old.attempt("sync").stderr

    package = r"lorelog(?:_cli|_replication)?"
    folders = set(re.findall(rf"matches (.*)/({package})/__init__\.py", imports))
    assert folders == {(str(release), f"lorelog{end}") for end in ("", "_cli", "_replication")}


@pytest.mark.parametrize("way", WAYS)
def test_the_old_admits_the_new_works_with_it_removes_it_and_is_upgraded(old, new, way):
    casts = [(story, *pair) for story in stories.EITHER_WAY for pair in [(old, new), (new, old)]]
    casts += [(story, old, new) for story in stories.OLD_TO_NEW]
    casts += [(story, new, old) for story in stories.NEW_TO_OLD]
    with linked(way, old) as link:
        link.admit(new)
        play(casts, lambda: link.sync(new))
        remove(old, new)
    before = {entry["id"]: text for text, entry in old.entries().items()}

    old.upgrade()

    after = old.entries()
    [retired] = old.run("list", "--retired")
    assert retired["text"] == stories.RETIRED == before.pop(retired["id"])
    assert {entry["id"]: text for text, entry in after.items()} == before
    assert (
        after["The till is slow"]["repo"] == "example.com/acme/checkout"
    )  # by the alias it stored
    old.run("verify")


@pytest.mark.parametrize("way", WAYS)
def test_the_new_admits_and_removes_the_old_which_takes_the_proof_once_upgraded(old, new, way):
    new.run("remember", "in time", "--team")
    with linked(way, new) as link:
        link.admit(old)
        remove(new, old)

        old.upgrade()

        assert "this computer has been removed" in old.refusal("sync")
    assert old.texts() == ["in time"]


def test_what_the_old_holds_is_not_known_beyond_a_relay_until_it_is_upgraded(old, homes):
    hub, far = homes.team("h", "f")
    with passive(hub) as node:
        old.run("join", node.invite())
        far.remember("news", scope="team")
        sync(far, hub)
        old.run("sync")
        sync(far, hub)
        assert (peer(hub, "old").behind, peer(far, "old").progress_known) == (0, False)

        old.upgrade()
        old.run("sync")

    sync(far, hub)
    assert (peer(far, "old").behind, peer(far, "old").progress_known) == (0, True)


@pytest.mark.parametrize("writer", ["old", "new"])
def test_one_version_restores_what_the_other_archived(old, new, writer, tmp_path):
    lost, found = (old, new) if writer == "old" else (new, old)
    storage = tmp_path / "storage"
    lost.run("edit", lost.run("remember", "a team draft", "--team")["id"], "a team fact")
    lost.run("remember", "a personal fact")
    doomed = lost.run("remember", "a mistake")
    lost.run("archive", "add", storage, "--include-me")
    lost.run("forget", doomed["id"], "--yes")
    snapshot = lost.run("archive", "snapshot")["cid"]

    restored = found.run("restore", lost.run("recovery-key")["key"], "--from", storage, "--yes")

    assert (restored["snapshot"], restored["problems"]) == (snapshot, [])
    assert found.texts() == ["a personal fact", "a team fact"]


def test_the_old_is_not_asked_for_vectors_and_passes_over_those_in_the_archive(
    old, homes, tmp_path, caplog
):
    new, storage = homes.open("n", embedder=Cheap()), tmp_path / "storage"
    fill(new)
    with Archive.open(new, storage) as archive, passive(new) as node:
        fill(new, about="late", embed=False)  # So it would ask any peer that could answer.
        old.run("join", node.invite())
        with old.serving() as address:
            assert node.sync(address).reached
        archive.add()
        archive.flush()
        old.run("archive", "add", storage)

    assert list(storage.glob("vectors-*/label.*"))
    assert (old.run("archive", "verify")["problems"], len(old.entries())) == ([], 2 * MANY)
    assert caplog.messages == []
