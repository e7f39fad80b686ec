import json
import os
import re
import signal
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ErrorData, Implementation, ListRootsResult, Root

from lorelog.memory.internals import replica_of
from lorelog_cli.mcp_server import replies
from tests.builders import sync
from tests.hooks import Agent, start_block
from tests.program import PROGRAM, Computer, eventually
from tests.repositories import needs_git, repository
from tests.tokens import github_token

TOOLS = ["remember", "recall", "get", "list", "edit", "retire", "forget", "status"]


@asynccontextmanager
async def connected(computer, transport="forked stdio", **options):
    if transport == "forked stdio" and sys.platform == "linux":
        # The client must start a process, so it gets one that copies to and from the fork's pipes.
        with computer.start_quickly("mcp", stderr=None) as process:
            pipes = f"/proc/{os.getpid()}/fd"
            copy = f"cat {pipes}/{process.stdout.fileno()} & cat >{pipes}/{process.stdin.fileno()}"
            try:
                relay = StdioServerParameters(command="sh", args=["-c", copy])
                async with Client(relay, **options) as client:
                    yield Tools(client)
            finally:
                process.communicate(timeout=60)
        return
    if transport != "http":
        command, *arguments = PROGRAM
        environment = os.environ | computer.variables
        server = StdioServerParameters(
            command=command, args=[*arguments, "mcp"], env=environment, cwd=computer.cwd
        )
        async with Client(server, **options) as client:
            yield Tools(client)
        return
    arguments = ("mcp", "--http", "127.0.0.1:0", "--json")
    with computer.start_quickly(*arguments, stderr=None) as process:
        try:
            ready = json.loads(process.stdout.readline())
            async with (
                httpx2.AsyncClient(
                    headers={"Authorization": f"Bearer {ready['token']}"}, timeout=60
                ) as http,
                Client(streamable_http_client(ready["url"], http_client=http), **options) as client,
            ):
                yield Tools(client)
        finally:
            process.terminate()


class Tools:
    def __init__(self, client):
        self.client = client

    async def call(self, tool, *, fails=False, **arguments):
        result = await self.client.call_tool(tool, arguments)
        (content,) = result.content
        assert result.is_error == fails, content.text
        return content.text


def id_in(reply):
    return re.search("[0-9a-f]{12}", reply)[0]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_the_official_client_drives_every_tool(homes, a, transport, mode):
    memory, teammate = homes.team("a", "b")
    client_info = Implementation(name="gemini-cli-mcp-client", version="1")

    async with connected(a, transport, mode=mode, client_info=client_info) as tools:
        listed = (await tools.client.list_tools()).tools
        assert [tool.name for tool in listed] == TOOLS
        assert listed[0].input_schema["required"] == ["text", "scope"]
        writing = {t.name: t.annotations for t in listed if not t.annotations.read_only_hint}
        destructive = {name: hints.destructive_hint for name, hints in writing.items()}
        assert destructive == {"remember": False, "edit": True, "retire": True, "forget": True}

        id = id_in(
            await tools.call("remember", text="Größe 東京 deploys", scope="team", tags="db, ci")
        )
        assert (memory.get(id).agent, memory.get(id).tags) == ("gemini", ["db", "ci"])
        found = await tools.call("recall", query="deploy")
        assert f'{id} (team, by "a", just now' in found and '"Größe 東京 deploys"' in found
        await tools.call("edit", id=id, text="We deploy daily", untag='["ci"]')
        assert "We deploy daily" in await tools.call("get", id=id)

        theirs = teammate.remember("A teammate's fact", scope="team")
        sync(memory, teammate)
        assert 'by "b"' in await tools.call("list")
        assert "lorelog approve" in await tools.call("forget", id=theirs.id)
        assert await tools.call("forget", id=id) == f"Forgot {id}."
        assert memory.list() == [theirs]
        assert "b1 (b): 2 behind" in await tools.call("status")

        token = github_token()
        refusal = await tools.call("remember", fails=True, text=token, scope="me")
        assert "GitHub token" in refusal and token not in refusal
        assert "scope" in await tools.call("remember", fails=True, text="x")
        assert "forgotten by a" in await tools.call("get", fails=True, id=id)
        assert 'Ignored: list has no argument "scop"' in await tools.call("list", scop="me")
        assert "no argument" in await tools.call("forget", fails=True, id=id, dry_run=True)
        assert token not in await tools.call("list", **{token: 1})
        await tools.call("list", wait_for_previous=True, cursor=None)


