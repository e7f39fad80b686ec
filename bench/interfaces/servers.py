"""The MCP server over standard input, and the web page's calls over HTTP."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from subprocess import Popen
from typing import Any

import httpx2

from bench.interfaces.rig import Rig, expect

MCP, PAGE = "MCP", "Web page"

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "bench", "version": "1"},
}


def run(rig: Rig) -> None:
    _mcp(rig)
    _page(rig)


def asking(server: Popen[str]) -> Callable[[str, dict[str, Any]], Any]:
    """A function that sends an MCP server a request, and returns the result."""
    numbers = count()

    def ask(method: str, params: dict[str, Any]) -> Any:
        assert server.stdin and server.stdout
        message = {"jsonrpc": "2.0", "id": next(numbers), "method": method, "params": params}
        print(json.dumps(message), file=server.stdin, flush=True)
        return json.loads(server.stdout.readline())["result"]

    return ask


def call(ask: Callable[[str, dict[str, Any]], Any], tool: str, **arguments: object) -> str:
    result = ask("tools/call", {"name": tool, "arguments": arguments})
    expect(not result.get("isError"), f"MCP's {tool}")
    return str(result["content"][0]["text"])


def _mcp(rig: Rig) -> None:
    with rig.running("mcp") as server:
        ask = asking(server)

        def tool(name: str, feature: str = "", **arguments: str) -> str:
            return rig.time(MCP, feature or name, partial(call, ask, name, **arguments))

        rig.time(MCP, "start", partial(ask, "initialize", HELLO))
        tool("recall", "first recall", query="errors")
        for question in rig.questions():
            expect(json.dumps(question)[1:30] in tool("recall", query=question), "MCP's recall")
            id = tool("remember", text=next(rig.fresh), scope="team").split()[1]
            expect(id in tool("list"), "MCP's list")
            expect(tool("forget", id=id).startswith("Forgot"), "MCP's forget")


@contextmanager
def signed_in(rig: Rig) -> Iterator[Callable[[str, dict[str, Any]], Any]]:
    """Yields a function that makes one of the page's calls."""
    with rig.running("ui", "--no-open", "--json") as server:
        assert server.stdout
        link = httpx2.URL(json.loads(rig.time(PAGE, "start", server.stdout.readline))["url"])
        with httpx2.Client(
            base_url=link.copy_with(fragment=None), timeout=None, trust_env=False
        ) as http:
            token = http.post("token", content=link.fragment.rpartition("=")[2]).text
            http.headers["Authorization"] = f"Bearer {token}"

            yield lambda name, given: http.post(f"api/{name}", json=given).raise_for_status().json()


def _page(rig: Rig) -> None:
    with signed_in(rig) as post:

        def call(feature: str, name: str, **arguments: str) -> Any:
            return rig.time(PAGE, feature, partial(post, name, arguments))

        call("first search", "entries", query="errors")
        for question in rig.questions():
            found = call("search", "entries", query=question)["items"]
            expect(question in [entry["text"] for entry in found], "the page's search")
            entry = call("add", "remember", text=next(rig.fresh))["result"]
            expect(call("list", "entries")["items"][0] == entry, "the page's list")
            call("refresh the counts", "overview")
            call("forget", "forget", id=entry["id"], seen=entry["seen"])
