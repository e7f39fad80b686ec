"""What this version writes about edits and links has the same effect on the released one."""

import pytest

from lorelog import Memory
from tests.builders import files_holding
from tests.mixed_versions.teams import Versioned, linked


@pytest.fixture
def pair(tmp_path, release):
    return Versioned(tmp_path, "old", release), Versioned(tmp_path, "new")


def test_a_tag_leaves_an_entry_contested_on_both(pair):
    old, new = pair
    with linked("direct", old) as link:
        link.admit(new)
        id = old.run("remember", "port 1", "--team")["id"]
        link.sync(new)
        new.run("edit", id, "port 2"), old.run("edit", id, "port 3")
        link.sync(new)
        new.run("edit", id, "--tag", "ops")
        link.sync(new)

    ours, theirs = new.run("show", id), old.run("show", id)
    assert (ours["contested"], ours["tags"]) == (True, ["ops"])
    assert all(ours[field] == value for field, value in theirs.items())


def test_the_released_version_shows_a_keys_value_and_its_edit_keeps_the_key(pair):
    old, new = pair
    with linked("direct", old) as link:
        link.admit(new)
        with Memory.open(new.home) as memory:
            for text in ("port 1", "port 2"):
                id = memory.remember(text, key="port", scope="team").id
        link.sync(new)
        assert list(old.entries()) == ["port 2"]
        old.run("edit", id, "port 3")
        link.sync(new)

    assert [(text, entry["key"]) for text, entry in new.entries().items()] == [("port 3", "port")]


def test_the_released_version_does_not_follow_a_forget_between_rows_that_show_apart(pair):
    old, new = pair
    id = old.run("remember", "port 1")["id"]
    with linked("direct", old) as link:
        link.admit(new, "--device")
        old.run("share", id), new.run("edit", id, "port 2")
        link.sync(new)
        new.run("forget", id)
        link.sync(new)

    assert old.texts() == new.texts() == ["port 1"]


def test_a_rejected_edit_goes_from_a_tag_that_the_released_version_added(pair, tmp_path):
    (old, new), removed = pair, Versioned(tmp_path, "x1")
    id = new.run("remember", "port 1", "--team")["id"]
    with linked("direct", new) as link:
        link.admit(removed), link.admit(old)
    new.run("remove", "x1", "--yes")
    removed.run("edit", id, "port wombat")
    with linked("direct", old) as link:
        link.sync(removed)
        old.run("edit", id, "--tag", "ops")
        link.sync(new)
        new.run("review", "reject", "--all", "--yes")
        link.sync(new)

    for computer in pair:
        entry = computer.run("show", id)
        assert (entry["text"], entry["tags"]) == ("port 1", ["ops"])
        assert files_holding(computer.home, "wombat") == []
