"""Sessions and events in `local.db`. The text of a turn is not here, but in `turns`."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from lorelog.base.encoding import prepared
from lorelog.base.times import to_datetime
from lorelog.engine.store.database import Database
from lorelog.sessions.elapsed import STORED_NOW, Elapsed, is_older
from lorelog.sessions.records import Session, Spooled, TokenUsage
from lorelog.sessions.run_index import SUMMARIES, RunIndex

SCHEMA = """
CREATE TABLE sessions(
    id TEXT PRIMARY KEY, agent TEXT NOT NULL, repo TEXT, branch TEXT, started_us INTEGER NOT NULL,
    last_us INTEGER NOT NULL, ended INTEGER NOT NULL, transcript TEXT, tokens BLOB,
    counted_us INTEGER NOT NULL DEFAULT 0, uploaded_us INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX sessions_by_time ON sessions(last_us);
CREATE TABLE session_repos(session TEXT, repo TEXT, PRIMARY KEY(session, repo)) WITHOUT ROWID;
CREATE TABLE events(
    number INTEGER PRIMARY KEY, spooled TEXT NOT NULL UNIQUE, session TEXT NOT NULL,
    kind TEXT NOT NULL, at_us INTEGER NOT NULL, key TEXT, turn BLOB, tool TEXT, summary TEXT,
    duration_ms INTEGER, success INTEGER
);
CREATE INDEX events_by_session ON events(session, at_us);
CREATE INDEX events_by_key ON events(session, key);
CREATE INDEX events_by_time ON events(at_us);
"""

ACTIVE_US = 3600 * 10**6  # after its last event, for which a session counts as going on

_END_OF_TIME_US = 2**63 - 1
_COUNT = "(SELECT count(*) FROM events WHERE session = id AND kind = '{}')"


class Stored(NamedTuple):
    number: int
    spooled: str
    session: str
    kind: str
    at_us: int
    key: str | None
    turn: bytes | None
    tool: str | None
    summary: str | None
    duration_ms: int | None
    success: int | None
    is_delegated: int


_EVENT = ", ".join(Stored._fields)


class SessionTable:
    """All calls need an open transaction."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.elapsed = Elapsed(db)
        self.runs = RunIndex(db, SUMMARIES, "SELECT number, summary FROM events")

    def note(self, event: Spooled, repo: str | None, branch: str | None) -> str | None:
        """Start a session, or bring it up to date. Returns the repository that it began in."""
        self.elapsed.note_event(event.at_us)
        began_in: str | None = self._db.value(
            "INSERT INTO sessions"
            "(id, agent, repo, branch, started_us, last_us, ended, transcript, stored_us) "
            f"VALUES(?1, ?2, ?3, ?4, ?5, ?5, ?6, ?7, {STORED_NOW}) ON CONFLICT DO UPDATE SET "
            "stored_us = excluded.stored_us, "
            "repo = coalesce(repo, ?3), branch = coalesce(branch, ?4), "
            "started_us = min(started_us, ?5), last_us = max(last_us, ?5), "
            "ended = iif(?5 >= last_us, ?6, ended), transcript = coalesce(?7, transcript) "
            "RETURNING repo",
            event.session, event.agent, repo, branch, event.at_us, event.kind == "end",
            event.transcript,
        )  # fmt: skip
        return began_in

    def add(self, name: str, event: Spooled, turn: bytes | None) -> None:
        self._db.execute(
            f"INSERT INTO events({_EVENT}, stored_us) "
            f"VALUES(NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, {STORED_NOW})",
            name, event.session, event.kind, event.at_us, event.key, turn, event.tool,
            event.summary, event.duration_ms, event.success, event.is_delegated,
        )  # fmt: skip

    def has_absorbed(self, name: str) -> bool:
        return bool(self._events("spooled = ?", name))

    def with_key(self, session: str, key: str) -> list[Stored]:
        return self._events("session = ? AND key = ?", session, key)

    def latest(self, session: str) -> list[Stored]:
        return self._events("session = ? ORDER BY at_us DESC LIMIT 1", session)

    def events(self, session: str) -> list[Stored]:
        return self._events("session = ? ORDER BY at_us, number", session)

    def between(self, agent: str, low_us: int, high_us: int) -> list[Stored]:
        return self._events(
            "at_us BETWEEN ? AND ? AND (SELECT agent FROM sessions WHERE id = session) = ? "
            "ORDER BY at_us",
            low_us, high_us, agent,
        )  # fmt: skip

    def turn_at(self, session: str, moment_us: int) -> list[Stored]:
        """The events from the last prompt before a moment up to the next prompt."""
        prompt = "SELECT {} FROM events WHERE session = ?1 AND kind = 'prompt' AND at_us {} ?2"
        return self._events(
            f"session = ?1 AND at_us >= coalesce(({prompt.format('max(at_us)', '<=')}), ?2) "
            f"AND at_us < coalesce(({prompt.format('min(at_us)', '>')}), 1 << 62)",
            session,
            moment_us,
        )

    def with_turns_older_than(self, days: int, limit: int) -> list[Stored]:
        return self._events(f"turn IS NOT NULL AND {is_older('at_us', '?1')} LIMIT ?2", days, limit)

    def drop_turns(self, events: Iterable[Stored]) -> None:
        numbers = ((event.number,) for event in events)
        self._db.execute_many("UPDATE events SET turn = NULL WHERE number = ?", numbers)

    def summaries(self, numbers: Sequence[int], *, prefix: str) -> list[tuple[int, str]]:
        """Those of some events, in the sessions whose ids start with `prefix`."""
        return self._db.rows(
            "SELECT number, summary FROM json_each(?2) CROSS JOIN events ON number = value "
            "WHERE summary IS NOT NULL AND substr(session, 1, length(?1)) = ?1",
            prefix, msgspec.json.encode(numbers).decode(),
        )  # fmt: skip

    def set_summaries(self, summaries: Sequence[tuple[int, str]]) -> None:
        if summaries:
            self._db.mark_erasure()
            self._db.execute_many("UPDATE events SET summary = ?2 WHERE number = ?1", summaries)
            self.runs.remove(number for number, _ in summaries)
            self.runs.add(summaries)

    def sessions(self, *, prefix: str = "", limit: int = -1) -> list[Session]:
        """The latest first."""
        where = "id BETWEEN ?1 AND ?1 || char(1114111) ORDER BY last_us DESC LIMIT ?2"
        return self._sessions(where, prefix, limit)

    def with_ids(self, ids: Iterable[str], limit: int) -> list[Session]:
        where = "id IN (SELECT value FROM json_each(?)) ORDER BY last_us DESC LIMIT ?"
        return self._sessions(where, msgspec.json.encode(list(ids)).decode(), limit)

    def labelled(self, part: str) -> list[str]:
        """Those with this in their id, agent, repository or branch, in either case of ASCII."""
        labels = "concat_ws(' ', id, agent, repo, branch)"
        select = f"SELECT id FROM sessions WHERE instr(lower({labels}), lower(?))"
        return self._db.column(select, part)

    def first_prompt(self, session: str) -> list[Stored]:
        where = "session = ? AND kind = 'prompt' AND turn IS NOT NULL ORDER BY at_us LIMIT 1"
        return self._events(where, session)

    def not_uploaded(self, after_us: int, idle_us: int) -> list[Session]:
        """Those that finished after a moment, by ending or by having no event since `idle_us`."""
        where = "last_us > max(?, uploaded_us) AND (ended OR last_us < ?) ORDER BY last_us"
        return self._sessions(where, after_us, idle_us)

    def set_uploaded(self, session: str, up_to_us: int) -> None:
        self._db.execute(
            "UPDATE sessions SET uploaded_us = max(uploaded_us, ?) WHERE id = ?", up_to_us, session
        )

    def never_upload(self, session: str) -> None:
        self.set_uploaded(session, _END_OF_TIME_US)

    def older_than(self, days: int) -> list[str]:
        return self._db.column(f"SELECT id FROM sessions WHERE {is_older('last_us', '?1')}", days)

    def open_at(self, agent: str, moment_us: int) -> list[str]:
        """Those of an agent that had started by then, and had neither ended nor gone idle."""
        return self._db.column(
            "SELECT id FROM sessions WHERE last_us >= ?2 - ?3 AND agent = ?1 "
            "AND started_us <= ?2 AND (last_us >= ?2 OR NOT ended)",
            agent, moment_us, ACTIVE_US,
        )  # fmt: skip

    def transcript_of(self, session: str) -> str | None:
        path: str | None = self._db.value("SELECT transcript FROM sessions WHERE id = ?", session)
        return path

    def open_sessions(self, agent: str, repo: str | None, since_us: int) -> list[str]:
        return self._db.column(
            "SELECT id FROM sessions WHERE last_us >= ? AND agent = ? AND repo IS ? AND NOT ended "
            "ORDER BY last_us DESC",
            since_us, agent, repo,
        )  # fmt: skip

    def has(self, session: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM sessions WHERE id = ?", session))

    def has_ended(self, session: str) -> bool:
        return bool(self._db.value("SELECT ended FROM sessions WHERE id = ?", session))

    def last_events(self) -> dict[str, int]:
        return dict(self._db.rows("SELECT agent, max(last_us) FROM sessions GROUP BY agent"))

    def uncounted(self, *, only_ended: bool) -> list[tuple[str, str, str, int]]:
        """The id, agent, transcript and last time of each session with tokens left to count."""
        return self._db.rows(
            "SELECT id, agent, transcript, last_us FROM sessions "
            "WHERE counted_us < last_us AND transcript IS NOT NULL AND ended >= ?",
            only_ended,
        )

    def set_tokens(self, session: str, tokens: TokenUsage | None, up_to_us: int) -> None:
        self._db.execute(
            "UPDATE sessions SET tokens = coalesce(?, tokens), counted_us = ? WHERE id = ?",
            tokens and msgspec.json.encode(tokens), up_to_us, session,
        )  # fmt: skip

    def delete(self, session: str) -> None:
        if self._db.rows("DELETE FROM sessions WHERE id = ? RETURNING 1", session):
            self._db.mark_erasure()
            self.runs.remove(event.number for event in self.events(session))
            for table in ("events", "session_repos", "deliveries"):
                self._db.execute(f"DELETE FROM {table} WHERE session = ?", session)
            last = self._db.value("SELECT coalesce(max(number), 0) FROM events")
            self.runs.set_end(min(self.runs.end, last))  # Later numbers will be used again.

    def note_repos(self, session: str, repos: Iterable[str]) -> None:
        self._db.execute_many(
            "INSERT OR IGNORE INTO session_repos SELECT id, ? FROM sessions WHERE id = ?",
            ((repo, session) for repo in repos),
        )

    def all_repos(self) -> list[str]:
        return self._db.column("SELECT DISTINCT repo FROM session_repos")

    def repos_of(self, session: str) -> list[str]:
        """All that it has worked in, and not only the one where it began."""
        return self._db.column("SELECT repo FROM session_repos WHERE session = ?", session)

    def _sessions(self, where: str, *values: object) -> list[Session]:
        rows = self._db.execute(
            "SELECT id, agent, repo, branch, started_us, last_us, ended, tokens, "
            f"{_COUNT.format('prompt')}, {_COUNT.format('tool')} FROM sessions WHERE {where}",
            *values,
        )
        return [
            Session(
                id=id,
                agent=agent,
                repo=repo,
                branch=branch,
                started_at=to_datetime(started_us),
                last_event_at=to_datetime(last_us),
                ended=bool(ended),
                prompts=prompts,
                tool_calls=calls,
                tokens=msgspec.json.decode(tokens, type=prepared(TokenUsage)) if tokens else None,
            )
            for id, agent, repo, branch, started_us, last_us, ended, tokens, prompts, calls in rows
        ]

    def _events(self, where: str, *values: object) -> list[Stored]:
        rows = self._db.execute(f"SELECT {_EVENT} FROM events WHERE {where}", *values)
        return [Stored._make(row) for row in rows]
