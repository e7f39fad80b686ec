"""Captured sessions."""

from collections.abc import Sequence
from itertools import groupby
from textwrap import indent
from typing import TYPE_CHECKING

from lorelog.agents.wording import ID_CHARS, quoted
from lorelog_cli.display.text import counted, local_time, plain

if TYPE_CHECKING:
    from lorelog.sessions.records import Delivery, Session, SessionEvent

_SHOWN_CHARS = 200
REASONS = {
    "start": "given in the memory block",
    "prompt": "given for the prompt",
    "task": "given for its task",
    "file": "given for the file",
    "failure": "given for the failed command",
    "correction": "reminded to save a correction",
    "fix": "reminded to save the fix for a failed command",
}


def session(one: Session) -> str:
    facts = [one.agent, local_time(one.started_at), *filter(None, (one.repo, one.branch))]
    facts += (counted(one.prompts, "prompt"), counted(one.tool_calls, "tool call"))
    if tokens := one.tokens:
        facts.append(
            f"tokens: {tokens.input:,} in, {tokens.cached:,} cached, {tokens.output:,} out"
        )
    return f"{one.id}  {' · '.join(facts)}"


def timeline(events: Sequence[SessionEvent], given: Sequence[Delivery]) -> list[str]:
    timed = [(one.at, _event(one)) for one in events]
    timed += ((together[0].at, _given(together)) for together in given_together(given))
    return [
        f"{at.astimezone():%H:%M:%S}  {indent(text, ' ' * 10).lstrip()}"
        for at, text in sorted(timed, key=lambda one: one[0])
    ]


def given_together(given: Sequence[Delivery]) -> list[list[Delivery]]:
    """Those of one moment and for one reason."""
    return [list(some) for _, some in groupby(given, lambda one: (one.at, one.cue, one.file))]


def _given(together: list[Delivery]) -> str:
    first = together[0]
    words = [first.subagent and f"subagent {first.subagent}", REASONS[first.cue], first.file]
    lines = [" ".join(filter(None, words))]
    for one in together:
        if one.id and one.text:
            shown = one.text[:_SHOWN_CHARS] + "…" * (len(one.text) > _SHOWN_CHARS)
            since = " (changed since)" * one.has_changed
            lines.append(f"  {one.id[:ID_CHARS]} {quoted(shown)}{since}")
        elif one.id:
            document = plain(one.id.rpartition(":")[0], one_line=True)
            lines.append(f"  a section of {document}" if document else f"  {one.id[:ID_CHARS]}")
    return "\n".join(lines)


def _event(one: SessionEvent) -> str:
    words = [one.tool or one.kind + ":" * bool(one.text), one.summary, one.text]
    if one.duration_ms is not None:
        words.append(f"({one.duration_ms:,} ms)")
    if one.success is False:
        words.append("FAILED")
    return " ".join(filter(None, words))
