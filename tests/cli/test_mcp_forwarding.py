"""MCP servers have the service search for them, and search by themselves when it cannot."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest

from lorelog import InvalidInputError, Memory
from lorelog_cli.mcp_server import searches
from lorelog_cli.mcp_server.client import Client
from lorelog_cli.mcp_server.tools import Tools
from lorelog_cli.service.forwarding import sending
from tests.program import Computer
from tests.repositories import needs_git, repository


@pytest.fixture
def a(tmp_path_factory):
    return Computer(tmp_path_factory.mktemp("e"), "a1")  # A socket's path must be short.


@pytest.fixture
def here(monkeypatch):
    """The searches that this process makes by itself, and the times that it unloads."""
    steps, search = [], searches._search
    monkeypatch.setattr(searches, "_search", lambda *all: (steps.append(all[3]), search(*all))[1])
    monkeypatch.setattr(Memory, "unload_model", lambda *_, **__: steps.append("unload"))
    return steps


@pytest.fixture
def window(a, monkeypatch):
    """Makes the tools of an MCP server on that computer, which offers its searches so."""
    for name, value in a.variables.items():
        monkeypatch.setenv(name, value)
    offers = [partial(sending.offer_search, str(a.home))]
    with (
        Memory.open() as memory,
        closing(searches.Searches(memory, lambda *given: offers[-1](*given))) as own,
    ):
        yield Tools(memory, None, own), offers


@needs_git
def test_a_server_searches_by_itself_only_when_the_service_might_answer_otherwise(
    a, window, here, monkeypatch
):
    ours = repository(a.cwd / "ours", origin="https://host.example/o/ours")
    theirs = repository(a.cwd / "theirs", origin="https://host.example/o/theirs")
    a.run("team", "create", "client", cwd=theirs)
    a.run("team", "use", "client", cwd=theirs)
    (tools, _), whos = window, [Client("codex", str(ours)), Client("gemini", str(theirs))]
    for who in whos:
        tools.remember(who, f"a wombat for {who.agent}", "team")

    def recalled():
        return [tools.recall(who, "wombat", repo="all") for who in whos]

    alone = recalled()
    assert [reply.count("wombat") for reply in alone] == [1, 1]
    here.clear()
    with a.serving():
        assert recalled() == alone
        assert "wombat for codex" in tools.remember(whos[0], "a second wombat", "team")
        assert here == ["unload"]

        with pytest.raises(InvalidInputError, match="blank"):
            tools.recall(whos[0], " ")
        for change in (
            lambda patch: patch.setattr(sending, "PROGRAM", f"{sending.__file__} 0"),
            lambda patch: patch.setenv("LORELOG_AGENT_DRAFTS", "on"),
            lambda patch: patch.setattr(searches, "_place", lambda _: "another repository"),
        ):
            here.clear()
            with monkeypatch.context() as patch:
                change(patch)
                assert tools.recall(whos[1], "wombat", repo="all") == alone[1]
            assert here == ["recall"]


@needs_git
def test_a_service_that_is_killed_during_a_remember_neither_loses_nor_repeats_it(a, window, here):
    project = repository(a.cwd / "project", origin="https://host.example/o/r")
    (tools, offers), who, config = window, Client("codex", str(project)), project / ".git/config"

    def offer_and_kill(*given):
        """The service stops to read git's settings from a pipe."""
        usual = config.rename(a.cwd / "config")
        os.mkfifo(config)
        with ThreadPoolExecutor() as pool:
            reply = pool.submit(offers[0], *given)
            with config.open("w"):
                usual.replace(config)
                service.kill()
                return reply.result()

    a.say("remember", "the first wombat")
    with a.start_quickly("serve", "--json") as service:
        try:
            service.stdout.readline()
            offers.append(offer_and_kill)
            reply = tools.remember(who, "the second wombat", "me")
        finally:
            service.kill()

    assert "the first wombat" in reply and here == ["related"]
    assert [one["text"] for one in a.run("activity", "--all-repos")] == [
        "the second wombat",
        "the first wombat",
    ]
