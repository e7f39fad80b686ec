"""The workspace's members, tokens and lessons."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from lorelog.base.times import to_datetime
from lorelog_cli.display.text import fields, local_time, short

if TYPE_CHECKING:
    from lorelog.workspace.membership import WorkspaceStatus
    from lorelog.workspace.tokens import Token

UPLOADS = {
    "off": "nothing of your sessions",
    "metadata": "each session's agent, repository, branch, times and token counts, "
    "and each tool call's tool, time, duration and success",
    "full": "the metadata of sessions and tool calls, and each call's summary, such as a "
    "command's first line, from which it suggests lessons",
}


def status(state: WorkspaceStatus) -> str:
    here = "signed in" if state.signed_in else "not signed in; `lorelog login` does that"
    summary = fields(
        [
            ("workspace", state.name),
            ("this computer", "is the workspace" if state.is_here else here),
            ("uploads", not state.is_here and state.upload),
        ]
    )
    members = (
        f"{one.name}{' (admin)' * (one.role == 'admin')}: "
        + (f"signed in on {', '.join(one.signed_in)}" if one.signed_in else "not signed in")
        for one in state.members
    )
    return "\n".join([summary, "", *members]).rstrip()


def token_as_json(token: Token, names: Mapping[bytes, str]) -> dict[str, object]:
    return {
        "id": token.id,
        "name": token.name,
        "issuer": names.get(bytes.fromhex(token.issuer), token.issuer[:8]),
        "personal": token.is_personal,
        "created_at": to_datetime(token.created_us),
    }


def tokens(shown: Iterable[Mapping[str, Any]]) -> str:
    return "\n".join(
        f"{one['id']}  {one['name']} · {'personal, ' * one['personal']}by {one['issuer']} · "
        + local_time(one["created_at"])
        for one in shown
    )


def lessons(entries: Iterable[Mapping[str, Any]]) -> str:
    return "\n".join(f"{short(str(entry['id']))}  {entry['text']}" for entry in entries)
