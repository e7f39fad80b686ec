"""The text of prompts and replies. It is kept as entries are, and so is searched and erased alike.

Search here is by keyword: a long session would otherwise be minutes of work for the model, and no
prompt is ever sent to a remote embedder.
"""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from lorelog import limits
from lorelog.base.times import to_datetime
from lorelog.engine.roster.access import ME
from lorelog.engine.store.database import Database
from lorelog.entries import table
from lorelog.entries.content import Content, format_metadata, parse_metadata
from lorelog.entries.derivation import content_key_of
from lorelog.entries.entry import Excerpt
from lorelog.entries.filters import Filter
from lorelog.entries.row import Row
from lorelog.entries.table import EntryTable
from lorelog.search import index
from lorelog.search.index import SearchIndex
from lorelog.search.passages import best_part
from lorelog.sessions.records import Spooled
from lorelog.sessions.run_index import TURNS, RunIndex

if TYPE_CHECKING:
    from lorelog.search.searcher import Searcher
    from lorelog.sessions.copies import Copies

SCHEMA = table.SCHEMA + index.SCHEMA

_LEAST_COVERAGE = 0.3  # of the query, so one shared word of a long one is no match


def runs_of_turns(db: Database) -> RunIndex:
    return RunIndex(db, TURNS, "SELECT number, text FROM entries")


class Turns:
    """All calls but `search` need an open transaction."""

    def __init__(self, db: Database, views: Path) -> None:
        self._db = db
        self._views = views
        self._table = EntryTable(db, SearchIndex(db))
        self.runs = runs_of_turns(db)
        self._searcher: Searcher | None = None

    def add(self, event: Spooled, text: str, repo: str | None) -> bytes:
        row = Row(
            number=0, id=os.urandom(32), log=0, seq=0, device=b"", scope=ME, content_key=0,
            created_us=event.at_us, expires_us=None, pinned=False, contested=False, namespace=None,
            agent=event.agent, repo=repo, session=event.session, tags="",
            metadata=format_metadata({"role": event.kind}), text="", changed_us=event.at_us,
        )  # fmt: skip
        self._add(row, text)
        return row.id

    def text(self, id: bytes | None) -> str | None:
        row = self._table.with_id(id) if id else None
        return row.text if row else None

    def sessions_containing(self, part: str) -> set[str]:
        numbers = [number for number, _ in self._table.texts_containing(part)]
        return {row.session for row in self._table.with_numbers(numbers) if row.session}

    def erase(self, ids: Iterable[bytes | None]) -> None:
        self._remove(list(self._table.with_ids([id for id in ids if id]).values()))

    def erase_copies(self, copies: Copies) -> None:
        rows = self._table.with_numbers(self.runs.suspects(copies))
        changed = {r: new for r in rows if (new := copies.erased_from_turn(r.text)) != r.text}
        self._remove(list(changed))
        for row, text in changed.items():
            self._add(row, text)

    def search(self, query: str, only: Filter, now_us: int) -> list[Excerpt]:
        if self._searcher is None:
            from lorelog.search.searcher import Searcher  # loads numpy

            self._searcher = Searcher(self._db, self._table, self._views, lambda: None)
        found = self._searcher.search(
            query, replace(only, scopes=None), limits.MAX_EXCERPTS, now_us
        )
        return [
            Excerpt(
                id=match.row.id.hex(),
                text=best_part(match.row.text, query),
                role=parse_metadata(match.row.metadata)["role"],
                session=match.row.session,
                agent=match.row.agent,
                repo=match.row.repo,
                created_at=to_datetime(match.row.created_us),
                score=match.score,
            )
            for match in found.matches
            if match.coverage >= _LEAST_COVERAGE
        ]

    def _remove(self, rows: list[Row]) -> None:
        self._table.remove(rows)
        self.runs.remove(row.number for row in rows)

    def _add(self, row: Row, text: str) -> None:
        number = self._table.position().number + 1
        content_key = content_key_of(ME, Content(text, 0))
        self._table.add([row._replace(number=number, content_key=content_key, text=text)])
