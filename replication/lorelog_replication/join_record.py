"""What a computer remembers of a join through a storage, which may take days to finish.

Each team has at most one record, in a private file of the first home. So the record of a refusal
outlasts a team that was added only for that join. A record holds the invite's secret only while
the join is under way, and never a recovery key.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Literal, Self

from lorelog import Memory, limits
from lorelog.base import paths, system, times
from lorelog.base.encoding import MalformedError, Record, decode, encode
from lorelog.base.home import Home
from lorelog_replication.protocol.invites import Code
from lorelog_replication.protocol.messages import Offer, Redeem, Welcome, printable

_DAMAGED = "its record is damaged; run the same `lorelog join` again"


class Application(Record, frozen=True):
    """All that it takes to finish the join, with the consent that was given at its start."""

    code: Code
    offer: Offer
    request: Redeem
    identity: tuple[bytes, bytes, bytes]  # the device, its person and their network, at the start
    had_teammates: bool
    shares_earlier: bool
    welcome: Welcome | None = None


class JoinRecord(Record, frozen=True):
    invite: bytes  # the hash of its secret
    storage: str
    inviter: str
    applied_us: int
    adds_team: bool  # whether the team's home was made for this join
    application: Application | None  # until the join has ended
    error: str | None = None  # why the last try failed, or else why the join ended unfinished

    @property
    def is_joined(self) -> bool:
        return not (self.application or self.error)

    def is_of(self, code: Code) -> bool:
        return self.invite == sha256(code.secret).digest()

    def is_overdue(self, now_us: int) -> bool:
        """The invite is older than the application, so by now it has expired."""
        return now_us - self.applied_us > limits.STORAGE_INVITE_LIFETIME_SECONDS * 10**6


@dataclass(frozen=True)
class JoinStatus:
    team: str
    state: Literal["waiting", "failed"]
    storage: str
    inviter: str
    since: datetime
    error: str | None


class JoinFile:
    def __init__(self, home: Path) -> None:
        self._home = Home(home)
        self._path = (self._home.first or home) / paths.JOINS / self._home.team

    @classmethod
    def of_team(cls, first: Path, team: str) -> Self:
        return cls(Path(paths.team_home(str(first), team)))

    def read(self) -> JoinRecord | None:
        with system.explained(self._home.folder), suppress(FileNotFoundError):
            stored = self._path.read_bytes()
            with suppress(MalformedError):
                if sha256(stored[32:]).digest() == stored[:32]:
                    return decode(stored[32:], JoinRecord)
            return JoinRecord(b"", "a storage", "someone", 0, False, None, _DAMAGED)
        return None

    def waiting(self) -> JoinRecord | None:
        record = self.read()
        return record if record and record.application else None

    def write(self, record: JoinRecord) -> None:
        data = encode(record)
        with system.explained(self._home.folder):
            system.make_private_folder(self._path.parent)
            system.write_private_file(self._path, sha256(data).digest() + data)
        self._home.notify()
        Home(self._path.parents[1]).notify()

    def delete(self) -> None:
        with system.explained(self._home.folder):
            self._path.unlink(missing_ok=True)


def records(first: Path) -> dict[str, JoinRecord]:
    """By the name of the team, whose home may be gone if the join has failed."""
    names = sorted(path.name for path in (first / paths.JOINS).glob("[!.]*"))
    found = {name: JoinFile.of_team(first, name).read() for name in names}
    return {name: record for name, record in found.items() if record}


def unfinished(first: Path) -> list[JoinStatus]:
    """The joins that wait or have failed. It makes no request."""
    statuses = []
    for team, record in records(first).items():
        error, application = record.error, record.application
        if application and not (error or application.welcome) and record.is_overdue(times.now_us()):
            error = "the invite has expired, so only an answer that came before can finish it"
        if not record.is_joined:
            state: Literal["waiting", "failed"] = "waiting" if application else "failed"
            inviter, since = printable(record.inviter), times.to_datetime(record.applied_us)
            statuses.append(JoinStatus(team, state, record.storage, inviter, since, error))
    return statuses


def team_that_used(memory: Memory, code: str) -> str | None:
    """The team for which this code waits or has worked, so that `join` can be run again."""
    parsed = Code.parse(code)
    for team, record in records(memory.home).items():
        is_there = any(one.name == team for one in memory.teams.list())
        if is_there and record.is_of(parsed) and (record.application or record.is_joined):
            return team
    return None
