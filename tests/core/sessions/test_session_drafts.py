"""Forgetting a session takes the drafts that were made in it, and no other's."""

import pytest

from lorelog.memory.internals import replica_of
from tests.builders import files_holding
from tests.hooks import Agent

CALLS = {
    "remember": lambda memory, id, **by: memory.delegate.remember("A wombat", **by),
    "edit": lambda memory, id, **by: memory.delegate.edit(id, "A wombat", **by),
    "forget": lambda memory, id, agent, session: memory.delegate.forget(id, agent=agent),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("tie", ["its id", "the hook for the call", "being the only one open"])
def test_an_agents_draft_goes_with_its_session(memory, call, tie):
    entry = memory.remember("An entry")
    replica_of(memory).settings.set("agent_drafts", "on")
    other, agent = Agent(memory.home, "other"), Agent(memory.home, "s1")
    other.hears("hello")
    kept = memory.delegate.remember("A quokka", agent="claude-code", session="other")
    if tie != "the hook for the call":
        other.send("SessionEnd")
    agent.hears("go on")
    CALLS[call](memory, entry.id, agent="claude-code", session="s1" if tie == "its id" else None)
    if tie == "the hook for the call":
        agent.calls(f"mcp__lorelog__{call}", {})
    assert len(memory.drafts.pending()) == 2

    memory.sessions.forget("s1")

    assert (memory.drafts.pending(), files_holding(memory.home, "wombat")) == ([kept], [])


def test_a_plugins_draft_goes_with_the_session_that_it_names(memory):
    Agent(memory.home).hears("hello")
    memory.propose("A wombat", session="s1")
    kept = memory.propose("A quokka")

    memory.sessions.forget("s1")

    assert memory.drafts.pending() == [kept]