async def test_an_agent_replaces_and_retires_and_is_told_what_a_fact_may_outdate(homes, a):
    memory, teammate = homes.team("a", "b")
    old, pinned = teammate.remember_many(
        [
            {"text": "We ship on Fridays", "scope": "team"},
            {"text": "Lunch is at noon", "scope": "team", "pinned": True},
        ]
    )
    sync(memory, teammate)
    a.variables["LORELOG_EMBEDDER"] = "local"

    async with connected(a) as tools:
        reply = await tools.call("remember", text="Releases go out every Monday", scope="team")
        assert old.id[:12] in reply and "Lunch" not in reply
        await tools.call("retire", id=old.id[:12], replaced_by=(new := id_in(reply)))
        reply = await tools.call("remember", text="We ship daily", scope="team", replaces=new)
        assert f"Retired {new}" in reply
        assert await tools.call("list", until="1d") == "No entry matches."
        assert "We ship daily" in await tools.call("recall", query="ship", since="1h")
        assert "disputed" in await tools.call("retire", id=pinned.id, reason="It is at one")
        assert 'because "It is at one"' in await tools.call("list")
        assert f"is replaced by {new}" in await tools.call("get", id=old.id)
    sync(memory, teammate)

    assert [hit.entry.text for hit in teammate.recall("Fridays")] == ["We ship daily"]


def test_an_agent_is_told_when_someone_besides_the_author_has_edited_an_entry(homes):
    a, b = homes.team("a", "b")
    ours, own = (a.remember(text, scope="team") for text in ("Deploy on Mondays", "Use port 1"))
    a.edit(own.id, "Use port 2")
    sync(a, b)
    b.edit(ours.id, "Deploy on Fridays")
    sync(a, b)

    listed, block = replies.listed(a.list()), start_block(a.home)

    for shown in (listed, block):
        assert 'by "a", just now, edited by "b", written by a person): "Deploy on Fridays"' in shown
        assert 'by "a", just now, written by a person): "Use port 2"' in shown
    assert a.last_briefing().block == block


async def test_a_running_server_finds_others_writes_by_meaning_and_names_a_similar_entry(homes, a):
    memory = homes.open("a")
    a.variables["LORELOG_EMBEDDER"] = "local"
    stale = memory.remember("We ship on Fridays")

    async with connected(a) as tools:
        assert "Fridays" in await tools.call("recall", query="when is the release?")
        memory.forget(stale.id)
        owner = memory.remember("The search team owns the Bedrock adapter")
        weak = await tools.call("recall", query="who owns the Groq adapter?")
        assert "weak match" in weak and "Every match is weak" in weak
        assert "weak" not in await tools.call("recall", query="who owns the Bedrock adapter?")
        memory.forget(owner.id)
        memory.remember("We deploy on Tuesdays")
        Agent(memory.home).says("The release is delayed")

        found = await tools.call("recall", query="when is the release?")
        assert "Tuesdays" in found and "Fridays" not in found and "excerpt (from a reply" in found
        reply = await tools.call("remember", text="We deploy on Wednesdays", scope="team")
        assert "similar entry" in reply and "Tuesdays" in reply


async def test_with_no_model_it_answers_by_keyword_and_downloads_nothing(homes, a, tmp_path):
    homes.open("a").remember_many({"text": f"fact {n} " + "word " * 400} for n in range(300))
    a.variables |= {"LORELOG_EMBEDDER": "local", "HF_HUB_CACHE": str(tmp_path / "no-models")}

    async with connected(a) as tools:
        found = await tools.call("recall", query="fact", limit=200)

    assert "keyword only" in found and "did not fit" in found and len(found) < 16_000
    assert not (tmp_path / "no-models").exists()


