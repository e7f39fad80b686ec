"""A workspace for tests to tell their stories with. An office's calls go without a socket."""

import asyncio
import copy
import json
import ssl
from contextlib import closing, contextmanager
from itertools import count

import httpx2
import msgspec
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from lorelog.memory.internals import replica_of
from lorelog.workspace import suggestions
from lorelog.workspace.extraction_worker import ExtractionWorker
from lorelog.workspace.host import WorkspaceHost
from lorelog.workspace.membership import WorkspaceMembership
from lorelog.workspace.requests import IssueToken, SetRole, Suggestion, Visit
from lorelog.workspace.rooms import Turn
from lorelog.workspace.tokens import Token
from lorelog_replication.workspace import calls
from tests.builders import Homes, join, sync_all
from tests.conftest import seal
from tests.hooks import Agent
from tests.program import eventually


class Office:
    """The first name founds the network, and brings in the workspace w. Nobody is signed in."""

    def __init__(self, homes, *names, **options):
        people = homes.team(*names)
        memory = homes.open("w", **options)
        join(memory, people[0], workspace=True)
        self._open(people, memory, count(1))
        self.sync()

    def _open(self, people, memory, numbers):
        self.people, self.memory, self._numbers = people, memory, numbers
        self.workspace_host = WorkspaceHost(memory)
        self.extraction_worker = ExtractionWorker(self.workspace_host)

    def copy_into(self, homes):
        """The same office in other homes, which is much quicker than founding one."""
        *people, memory = (homes.copy(one, one.home.name) for one in (*self.people, self.memory))
        office = copy.copy(self)
        office._open(people, memory, count(next(self._numbers)))
        return office

    def sync(self):
        for _ in range(2):  # A change in who is signed in ends a session.
            sync_all(self.memory, *self.people)

    def signed(self, memory, request):
        with replica_of(memory).db.read():
            key = replica_of(memory).membership.key
        return calls.sign(key, person_of(self.memory), next(self._numbers), request)

    def ask(self, memory, request, reply=object):
        answer = calls.answer(self.workspace_host, self.signed(memory, request))
        return msgspec.json.decode(answer.reply, type=reply)

    def add_member(self, *memories, upload=None):
        """Add their people, and sign these computers in."""
        for memory in memories:
            if self.workspace_host.role_of(person_of(memory)) is None:
                self.ask(self.people[0], SetRole(person_of(memory), "member"))
        self.sync()
        for memory in memories:
            WorkspaceMembership(memory).sign_in()
            if upload:
                WorkspaceMembership(memory).uploads.set_mode(upload)
        self.sync()

    def visit(self, memory):
        """Returns what was uploaded."""
        uploads = WorkspaceMembership(memory).uploads
        visit = Visit(tuple(uploads.due()), suggestions.verdicts(memory))
        waiting = self.ask(memory, visit, list[Suggestion])
        uploads.note_sent(visit.uploads)
        suggestions.follow(memory, waiting, visit.verdicts)
        return visit.uploads

    def token(self, memory, *, personal=False):
        """With its secret."""
        return self.ask(memory, IssueToken("bot", personal), tuple[Token, str])

    def post(self, token, room, *turns, **options):
        return self.workspace_host.rooms.post(
            token, room, [Turn(**one) for one in turns], **options
        )

    def hear(self, token, room, *turns, **options):
        self.post(token, room, *turns, **options)
        while self.extraction_worker.extract_here():
            pass

    def close(self):
        self.workspace_host.close()


def office_to_copy(folder, *names, signed_in=False):
    """A closed office, for a fixture that outlives a test."""
    with pytest.MonkeyPatch.context() as patch:
        seal(patch, folder)
        with closing(Homes(folder)) as homes, closing(Office(homes, *names)) as office:
            if signed_in:
                office.add_member(*office.people)
    return office


def person_of(memory):
    return replica_of(memory).read_access().identity.person


def session_with_a_lesson(home, session, program="pytest", *, cwd=None, ends=True):
    """In which a command fails, and works through a launcher."""
    agent = Agent(home, session, cwd=cwd)
    agent.hears("a private prompt")
    failing = {"tool_name": "Bash", "tool_input": {"command": f"{program} tests"}}
    agent.send("PostToolUseFailure", **failing, error="private output", duration_ms=7)
    agent.calls("Bash", {"command": f"uv run {program} tests"})
    agent.says("a private reply")
    if ends:
        agent.send("SessionEnd")


def turn(id, text, **more):
    return {"id": id, "speaker": "b", "role": "user", "text": text, **more}


class Bot:
    """A hosted agent, which has a token and knows the workspace's URL."""

    def __init__(self, url, token, **options):
        self.url = url
        self._options = {"headers": {"Authorization": f"Bearer {token}"}, "timeout": 60}
        # Without a context, each request would load all of the system's certificates.
        self._options |= {"verify": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), **options}

    def get(self, path):
        return httpx2.get(self.url + path, **self._options)

    def post(self, room, *turns, **more):
        body = {"turns": turns, **more}
        return httpx2.post(f"{self.url}/rooms/{room}/turns", json=body, **self._options)

    def tells(self, room, *turns, **more):
        """Returns once they are extracted."""
        assert (answer := self.post(room, *turns, **more)).status_code == 202, answer.text
        eventually(lambda: "lorelog_waiting_turns 0.0" in self.get("/metrics").text)

    def call(self, tool, *, fails=False, **arguments):
        """Through the official MCP client."""

        async def call():
            async with (
                httpx2.AsyncClient(**self._options) as http,
                Client(streamable_http_client(f"{self.url}/mcp", http_client=http)) as client,
            ):
                return await client.call_tool(tool, arguments)

        result = asyncio.run(call())
        assert result.is_error == fails, result.content
        return result.content[0].text


@contextmanager
def hosting(computer, *arguments, **options):
    """Yields what a running `lorelog workspace serve` says of itself."""
    command = ("workspace", "serve", "--json", "--http", "127.0.0.1:0", *arguments)
    with computer.start_quickly(*command, **{"stderr": None} | options) as process:
        try:
            yield json.loads(process.stdout.readline())
        finally:
            process.terminate()
    assert process.returncode == 0
