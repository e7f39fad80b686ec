"""A draft as callers see it."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any

from msgspec import Meta

from lorelog import limits
from lorelog.base.encoding import Record
from lorelog.entries.entry import Entry

REMEMBER, EDIT, RETIRE, FORGET = "remember", "edit", "retire", "forget"
TEAM_DETAIL = "team"  # A draft about no repository has the team that it was made in.


class Source(StrEnum):
    AGENT = "agent"
    PLUGIN = "plugin"
    PROMPT = "prompt"  # "Remember this: ..."
    EXTRACTION = "extraction"
    LESSON = "lesson"
    FILE = "file"  # a line was removed from the memory file
    WORKSPACE = "workspace"  # a copy of a lesson that waits there


@dataclass(frozen=True)
class Evidence:
    """Something that was said or run, word for word."""

    quote: str
    session: str | None = None


class DraftDecision(Record, frozen=True):
    """A decision on one of the workspace's drafts, which takes effect there."""

    id: str
    keep: bool  # in the person's own part
    text: Annotated[str, Meta(max_length=limits.MAX_LESSON_CHARS)] | None = None


@dataclass(frozen=True)
class Draft:
    """A suggested change, which waits for a person to approve or dismiss it."""

    id: str
    kind: str
    source: Source
    text: str | None  # to remember, or what an edit would make it
    details: dict[str, Any]  # the other arguments of the `remember`, `edit` or `retire`
    evidence: tuple[Evidence, ...]
    entry: Entry | None  # the one to change, as it is now; once approved, the new one
    is_stale: bool  # whether that entry has changed since
    agent: str | None
    created_at: datetime

    def to_json(self) -> dict[str, Any]:
        """As `lorelog drafts --json` prints it."""
        return {**vars(self), "entry": self.entry and self.entry.to_json()}


@dataclass(frozen=True)
class Refusal:
    """A draft that could not be approved, and still waits."""

    draft: Draft
    reason: str
