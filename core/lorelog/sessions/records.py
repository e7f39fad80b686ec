"""Sessions and their events, as the spool has them and as callers see them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import msgspec

from lorelog.entries.content import Label, Moment

EventKind = Literal["start", "prompt", "tool", "reply", "end"]

DUPLICATE_HOOK_US = 5 * 10**6  # Two hooks for one event run within this of each other.


class Spooled(msgspec.Struct, frozen=True):
    agent: Label
    session: Label
    kind: Literal[EventKind, "given"]
    at_us: Moment
    key: str | None = None  # the host's id for the turn or the tool call
    cwd: str | None = None
    other_folders: tuple[str, ...] = ()  # as of an editor with several projects open
    repo: str | None = None
    branch: str | None = None
    transcript: str | None = None
    text: str | None = None
    tool: str | None = None
    summary: str | None = None
    duration_ms: int | None = None
    success: bool | None = None
    briefing: list[tuple[str, int]] | None = None  # each fact's id, and when it was last changed
    left_out: int = 0
    waiting: tuple[int, int] = (0, 0)  # how many drafts and disputes the block told of
    given: tuple[tuple[str, int, str, str | None], ...] = ()  # id, last change, cue and file
    subagent: str | None = None  # that those went to
    asked: tuple[str, ...] = ()  # what a prompt asks to have remembered
    typed: str | None = None  # the rest of what was typed, if extraction was on
    may_save: bool = False  # whether its mode was `auto`
    is_delegated: bool = False  # for a prompt that an agent, a timer or the host wrote


class TokenUsage(msgspec.Struct, frozen=True):
    input: int = 0  # those that were not read from a cache
    output: int = 0
    cached: int = 0


@dataclass(frozen=True)
class Session:
    id: str
    agent: str
    repo: str | None
    branch: str | None
    started_at: datetime
    last_event_at: datetime
    ended: bool
    prompts: int
    tool_calls: int
    tokens: TokenUsage | None  # where the host's transcript gives them


@dataclass(frozen=True)
class SessionEvent:
    kind: str
    at: datetime
    text: str | None  # of a prompt or reply, unless it was not recorded or has been erased
    tool: str | None
    summary: str | None
    duration_ms: int | None
    success: bool | None  # None where the host does not say
    is_delegated: bool = False  # for a prompt that an agent, a timer or the host wrote


@dataclass(frozen=True)
class Delivery:
    """A fact that a hook gave to an agent, or else the reminder to save something."""

    at: datetime
    cue: str  # start, prompt, task, file or failure; for the reminder, correction or fix
    file: str | None
    subagent: str | None
    id: str | None  # A section's is its document's path, a colon and a hash.
    text: str | None  # of an entry, as it is now
    has_changed: bool


@dataclass(frozen=True)
class Backlog:
    prompts: int
    failure: str | None  # the extractor's latest, while a prompt on which it failed still waits
