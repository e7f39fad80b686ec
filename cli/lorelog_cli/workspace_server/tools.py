"""The workspace's MCP tools, which only read. A docstring here is what the model reads."""

from typing import Annotated, cast

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from pydantic import Field
from starlette.requests import Request

from lorelog.base import git
from lorelog.workspace.host import WorkspaceHost
from lorelog.workspace.reading import Search, WorkspaceReader
from lorelog_cli.mcp_server import replies
from lorelog_cli.mcp_server.tools import READING, Limit, Tags, server_with
from lorelog_cli.workspace_server.auth import token_of

INSTRUCTIONS = (
    "Lorelog is this team's long-term memory: decisions, owners, settings, dates and conventions. "
    "Call recall before answering about the team's work."
)
_MAX_RESULTS = 200  # more than a reply has room for

Repo = Annotated[
    str | None, Field(description="Only this repository's and global entries. Default: all.")
]
Room = Annotated[
    str | None,
    Field(description="In a direct message, its room's name: that person's own part is read too."),
]


class WorkspaceTools:
    def __init__(self, workspace_host: WorkspaceHost, search: Search | None) -> None:
        self._workspace_host = workspace_host
        self._search = search

    def recall(
        self,
        context: Context,
        query: str,
        limit: Limit = 10,
        tags: Tags = None,
        repo: Repo = None,
        room: Room = None,
    ) -> str:
        """Search the team's memory by meaning and keyword, with a plain question."""
        reading, limit = self._reading(context, room), min(limit, _MAX_RESULTS)
        hits = reading.recall(query, limit, tags=tags, repo=repo, search=self._search)
        return replies.found(hits, placed=git.names_none(repo or git.ALL))

    def get(
        self, context: Context, id: str, offset: Annotated[int, Field(ge=0)] = 0, room: Room = None
    ) -> str:
        """Show one entry whole, with who said it and where."""
        return replies.whole(self._reading(context, room).get(id), offset)

    def list(
        self,
        context: Context,
        limit: Limit = 20,
        tags: Tags = None,
        repo: Repo = None,
        room: Room = None,
    ) -> str:
        """List the newest entries. To find something, use recall."""
        reading = self._reading(context, room)
        entries = reading.newest(min(limit, _MAX_RESULTS), tags=tags, repo=repo)
        return replies.listed(entries, placed=git.names_none(repo or git.ALL))

    def _reading(self, context: Context, room: str | None) -> WorkspaceReader:
        return WorkspaceReader(
            self._workspace_host, token_of(cast(Request, context.request_context.request)), room
        )


def server_of(tools: WorkspaceTools) -> MCPServer:
    return server_with(
        INSTRUCTIONS, (tools.recall, READING), (tools.get, READING), (tools.list, READING)
    )
