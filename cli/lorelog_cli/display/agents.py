"""Captured sessions, and agents' requests."""

from textwrap import indent
from typing import TYPE_CHECKING

from lorelog_cli.display.text import clipped, counted, local_time, short

if TYPE_CHECKING:
    from lorelog.agents.drafts import Draft
    from lorelog.sessions.records import Session, SessionEvent

_SHOWN_CHARS = 2000


def session(one: "Session") -> str:
    facts = [one.agent, local_time(one.started_at), *filter(None, (one.repo, one.branch))]
    facts += (counted(one.prompts, "prompt"), counted(one.tool_calls, "tool call"))
    if tokens := one.tokens:
        facts.append(
            f"tokens: {tokens.input:,} in, {tokens.cached:,} cached, {tokens.output:,} out"
        )
    return f"{one.id}  {' · '.join(facts)}"


def event(one: "SessionEvent") -> str:
    words = [one.tool or one.kind + ":" * bool(one.text), one.summary, one.text]
    if one.duration_ms is not None:
        words.append(f"({one.duration_ms:,} ms)")
    if one.success is False:
        words.append("FAILED")
    text = indent(" ".join(filter(None, words)), " " * 10).lstrip()
    return f"{one.at.astimezone():%H:%M:%S}  {text}"


def draft(one: "Draft") -> str:
    entry = one.entry
    lines = [f"now: {clipped(entry.text, _SHOWN_CHARS)}"]
    lines += [f"new: {clipped(one.text, _SHOWN_CHARS)}"] if one.text else []
    lines += (
        f"{name}: {value}"
        for name, value in one.changes.items()
        if name not in ("agent", "session")
        and (value not in (None, [], {}) or name == "expires_at")
    )
    lines += ["The entry has changed since."] * one.is_stale
    title = f"{one.agent or 'an agent'} asks to {one.kind} {short(entry.id)} by {entry.author}"
    return "\n".join((f"{short(one.id)}  {title}", indent("\n".join(lines), "    ")))


def draft_as_json(one: "Draft") -> dict[str, object]:
    return {**vars(one), "entry": one.entry.to_json()}
