"""The tools. A docstring here is what the model reads, so each says when to use its tool."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from importlib.metadata import version
from inspect import getdoc
from typing import Annotated, Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import (
    CallToolResult,
    InputRequiredResult,
    ListRootsResult,
    TextContent,
    ToolAnnotations,
)
from pydantic import Field

from lorelog import Changes, Details, Entry, Filters, LorelogError, Memory, NotFoundError, limits
from lorelog.agents.caller import Outcome
from lorelog.agents.wording import quoted
from lorelog.base import git
from lorelog.secrets import mask_secrets
from lorelog_cli import hosts, memwal
from lorelog_cli.display import drafts, retiring
from lorelog_cli.display import entries as display
from lorelog_cli.display.erasure import erasure_notice
from lorelog_cli.display.teams import in_team
from lorelog_cli.display.text import short
from lorelog_cli.mcp_server import client, replies
from lorelog_cli.mcp_server.client import Client, repo_meant
from lorelog_cli.mcp_server.searches import Searches

INSTRUCTIONS = (
    "Lorelog is long-term memory shared by the user's agents and their team. Call recall before "
    "starting a task, and when the user refers to something from before. Call remember for what a "
    "later session would need and could not read from the code: decisions, conventions, pitfalls, "
    "preferences. When a fact has changed, remember the new one with replaces. When one no longer "
    "holds, retire it. Prefer both to forget, which erases for good."
)

READING = ToolAnnotations(read_only_hint=True, open_world_hint=False)
# In MCP a tool is destructive unless it only adds, whether or not its change can be undone.
_ADDING = ToolAnnotations(destructive_hint=False, open_world_hint=False)
_REPLACING = ToolAnnotations(destructive_hint=True, open_world_hint=False)

_HOSTS_OWN_ARGUMENTS = {"wait_for_previous"}  # Gemini CLI adds it to any tool's.


def _called_by(
    context: Context, roots: Annotated[ListRootsResult, Resolve(client.ask_for_roots)]
) -> Client:
    return client.client_in(context, roots)


Who = Annotated[Client, Resolve(_called_by)]
Scope = Literal["team", "me"]
Several = list[str] | str | None
Tags = Several
Limit = Annotated[int, Field(ge=1)]
When = Annotated[str | None, Field(description="Of the last change: a date, or a span ago: 7d.")]
Where = Annotated[
    str | None,
    Field(description='Default: this repository and global entries. Or a name, a path, or "all".'),
]


class Tools:
    def __init__(self, memory: Memory, agent: str | None, searches: Searches) -> None:
        self._memory = memory
        self._agent = agent
        self._searches = searches

    def remember(
        self,
        who: Who,
        text: str,
        scope: Scope,
        replaces: Annotated[Several, Field(description="Ids of facts that it outdates.")] = None,
        tags: Tags = None,
        paths: Annotated[
            Several, Field(description="Its files, unless the text names them.")
        ] = None,
        repo: Annotated[
            str | None, Field(description='Default: this one. "global" if it holds everywhere.')
        ] = None,
        pinned: Annotated[bool, Field(description="Show it at every session's start.")] = False,
        expires_at: Annotated[str | None, Field(description="A date, or a span: 30d.")] = None,
    ) -> str:
        """Save one fact for later sessions, as a sentence that stands alone. Use scope `team` for
        project facts, which teammates see, and `me` for the user's preferences. Never a secret."""
        memory = self._memory_for(who)
        agent, session = self._provenance(who, memory)
        old = [self._entry(memory, id).id for id in _listed(replaces)]
        details = Details(
            scope=scope,
            tags=tags,
            paths=[memory.path_meant(path) for path in _listed(paths)],
            pinned=pinned,
            expires_at=expires_at or None,
            agent=agent,
            session=session,
        )
        if (repo or "").strip() or not old:  # A replacement goes where the old entry was.
            details["repo"] = repo_meant(memory, repo)
        entry = memory.caller.remember(text, replaces=old, **details)
        if not isinstance(entry, Entry):
            return drafts.waiting(entry)
        lines = [display.remembered(entry)]
        lines += [retiring.retired([memory.get(id) for id in old])] if old else []
        lines += [retiring.pin_waits(entry)] if pinned and not entry.pinned else []
        with suppress(NotFoundError):  # Another process has forgotten it already.
            if related := self._searches.related(who.folder, self._name_of(who), entry.id, old):
                lines.append(related)
        return "\n".join(lines)

    def recall(
        self,
        who: Who,
        query: str,
        limit: Limit = 10,
        scope: Scope | None = None,
        tags: Tags = None,
        repo: Where = None,
        since: When = None,
        until: When = None,
    ) -> str:
        """Search memory by meaning and keyword, with a plain question. Use it before starting a
        task, and before asking the user something that they may have said before."""
        filters = _filters(self._memory_for(who), scope, tags, repo)
        filters |= Filters(since=since or None, until=until or None)
        return self._searches.recall(who.folder, self._name_of(who), query, limit, filters)

    def get(self, who: Who, id: str, offset: Annotated[int, Field(ge=0)] = 0) -> str:
        """Show one entry whole."""
        return replies.whole(self._entry(self._memory_for(who), id), offset)

    def list(
        self,
        who: Who,
        limit: Limit = 20,
        scope: Scope | None = None,
        tags: Tags = None,
        repo: Where = None,
        since: When = None,
        until: When = None,
    ) -> str:
        """List the newest entries. To find something, use recall."""
        filters = _filters(memory := self._memory_for(who), scope, tags, repo)
        filters |= Filters(since=since or None, until=until or None)
        entries = memory.list(limit=limit, **filters)
        notice = memory.following and memory.following.notice
        reply = replies.listed(entries, placed=filters["repos"] is None)
        return f"{reply}\nNote: {notice}." if notice else reply

    def edit(
        self,
        who: Who,
        id: str,
        text: Annotated[str | None, Field(description="The whole new text.")] = None,
        tags: Annotated[Tags, Field(description="To add.")] = None,
        untag: Tags = None,
        pinned: bool | None = None,
        expires_at: Annotated[str | None, Field(description='A date, a span, or "never".')] = None,
    ) -> str:
        """Correct a mistake in an entry, or settle a contested one.
        For a teammate's entry this leaves a request for the user to confirm."""
        if (text, pinned) == (None, None) and not (tags or untag or expires_at):
            raise ToolError("give a new text, or something else to change")
        entry = self._entry(
            memory := self._memory_for(who), id
        )  # The agent must be able to see it.
        agent, session = self._provenance(who, memory)
        changes = Changes(tags=tags, untag=untag, pinned=pinned, agent=agent, session=session)
        if expires_at:
            changes["expires_at"] = expires_at
        return _told(memory.caller.edit(id, text, **changes), "Edited", entry)

    def retire(
        self,
        who: Who,
        id: str,
        reason: str | None = None,
        replaced_by: Annotated[str | None, Field(description="The id that holds now.")] = None,
    ) -> str:
        """Take a fact that no longer holds out of recall, whoever wrote it. It can be undone."""
        memory = self._memory_for(who)
        agent, session = self._provenance(who, memory)
        done, request = memory.caller.retire(
            self._entry(memory, id).id,
            reason=reason,
            replaced_by=self._entry(memory, replaced_by).id if replaced_by else None,
            agent=agent,
            session=session,
        )
        return drafts.waiting(request) if request else retiring.retired([*map(memory.get, done)])

    def forget(self, who: Who, id: str) -> str:
        """Erase one entry everywhere, for good. For one that is only outdated, prefer retire.
        For a teammate's entry this leaves a request for the user to confirm."""
        memory = self._memory_for(who)
        agent, session = self._provenance(who, memory)
        entry = self._entry(memory, id)
        outcome = memory.caller.forget(entry.id, agent=agent, session=session)
        reply = _told(outcome, "Forgot", entry)
        if remaining := memwal.may_remain(memory, outcome.done):
            reply += f" {remaining}"
        if memory.erasure_pending:
            reply += f" {erasure_notice(memory.unchecked_files)}"
        return reply

    def status(self, who: Who) -> str:
        """Show what this computer holds, and whether teammates' computers are up to date."""
        return replies.status(self._memory_for(who).status())

    def _name_of(self, who: Client) -> str:
        """A client is an agent even if it gives no name."""
        return self._agent or who.agent or "MCP"

    def _memory_for(self, who: Client) -> Memory:
        return self._memory.as_caller(who.folder, self._name_of(who))

    def _entry(self, memory: Memory, id: str) -> Entry:
        """Namespaces belong to applications, so an entry in one is refused even by its whole id."""
        entry = memory.get(id)
        if entry.namespace is not None:
            raise ToolError("that entry is in an application's namespace, which tools cannot reach")
        return entry

    def _provenance(self, who: Client, memory: Memory) -> tuple[str | None, str | None]:
        agent = self._agent or who.agent
        started_in = hosts.session_of(agent)
        return agent, agent and memory.sessions.current(agent, memory.repos.clone_name, started_in)