@needs_git
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_repository_comes_from_the_clients_roots_or_an_argument(homes, a, tmp_path, mode):
    memory = homes.open("a")
    project = repository(tmp_path / "my project", origin="git@host.org:acme/api")
    Agent(memory.home, "s7", cwd=project).hears("hello")

    async def roots(context):
        return ListRootsResult(roots=[Root(uri=project.as_uri())])

    client_info = Implementation(name="claude-code", version="1")
    async with connected(a, mode=mode, list_roots_callback=roots, client_info=client_info) as tools:
        for repo in (None, "global", "git@host.org:acme/web"):
            await tools.call("remember", text="fact", scope="me", repo=repo)
        assert (await tools.call("list")).count("\n- ") == 2
        for here in (".", "api", " "):
            assert (await tools.call("list", repo=here)).count("\n- ") == 2
        replica_of(memory).settings.set("never_share", ["host.org/acme/api"])
        refusal = await tools.call("remember", fails=True, text="x", scope="team", repo="global")
        assert "never-share" in refusal
        assert (await tools.call("list", repo="all")).count("\n- ") == 3
        assert 'in "host.org/acme/web"' in await tools.call("recall", query="fact", repo="all")
        assert "acme" not in await tools.call("recall", query="fact")
        shared = memory.remember("for everyone", scope="team")
        assert "never-share" in await tools.call("edit", fails=True, id=shared.id, text="x")
        memory.forget(shared.id)

    assert [(e.repo, e.session) for e in memory.list()] == [
        ("host.org/acme/web", "s7"),
        (None, "s7"),
        ("host.org/acme/api", "s7"),
    ]


async def test_a_client_that_cannot_list_its_roots_is_served_from_the_servers_folder(a, tmp_path):
    a.cwd = tmp_path / "worktree"
    a.cwd.mkdir()

    async def roots(context):
        return ErrorData(code=-32601, message="not here")

    async with connected(a, mode="legacy", list_roots_callback=roots) as tools:
        assert await tools.call("list") == "No entry matches."
        a.cwd.rmdir()
        assert "is gone" in await tools.call("list", fails=True)


def test_http_needs_the_token_the_right_host_and_loopback(a):
    assert "loopback" in a.refusal("mcp", "--http", "192.0.2.1:0")
    with a.start("mcp", "--http", "127.0.0.1:0", "--json") as process:
        try:
            ready = json.loads(process.stdout.readline())
            right = {"Authorization": f"Bearer {ready['token']}"}
            codes = [
                httpx2.post(ready["url"], json={}, headers=headers, timeout=60).status_code
                for headers in (
                    {},
                    {"Authorization": "Bearer wrong"},
                    right | {"Host": "rebound.example"},
                    right | {"Origin": "https://page.example"},
                )
            ]
        finally:
            process.terminate()

    assert codes == [401, 401, 421, 403]


def test_half_a_character_gets_an_answer_and_the_server_lives(a):
    def request(id, method, **params):
        server.stdin.write(
            json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}) + "\n"
        )
        server.stdin.flush()
        answer = json.loads(server.stdout.readline())
        assert answer["id"] == id
        return answer

    a.variables |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    with a.start("mcp", stdin=subprocess.PIPE) as server:
        client = {"name": "test", "version": "1"}
        request(1, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        server.stdin.write('{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
        bad = request(
            2, "tools/call", name="remember", arguments={"text": "x \ud83d", "scope": "me"}
        )
        good = request(3, "tools/call", name="remember", arguments={"text": "東京", "scope": "me"})
        server.stdin.close()

    assert "error" in bad or bad["result"]["isError"]
    assert (good["result"]["isError"], a.texts(), server.returncode) == (False, ["東京"], 0)


def test_the_server_exits_when_its_parent_is_killed_though_its_input_stays_open(a):
    host = "import subprocess, sys; subprocess.run(sys.argv[1:])"
    with Computer(a.cwd, "a1", prefix=(sys.executable, "-c", host)).start(
        "mcp", stdin=subprocess.PIPE
    ) as parent:
        eventually(Path(a.home, "state.db").exists)

        parent.send_signal(signal.SIGKILL)

        assert parent.stdout.read() == ""  # The server held the other end, and is gone.
