"""What the commands erase on this computer, and what they say when they cannot."""

import gzip
from pathlib import Path

import anyio
from mcp.types import Implementation

from tests.builders import files_holding
from tests.cli.test_mcp import connected
from tests.hooks import Agent


def test_forget_names_a_file_that_it_could_not_search(a):
    first, second = (a.run("remember", text)["id"] for text in ("I live in Leeds", "I like tea"))
    path = Path(a.run("file")["path"])
    packed = path.with_name("memory.txt.gz")
    packed.write_bytes(gzip.compress(path.read_bytes()))

    assert f"may still be in {packed}" in a.attempt("forget", first).stderr
    report = a.run("forget", second)
    assert (report["erasure_pending"], report["unchecked_files"]) == (True, [str(packed)])
    assert str(packed) in a.say("status")

    packed.unlink()
    assert not a.run("status")["erasure_pending"]


def test_the_summary_of_an_import_warns_of_rows_that_may_have_been_forgotten(a):
    (a.cwd / "facts.txt").write_text("I like tea\nI live in Leeds\n")
    assert "forgotten" not in a.say("import", "facts.txt")
    a.say("forget", a.run("list")[0]["id"])

    assert "Skipped 1 forgotten since" in a.say("import", "facts.txt")
    (a.cwd / "facts.txt").rename(a.cwd / "moved.txt")
    assert "1 had no id and may bring back what was forgotten" in a.say("import", "moved.txt")


def test_forgetting_a_session_takes_the_draft_made_in_its_shell(a):
    a.say("config", "set", "agent_drafts", "on")
    Agent(a.home, "s1").hears("go on")
    a.say("remember", "The mascot is a wombat", "--agent", "claude-code", "--session", "s1")
    assert len(a.run("drafts")) == 1

    a.say("sessions", "forget", "s1")

    assert (a.run("drafts"), files_holding(a.home, "wombat")) == ([], [])


def test_forgetting_a_session_takes_its_requests_to_forget_though_another_is_open(a):
    first, second = (a.run("remember", text)["id"] for text in ("I live in Leeds", "I like tea"))
    a.say("config", "set", "agent_drafts", "on")
    Agent(a.home, "s1").hears("go on")
    Agent(a.home, "s2").hears("go on")
    persons = a.variables
    a.variables = persons | {"CLAUDE_CODE_CHILD_SESSION": "1", "CLAUDE_CODE_SESSION_ID": "s1"}

    async def ask():
        async with connected(a, client_info=Implementation(name="claude", version="1")) as tools:
            await tools.call("forget", id=second)

    a.say("forget", first)
    anyio.run(ask)
    a.variables = persons
    assert len(a.run("drafts")) == 2

    a.say("sessions", "forget", "s1")

    assert a.run("drafts") == []