def server_of(tools: Tools) -> MCPServer:
    return server_with(
        INSTRUCTIONS,
        (tools.remember, _ADDING),
        (tools.recall, READING),
        (tools.get, READING),
        (tools.list, READING),
        (tools.edit, _REPLACING),
        (tools.retire, _REPLACING),
        (tools.forget, _REPLACING),
        (tools.status, READING),
    )


class _StrictServer(MCPServer):
    """Reports unknown arguments. The SDK drops them, so a misspelt filter would go unnoticed."""

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        tool = next((tool for tool in await self.list_tools() if tool.name == name), None)
        known = tool.input_schema.get("properties") if tool else None
        given = {key for key, value in arguments.items() if value is not None}
        if not (tool and known and (unknown := given.difference(known, _HOSTS_OWN_ARGUMENTS))):
            return await super().call_tool(name, arguments, context)
        shown = quoted(mask_secrets(min(unknown))[: limits.MAX_NAME_CHARS])
        complaint = f"{name} has no argument {shown}; it takes {', '.join(known)}"
        if tool.annotations != READING:
            raise ToolError(complaint)
        # A host may add arguments of its own to every call, which its model cannot leave out.
        result = await super().call_tool(name, arguments, context)
        if isinstance(result, CallToolResult) and isinstance(
            said := result.content[0], TextContent
        ):
            said.text += f"\nIgnored: {complaint}."
        return result


