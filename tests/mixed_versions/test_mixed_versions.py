"""The released version and this one, as real processes in one team."""

import re

import pytest

from tests.mixed_versions import stories
from tests.mixed_versions.teams import Versioned, linked

WAYS = ["direct", "archive"]


@pytest.fixture
def old(tmp_path, release):
    return Versioned(tmp_path, "old", release)


@pytest.fixture
def new(tmp_path):
    return Versioned(tmp_path, "new")


def shared_digests(computer):
    digests = computer.run("status")["digests"]
    return digests["roster"], digests["team"]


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
def test_the_new_joins_the_old_they_work_together_and_the_old_is_upgraded(old, new, way):
    casts = [(story, *pair) for story in stories.EITHER_WAY for pair in [(old, new), (new, old)]]
    casts += [(story, new, old) for story in stories.NEW_TO_OLD]
    with linked(way, old) as link:
        link.admit(new)
        play(casts, lambda: link.sync(new))
    before = old.entries()

    old.upgrade()

    after = old.entries()
    assert {text: e["id"] for text, e in after.items()} == {t: e["id"] for t, e in before.items()}
    old.run("verify")
    old.run("remember", "written after the upgrade", "--team")
    with linked(way, old) as link:
        link.sync(new)
    assert "written after the upgrade" in new.texts()
    assert shared_digests(old) == shared_digests(new)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("remover", ["old", "new"])
def test_one_version_admits_and_removes_the_other(old, new, way, remover):
    admin, member = (old, new) if remover == "old" else (new, old)
    with linked(way, admin) as link:
        link.admit(member)
        member.run("remember", "in time", "--team")
        link.sync(member)

        admin.run("remove", member.name, "--yes")
        admin.run("remember", "after the removal", "--team")
        admin.attempt("sync")

        assert "removed" in member.refusal("sync")
        assert member.texts() == ["in time"]
        assert admin.texts() == ["after the removal", "in time"]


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
