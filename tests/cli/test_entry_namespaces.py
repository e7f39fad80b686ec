"""The commands, the MCP server and the page, on a home with a namespace for each user."""

import pytest

from lorelog_cli.web.calls.entries import Find
from tests.builders import texts
from tests.cli.test_mcp import connected


@pytest.fixture
def anns(memory):
    memory.remember("a fact for all", tags="x")
    return memory.remember("a fact of Ann's", namespace="ann", tags="x")


def test_commands_leave_namespaces_alone_unless_asked(a, memory, anns):
    assert a.texts() == [hit["text"] for hit in a.run("recall", "fact")] == ["a fact for all"]
    assert a.texts("--all-namespaces") == ["a fact for all", anns.text]
    assert [a.run("status", *more)["entries"] for more in ([], ["--all-namespaces"])] == [1, 2]
    assert anns.text in a.say("export")

    assert len(a.run("share", "--tag", "x", "--yes")) == 1
    a.run("forget", "--tag", "x", "--yes")

    assert a.run("show", anns.id[:12])["scope"] == "me"
    assert "--all-namespaces" in a.attempt("list").stderr
    a.run("forget", "--tag", "x", "--all-namespaces", "--yes")
    assert texts(memory, all_namespaces=True) == []


def test_meta_filters_a_command(a, memory, anns):
    memory.remember("a paid fact", namespace="bob", metadata={"plan": "paid=yes", "by": "bob"})
    wanted = "--all-namespaces", "--meta", "plan=paid=yes", "--meta", "by=bob"

    assert a.texts(*wanted) == ["a paid fact"]
    assert "KEY=VALUE" in a.refusal("forget", "--meta", "plan", "--yes")
    assert a.run("forget", *wanted, "--yes")["forgotten"] == 1


async def test_no_tool_reaches_into_a_namespace(a, memory, anns):
    async with connected(a) as tools:
        for reply in (await tools.call("list"), await tools.call("recall", query="fact")):
            assert "for all" in reply and "Ann" not in reply
        for tool, more in (("get", {}), ("edit", {"pinned": True}), ("forget", {})):
            assert "Ann" not in await tools.call(tool, fails=True, id=anns.id, **more)

    assert memory.get(anns.id) == anns


@pytest.mark.parametrize("query", ["", "fact"])
def test_the_page_lists_and_finds_no_namespaced_entry(memory, anns, query):
    found = Find(query=query).answer(memory)

    assert [entry["text"] for entry in found["items"]] == ["a fact for all"]