def server_with(instructions: str, *tools: tuple[Callable[..., str], ToolAnnotations]) -> MCPServer:
    server = _StrictServer(
        "lorelog", instructions=instructions, version=version("lorelog"), log_level="WARNING"
    )
    for tool, annotations in tools:
        server.add_tool(
            _explained(tool),
            description=" ".join(str(getdoc(tool)).split()),
            annotations=annotations,
            structured_output=False,
        )
    return server


def _explained(tool: Callable[..., str]) -> Callable[..., str]:
    """Raise our errors as `ToolError`, the only kind whose message the SDK gives the model."""

    @wraps(tool)
    def call(**arguments: Any) -> str:
        try:
            return tool(**arguments)
        except LorelogError as error:
            raise ToolError(str(error)) from None

    return call


def _filters(memory: Memory, scope: str | None, tags: Tags, repo: str | None) -> Filters:
    repos = None if (repo or "").strip().lower() == git.ALL else (repo_meant(memory, repo), None)
    return Filters(scope=scope, tags=tags or None, repos=repos)


def _listed(given: Several) -> list[str]:
    """Some hosts send a list as one string."""
    parts = given.split(",") if isinstance(given, str) else given or []
    return [part.strip() for part in parts if part.strip()]


def _told(outcome: Outcome, verb: str, entry: Entry) -> str:
    done = [f"{verb} {short(outcome.done[0])}{in_team([entry])}."] if outcome.done else []
    asked = [drafts.waiting(outcome.request)] if outcome.request else []
    return " ".join(done + asked) or "It says that already."
