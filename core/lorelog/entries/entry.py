"""An entry as callers see it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from lorelog.base.times import iso

_SELDOM_SET = {"renamed_paths", "retirements", "last_agent", "conflicts", "editors", "source"}
_SELDOM_SET |= {"team", "key"}
_LEAST_STRONG_CONFIDENCE = 0.3


@dataclass(frozen=True, slots=True)
class Claim:
    """One side of a disagreement: the text that someone's edit gave a line."""

    text: str
    author: str
    device: str
    line: int  # where it starts in the entry's text, from 0


@dataclass(frozen=True, slots=True)
class Retirement:
    """Someone's statement that an entry no longer holds. If the entry still shows, a dispute."""

    author: str
    agent: str | None
    at: datetime
    reason: str | None
    replaced_by: str | None
    proposed_text: str | None  # that of the replacement, if it is stored here


@dataclass(frozen=True, slots=True)
class Entry:
    """One remembered text, as it was when the call that returned it was made."""

    id: str
    text: str
    scope: str
    tags: list[str]
    metadata: dict[str, Any]
    namespace: str | None
    author: str
    device: str
    agent: str | None
    repo: str | None
    session: str | None
    created_at: datetime
    pinned: bool
    expires_at: datetime | None
    contested: bool
    updated_at: datetime  # when it was written, last edited or retired
    retired: bool
    replaced_by: list[str]
    confirmed: bool
    paths: list[str]
    missing_paths: list[str] = field(default_factory=list)  # from the caller's working tree
    renamed_paths: dict[str, str] = field(default_factory=dict)  # the new names of some of those
    retirements: tuple[Retirement, ...] = ()
    last_agent: str | None = None  # the agent that wrote its present text, unless a person did
    conflicts: tuple[tuple[Claim, ...], ...] = ()  # the claims on each contested line
    editors: tuple[str, ...] = ()  # those besides its author who have changed its text
    source: str | None = None  # the name of the file that it was imported from
    team: str | None = None  # the team that has it, on a computer that is in several
    key: str | None = None  # as given to `remember`

    def __hash__(self) -> int:
        return hash(self.id)

    @property
    def disputed(self) -> bool:
        """Whether someone has said that it no longer holds, and a person has yet to decide."""
        return bool(self.retirements) and not self.retired

    def to_json(self) -> dict[str, Any]:
        """The entry as `--json` prints it. Fields that are seldom set are there only if set."""
        shown = {name: getattr(self, name) for name in self.__slots__ if name not in _SELDOM_SET}
        shown["created_at"], shown["updated_at"] = iso(self.created_at), iso(self.updated_at)
        shown["expires_at"] = self.expires_at and iso(self.expires_at)
        if self.key:
            shown["key"] = self.key
        if self.team:
            shown["team"] = self.team
        if self.source:
            shown["source"] = self.source
        if self.renamed_paths:
            shown["renamed_paths"] = self.renamed_paths
        if self.last_agent != self.agent:
            shown["last_agent"] = self.last_agent
        if self.retirements:
            listed = [asdict(one) | {"at": iso(one.at)} for one in self.retirements]
            shown["retirements" if self.retired else "disputes"] = listed
        if self.conflicts:
            shown["conflicts"] = [
                [{"text": c.text, "author": c.author, "device": c.device} for c in claims]
                for claims in self.conflicts
            ]
        return shown


@dataclass(frozen=True, slots=True)
class Hit:
    """An entry that a recall found. A higher score is a better match for that query."""

    entry: Entry
    score: float
    parts: dict[str, float] = field(default_factory=dict)  # what the score is the sum of
    possibly_outdated_by: str | None = None  # the id of a newer entry that seems to contradict it
    confidence: float = 1.0  # the chance that it answers the query

    @property
    def is_weak(self) -> bool:
        """Whether it is unlikely to answer the query."""
        return self.confidence < _LEAST_STRONG_CONFIDENCE


@dataclass(frozen=True)
class Excerpt:
    """Part of a prompt or a reply. It is what was once said, and may not be true."""

    id: str
    text: str
    role: str
    session: str | None
    agent: str | None
    repo: str | None
    created_at: datetime
    score: float


@dataclass(frozen=True)
class DocumentExcerpt(Excerpt):
    """Part of a document. Its role is `instructions`, and its time is the file's."""

    layer: str  # `personal` or `project`
    path: str  # the whole one
    file: str  # from the top of the repository
    heading: str  # with those above it, as in "Web > Tests"
    confidence: float

    @property
    def is_weak(self) -> bool:
        """Whether it is unlikely to answer the query."""
        return self.confidence < _LEAST_STRONG_CONFIDENCE


class Hits(list[Hit]):
    """The best matches first. `notice` says so when some entries were matched by keyword only."""

    notice: str | None = None
    excerpts: Sequence[Excerpt] = ()  # of documents and sessions; they count in the limit

    @property
    def strong_count(self) -> int:
        """How many entries there are up to the last strong match."""
        return max((place for place, hit in enumerate(self, 1) if not hit.is_weak), default=0)

    def with_excerpts(self) -> list[Hit | Excerpt]:
        """All that was found, in the order to show it. Strong documents pass weak entries."""
        strong = [e for e in self.excerpts if isinstance(e, DocumentExcerpt) and not e.is_weak]
        rest = [one for one in self.excerpts if one not in strong]
        return [*self[: self.strong_count], *strong, *self[self.strong_count :], *rest]


@dataclass(frozen=True, slots=True)
class Version:
    """An entry as it was first written, or as one edit left it."""

    id: str
    parents: tuple[str, ...]
    scope: str  # who has it; a shared entry's versions from before it was shared are still `me`
    text: str
    tags: list[str]
    metadata: dict[str, Any]
    pinned: bool
    expires_at: datetime | None
    author: str
    device: str
    agent: str | None
    written_at: datetime


@dataclass(frozen=True, slots=True)
class Forgotten:
    """What a forget did."""

    ids: list[str]  # duplicates and shared copies included
    erasure_pending: bool  # a copy stays until the next write, or may stay in the files below
    unchecked_files: list[str]  # in the memory file's folder; they could not be searched or changed

    def __len__(self) -> int:
        return len(self.ids)
