"""Commands in a shell whose folder has been deleted, as happens to a git worktree."""

import pytest


@pytest.fixture
def stranded(a):
    a.prefix = ("sh", "-c", 'mkdir gone && cd gone && rmdir ../gone && exec "$@"', "sh")
    return a


def test_what_needs_no_repository_works(stranded):
    kept, gone = (stranded.run("remember", text, "--global")["id"] for text in ("One", "Two"))

    stranded.say("edit", kept, "Three")
    stranded.say("forget", gone)

    assert stranded.texts("--all-repos") == ["Three"]


def test_a_team_write_is_refused_while_the_folder_may_have_been_never_share(stranded, memory):
    id = stranded.run("remember", "One", "--global", "--team")["id"]
    memory.repos.mark("never_share", "github.com/acme/shop")

    assert "has been deleted" in stranded.refusal("edit", id, "Two")
    assert "has been deleted" in stranded.refusal("list")
