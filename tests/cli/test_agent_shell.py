import pytest

from tests.builders import sync
from tests.hooks import Agent, start_block


@pytest.mark.parametrize(
    "marker",
    [
        "CLAUDE_CODE_CHILD_SESSION",
        "CODEX_THREAD_ID",
        "CURSOR_AGENT",
        "GEMINI_CLI",
        "COPILOT_AGENT_SESSION_ID",
        "OPENCODE_SESSION_ID",
    ],
)
def test_each_hosts_shell_is_known(a, marker):
    a.variables[marker] = "1"

    assert "their own terminal" in a.refusal("recovery-key")


def test_an_agents_shell_has_only_the_powers_of_the_tools(homes, a):
    memory, teammate = homes.team("a", "b")
    theirs = teammate.remember("theirs", scope="team")
    sync(memory, teammate)
    a.variables["CODEX_THREAD_ID"] = "thread"
    mine = a.run("remember", "mine")

    for refused in (
        ("invite",),
        ("join", "code"),
        ("share", mine["id"]),
        ("approve", "abcd"),
        ("config", "set", "name", "x"),
        ("repo", "allow-share", "host.org/a/b"),
        ("sessions", "turns", "off"),
        ("forget", "--me", "--yes"),
        ("forget", mine["id"], theirs.id),
    ):
        assert "an agent (codex) cannot" in a.refusal(*refused)
    assert a.run("edit", mine["id"], "still mine")["text"] == "still mine"
    request = a.run("forget", theirs.id)["requested"]
    assert a.run("forget", mine["id"])["forgotten"] == 1
    assert a.texts() == ["theirs"]

    del a.variables["CODEX_THREAD_ID"]
    a.variables["CLAUDECODE"] = "1"  # as in an editor's terminal
    assert "codex asks to forget" in a.say("drafts")
    a.run("approve", request[:8])
    assert a.texts() == []


def test_a_person_sees_and_erases_what_was_captured(homes, a):
    memory = homes.open("a")
    memory.remember("a fact")
    block = start_block(memory.home)
    agent = Agent(memory.home)
    agent.hears("why is the build slow?")
    agent.calls("Bash", {"command": "make"}, duration_ms=1500)

    assert a.say("last") == block + "\n"
    assert [session["tool_calls"] for session in a.run("sessions", "list")] == [1]
    assert "Bash make (1,500 ms)" in a.say("sessions", "show", "s1")
    assert [hit["excerpt"] for hit in a.run("recall", "slow build")] == [True]

    a.run("sessions", "forget", "s1")
    assert a.run("sessions", "list") == a.run("recall", "slow build") == []
