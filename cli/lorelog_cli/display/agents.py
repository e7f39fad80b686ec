"""Captured sessions."""

from textwrap import indent
from typing import TYPE_CHECKING

from lorelog_cli.display.text import counted, local_time

if TYPE_CHECKING:
    from lorelog.sessions.records import Session, SessionEvent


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
