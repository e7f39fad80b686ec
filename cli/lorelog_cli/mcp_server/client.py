"""Which agent is calling a tool, and from which folder."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from mcp import MCPError
from mcp.server.mcpserver import Context, ListRoots
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ListRootsRequest, ListRootsResult
from pydantic import ValidationError

from lorelog import Memory, limits
from lorelog.base import git

_ROOTS_SECONDS = 5.0
_CLIENTS = {"claude": "claude-code", "codex": "codex", "cursor": "cursor", "gemini": "gemini"}


@dataclass(frozen=True)
class Client:
    agent: str | None
    folder: str


def repo_meant(memory: Memory, named: str | None) -> str | None:
    """The repository that a `repo` argument stands for."""
    if not (named := (named or "").strip()):
        return memory.repos.here()
    return None if git.names_none(named) else memory.repos.meant(named)


async def ask_for_roots(context: Context) -> ListRoots | ListRootsResult:
    capabilities, session = context.client_capabilities, context.session
    if capabilities and capabilities.roots:
        if not session.can_send_request:
            return ListRoots()  # Newer clients are asked in the tool's result.
        with suppress(MCPError, ValidationError), anyio.move_on_after(_ROOTS_SECONDS):
            roots: ListRootsResult = await session.send_request(ListRootsRequest(), ListRootsResult)
            return roots
    return ListRootsResult(roots=[])


def client_in(context: Context, roots: ListRootsResult) -> Client:
    """An editor may start the server in the home folder, so the client's roots come first."""
    folders = [url2pathname(urlsplit(str(root.uri)).path) for root in roots.roots]
    folders = folders or [_own_folder()]
    client = context.session.client_params
    agent = _agent_called(client.client_info.name) if client else None
    return Client(agent, next(filter(git.top_of, folders), folders[0]))


def _own_folder() -> str:
    try:
        return os.environ.get("CLAUDE_PROJECT_DIR") or str(Path.cwd())
    except FileNotFoundError:
        raise ToolError("the folder that this server started in is gone; restart it") from None


def _agent_called(client: str) -> str | None:
    known = (agent for word, agent in _CLIENTS.items() if word in client.lower())
    return next(known, " ".join(client.split())[: limits.MAX_NAME_CHARS]) or None
