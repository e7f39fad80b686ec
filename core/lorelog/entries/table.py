"""The table of current entries: a cache of the log, in a form that can be filtered.

Rows never change. An edit removes a row and adds another under a new number, and numbers are never
used twice. So whatever is derived from the table stays current by reading the rows after the last
number it saw, and the removals after the last change number it saw.

Each row has a checksum, so that a text that the disk has changed is neither shown nor sent.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import batched
from typing import Any, NamedTuple, Protocol

from lorelog.base.checksum import checksum, is_unchanged
from lorelog.base.times import Clock, now_us
from lorelog.engine.store.database import Database
from lorelog.entries import duplicates, file_paths, metadata_filter
from lorelog.entries.briefing_query import AGENTS_DEVICE, DISPUTED
from lorelog.entries.content import parse_metadata
from lorelog.entries.filters import NO_NAMESPACE, Filter
from lorelog.entries.forget_notes import name_hash
from lorelog.entries.row import Row
from lorelog.errors import DamagedError

SCHEMA = """
CREATE TABLE entries(
    number INTEGER PRIMARY KEY, id BLOB NOT NULL UNIQUE, log INTEGER NOT NULL, seq INTEGER NOT NULL,
    device BLOB NOT NULL, scope TEXT NOT NULL, twin INTEGER NOT NULL, created_us INTEGER NOT NULL,
    expires_us INTEGER, pinned INTEGER NOT NULL, contested INTEGER NOT NULL, namespace TEXT,
    agent TEXT, repo TEXT, session TEXT, tags TEXT NOT NULL, metadata TEXT NOT NULL,
    text TEXT NOT NULL, changed_us INTEGER NOT NULL
);
CREATE INDEX entries_by_time ON entries(created_us, seq);
-- These two, and `bylines`, serve `briefing_query.py`.
CREATE INDEX entries_by_place ON entries(coalesce(repo, ''), changed_us, seq, expires_us)
    WHERE namespace IS NULL;
CREATE INDEX entries_standing_out ON entries(changed_us, seq) WHERE pinned OR contested;
CREATE TABLE bylines(device BLOB PRIMARY KEY, author TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX entries_by_twin ON entries(twin);
CREATE TABLE entry_removals(
    turn INTEGER PRIMARY KEY, number INTEGER NOT NULL, id BLOB NOT NULL, namespace_mark BLOB
);
"""
# Deleting the cursor makes the projection read the whole log again, which fills in the new columns.
VERSION_2 = f"""
ALTER TABLE entries ADD COLUMN editors BLOB NOT NULL DEFAULT x'';
ALTER TABLE entries ADD COLUMN last_agent TEXT;
ALTER TABLE entries ADD COLUMN confirmed_us INTEGER;
ALTER TABLE entries ADD COLUMN retired INTEGER NOT NULL DEFAULT false;
ALTER TABLE entries ADD COLUMN retirements TEXT NOT NULL DEFAULT '';
ALTER TABLE entries ADD COLUMN checksum INTEGER;
DROP INDEX entries_by_place;
UPDATE entries SET last_agent = agent, checksum = checksum(
    id, log, seq, device, scope, twin, created_us, expires_us, pinned, contested, namespace, agent,
    repo, session, tags, metadata, text, changed_us, editors, agent, NULL, false, ''
);
CREATE INDEX entries_by_place ON entries(
    coalesce(repo, ''), retired, {AGENTS_DEVICE}, changed_us, seq, expires_us
) WHERE namespace IS NULL;
CREATE INDEX entries_confirmed ON entries(coalesce(repo, ''), confirmed_us, seq)
    WHERE confirmed_us IS NOT NULL;
CREATE INDEX entries_by_namespace ON entries(namespace) WHERE namespace IS NOT NULL;
CREATE INDEX entries_by_namespace_and_time ON entries(namespace, created_us, seq)
    WHERE namespace IS NOT NULL;
CREATE INDEX entries_disputed ON entries(number) WHERE {DISPUTED};
ALTER TABLE bylines ADD COLUMN is_mine INTEGER NOT NULL DEFAULT false;
DELETE FROM facts WHERE name = 'entries turn';
"""

_COLUMNS = {"content_key": "twin"}  # where a column is not named as its field is
_IDS_PER_QUERY = 256
_FEW_NEW_ROWS = 256


def _checksum(row: Row) -> int:
    """The flags are hashed as numbers, because SQLite gives them back as numbers."""
    return checksum(*row[1:9], +row.pinned, +row.contested, *row[11:-2], +row.retired, row[-1])


class Position(NamedTuple):
    """How far the table has come. A new generation means that it was emptied and refilled."""

    generation: int
    number: int
    change_seq: int


class Index(Protocol):
    """Something derived from the table and kept up in the same transaction."""

    def add(self, rows: Sequence[Row]) -> None: ...
    def remove(self, rows: Sequence[Row]) -> None: ...
    def clear(self, before: int | None = None) -> None:
        """With `before`, only what it has of the rows with lower numbers."""


class EntryTable:
    """All calls need an open transaction."""

    def __init__(self, db: Database, index: Index, clock: Clock = now_us, *more: Index) -> None:
        self._db = db
        self._clock = clock
        self._indexes = (index, *more)
        db.define("is_about", _is_about)
        db.define("holds", metadata_filter.holds)
        self.derive_again: Callable[[Row], Row | None] = lambda row: None  # for a damaged row

    def position(self) -> Position:
        return Position(
            self._db.get_meta("entries generation") or 0,
            self._db.get_meta("entries number") or 0,
            self._db.value("SELECT coalesce(max(turn), 0) FROM entry_removals"),
        )

    def add(self, rows: Sequence[Row]) -> None:
        """Add rows, which the caller has numbered on from `position().number`."""
        if rows:
            insert = f"INSERT INTO entries VALUES({_marks(Row._fields)}, ?)"
            self._db.execute_many(insert, ((*row, _checksum(row)) for row in rows))
            self._db.set_meta("entries number", rows[-1].number)
            for index in self._indexes:
                index.add(rows)

    def remove(self, rows: Sequence[Row]) -> None:
        if rows:
            self._db.mark_erasure()
            for index in self._indexes:
                index.remove(rows)
            self._db.execute_many("DELETE FROM entries WHERE number = ?", (r[:1] for r in rows))
            self._db.execute_many(
                "INSERT INTO entry_removals VALUES(NULL, ?, ?, ?)",
                ((row.number, row.id, _namespace_mark(row.id, row.namespace)) for row in rows),
            )

    def clear(self) -> None:
        self._db.mark_erasure()
        self._db.execute("DELETE FROM entries; DELETE FROM entry_removals")
        self._db.set_meta("entries generation", self.position().generation + 1)
        for index in self._indexes:
            index.clear()

    def clear_some(self, count: int) -> bool:
        """A step towards `clear`. False, with nothing done, if no more than `count` are left."""
        last = self._db.value("SELECT number FROM entries ORDER BY number LIMIT 1 OFFSET ?", count)
        if last is not None:
            self._db.execute("DELETE FROM entries WHERE number < ?", last)
            self._db.set_meta("entries generation", self.position().generation + 1)
            for index in self._indexes:
                index.clear(before=last)
        return last is not None

    def start_generation(self, number: int) -> None:
        """For a table that was made anew, so that readers of the old one start again."""
        self._db.set_meta("entries generation", number)

    def set_authors(self, authors: Iterable[tuple[bytes, str, bool]]) -> None:
        """For readers that cannot resolve the roster: each device's person, and if that is us."""
        self._db.execute_many("REPLACE INTO bylines VALUES(?, ?, ?)", authors)

    def with_id(self, id: bytes) -> Row | None:
        return next(self._select("id = ?", id), None)

    def with_ids(self, ids: Sequence[bytes]) -> dict[bytes, Row]:
        return {stored[1]: self._checked(stored) for stored in self._stored(ids)}

    def unchecked(self, ids: Sequence[bytes]) -> dict[bytes, Row]:
        """As they are stored, for a caller that compares them with the log or removes them."""
        return {stored[1]: Row._make(stored[:-1]) for stored in self._stored(ids)}

    def sound_rows(self) -> Iterator[Row]:
        """Damaged ones are passed over. Nothing is read until the first is asked for."""
        for stored in filter(is_unchanged, self._db.execute("SELECT * FROM entries")):
            yield Row._make(stored[:-1])

    def has_damaged_rows(self) -> bool:
        return not all(map(is_unchanged, self._db.execute("SELECT * FROM entries")))

    def with_ids_between(self, low: bytes, high: bytes, namespace: str | None) -> list[Row]:
        """At most two, which is enough to tell whether a prefix is ambiguous."""
        where = "id BETWEEN ?1 AND ?2 AND (?3 IS NULL OR coalesce(namespace, '') = ?3) LIMIT 2"
        return list(self._select(where, low, high, namespace))

    def with_numbers(self, numbers: Sequence[int]) -> list[Row]:
        """The rows that still exist, in no particular order."""
        return list(self._select("number IN (SELECT value FROM json_each(?))", json.dumps(numbers)))

    def among(self, ids: Sequence[bytes], texts: Sequence[str], only: Filter) -> list[Row]:
        """The matching rows that have one of these ids or texts. Texts cost a scan."""
        where, values = _conditions(only, self._clock())
        named = "id IN (SELECT unhex(value) FROM json_each(?))"
        named += f" OR text IN ({_marks(texts)})" * bool(texts)
        listed = json.dumps([id.hex() for id in ids])
        # The plus keeps SQLite from walking a whole namespace for a few ids.
        return list(self._select(f"({named}) AND +({where})", listed, *texts, *values))

    def with_content_key(self, content_key: int) -> list[Row]:
        return list(self._select(f"twin = ? ORDER BY {duplicates.OLDEST_FIRST}", content_key))

    def contested(self) -> Iterator[Row]:
        return self._select("contested AND NOT retired ORDER BY number DESC")

    def disputed(self) -> list[Row]:
        return list(self._select(DISPUTED))

    def places_on_cycles(self) -> list[tuple[int, int, bytes]]:
        """The log's number, the place in it and the id of each entry that a cycle keeps showing."""
        return self._db.rows(
            f"SELECT log, seq, id FROM entries WHERE {DISPUTED} AND {_IS_ON_CYCLE}"
        )

    def duplicate_sets(self, rows: Iterable[Row]) -> Iterator[tuple[int, list[Row]]]:
        """For those of the rows that have duplicates, each content key with all that have it."""
        repeated = self._db.column(
            "SELECT value FROM json_each(?) WHERE "
            "(SELECT 1 FROM entries WHERE twin = value LIMIT 1 OFFSET 1)",
            json.dumps(list({row.content_key for row in rows})),
        )
        return ((key, self.with_content_key(key)) for key in repeated)

    def after(self, number: int, limit: int) -> list[Row]:
        return list(self._select("number > ? ORDER BY number LIMIT ?", number, limit))

    def columns_after(self, number: int, *names: str, limit: int = -1) -> list[Any]:
        """Some of the fields of the rows after `number`, in order."""
        columns = ", ".join(_COLUMNS.get(name, name) for name in names if name in Row._fields)
        return self._db.rows(
            f"SELECT {columns} FROM entries WHERE number > ? ORDER BY number LIMIT ?", number, limit
        )

    def removals_after(self, change_seq: int) -> list[tuple[int, bytes]]:
        """The number and id of each row removed since `change_seq`."""
        return self._db.rows("SELECT number, id FROM entry_removals WHERE turn > ?", change_seq)

    def ids_removed_after(self, change_seq: int, namespace: str | None) -> list[bytes]:
        rows = self._db.execute(
            "SELECT id, namespace_mark FROM entry_removals WHERE turn > ?", change_seq
        )
        return [
            id for id, mark in rows if namespace is None or mark == _namespace_mark(id, namespace)
        ]

    def numbers_matching(self, only: Filter, after: int = 0) -> list[int]:
        where, values = _conditions(only, self._clock())
        # Otherwise SQLite reads a whole range of namespaces to find the few rows that are new.
        is_recent = after and self.position().number - after <= _FEW_NEW_ROWS
        source = "entries NOT INDEXED" if is_recent else "entries"
        return self._db.column(
            f"SELECT number FROM {source} WHERE number > ? AND {where}", after, *values
        )

    def texts_containing(self, part: str) -> Iterator[tuple[int, str]]:
        """Each with its row's number. The case of ASCII letters does not matter."""
        query = "SELECT number, text FROM entries WHERE instr(lower(text), lower(?))"
        return iter(self._db.execute(query, part))

    def newest_first(self, only: Filter) -> Iterator[Row]:
        where, values = _conditions(only, self._clock())
        return self._select(f"{where} ORDER BY {duplicates.NEWEST_FIRST}", *values)

    def oldest_first_in(self, namespaces: Iterable[str], only: Filter) -> Iterator[Row]:
        """One namespace after another. Nothing is read of one until it is reached."""
        where, values = _conditions(replace(only, under=None), self._clock())
        where = f"namespace = ? AND {where} ORDER BY {duplicates.OLDEST_FIRST}"
        return (row for name in namespaces for row in self._select(where, name, *values))

    def namespaces(self, only: Filter) -> list[str]:
        """Those with a row that matches, by the age of the oldest. It reads little of each."""
        where, values = _conditions(only, self._clock())
        following = "SELECT min(namespace) FROM entries WHERE namespace"
        oldest = f"namespace = name AND +({where}) ORDER BY created_us, seq LIMIT 1"
        return self._db.column(
            f"WITH RECURSIVE names(name) AS ({following} >= ? UNION ALL "
            f"SELECT ({following} > name) FROM names WHERE name < ?) "
            "SELECT name FROM names CROSS JOIN entries AS first "
            f"ON first.number = (SELECT number FROM entries WHERE {oldest}) "
            "ORDER BY first.created_us, first.seq, name",
            # SQLite sorts any blob after every text.
            only.under or "", f"{only.under}/" if only.under else b"", *values,
        )  # fmt: skip

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM entries"))

    def count_by_scope(self, only: Filter, now_us: int) -> dict[str, int]:
        """How many entries show: duplicates count once, and expired or retired ones not at all."""
        where, values = _conditions(replace(only, retired=False), now_us)
        counted = f"SELECT scope, {duplicates.COUNT} FROM entries WHERE {where}"
        sql = f"{counted} AND {duplicates.UNEXPIRED} GROUP BY scope"
        return dict(self._db.rows(sql, *values, now_us))

    def count_added(self, only: Filter) -> list[tuple[bytes, str | None, int]]:
        """For each device and agent. Here the filter's times go by when an entry was written."""
        where, values = _conditions(replace(only, since_us=None, until_us=None), self._clock())
        period = "+created_us >= coalesce(?, created_us) AND coalesce(created_us < ?, true)"
        counted = f"SELECT device, agent, count(*) FROM entries WHERE {period} AND {where}"
        return self._db.rows(f"{counted} GROUP BY 1, 2", only.since_us, only.until_us, *values)

    def count_by_labels(self, only: Filter) -> list[tuple[str, str | None, bytes, str | None, int]]:
        where, values = _conditions(only, self._clock())
        labels = "tags, repo, device, agent"
        counted = f"SELECT {labels}, count(*) FROM entries WHERE {where} GROUP BY {labels}"
        return self._db.rows(counted, *values)

    def _select(self, where: str, *values: Any) -> Iterator[Row]:
        return map(self._checked, self._db.execute(f"SELECT * FROM entries WHERE {where}", *values))

    def _stored(self, ids: Sequence[bytes]) -> Iterator[Any]:
        for some in batched(ids, _IDS_PER_QUERY, strict=False):
            yield from self._db.rows(f"SELECT * FROM entries WHERE id IN ({_marks(some)})", *some)

    def _checked(self, stored: Any) -> Row:
        row = Row._make(stored[:-1])
        if is_unchanged(stored):
            return row
        self._db.note_damage()
        if derived := self.derive_again(row):
            return derived
        raise DamagedError(f"{self._db.path} holds a damaged text")


_METADATA_AT = "(nullif(metadata, '') -> ?)"
_HAS_TAG = "instr(char(10) || tags || char(10), ?)"
_MAY_HAVE_OTHER_PATHS = f"instr(text, '*') OR instr(metadata, '{file_paths.KEY_PREFIX}')"
_IS_ON_CYCLE = """retirements GLOB '*"on_cycle":true*'"""
_IS_REPLACED = """retirements GLOB '*"successor":"*'"""


def _conditions(only: Filter, now_us: int) -> tuple[str, list[Any]]:
    # The plus keeps SQLite from the briefing's index, whose order suits no other query.
    clauses = ["+namespace IS NULL" if only.namespace == NO_NAMESPACE else "true"]
    values = list[Any]()
    for clause, value in (
        ("namespace = ?", only.namespace or None),
        ("agent = ?", only.agent),
        ("session = ?", only.session),
        ("changed_us >= ?", only.since_us),
        ("changed_us < ?", only.until_us),
        (f"(contested OR {DISPUTED}) = ?", only.contested),
        (f"(retired = ? OR {_IS_REPLACED})" if only.or_replaced else "retired = ?", only.retired),
    ):
        if value is not None:
            clauses.append(clause)
            values.append(value)
    if only.path is not None:
        parts = file_paths.telling_parts(only.path)
        # Finding the paths in a text is slow, and a plain search rules most rows out.
        named = " OR ".join(["instr(text, ?)"] * len(parts) + [_MAY_HAVE_OTHER_PATHS])
        clauses.append(
            f"CASE WHEN {named if parts else 'true'} THEN is_about(text, metadata, ?) END"
        )
        values += *parts, only.path
    if only.contested or only.pinned:  # Two partial indexes have these few rows.
        standing_out = "entries INDEXED BY entries_standing_out WHERE pinned OR contested"
        few = f"SELECT number FROM {standing_out} UNION SELECT number FROM entries WHERE {DISPUTED}"
        clauses.append(f"number IN ({few})")
    if under := only.under:  # A slash is the character after a dot.
        clauses.append("namespace >= ? AND namespace < ? AND (+namespace = ? OR +namespace >= ?)")
        values += [under, f"{under}/", under, f"{under}."]
    # Pins and tags are pooled, but the duplicate that shows must itself have the pin or a tag.
    if only.pinned is not None:
        clauses.append("pinned" if only.pinned else f"NOT {duplicates.when_pooled('pinned')}")
        values += [] if only.pinned else [now_us]
    if tags := [f"\n{tag}\n" for tag in only.tags]:
        clauses.append(f"({' OR '.join([_HAS_TAG] * len(tags))})")
        clauses += [duplicates.when_pooled(_HAS_TAG)] * len(tags)
        values += [*tags, *(value for tag in tags for value in (tag, tag, now_us))]
    repos = None if only.repos is None else [repo or "" for repo in only.repos]
    for column, choices in (
        ("scope", only.scopes),
        ("device", only.devices),
        ("coalesce(repo, '')", repos),
    ):
        if choices is not None:
            clauses.append(f"{column} IN ({_marks(choices)})")
            values.extend(choices)
    # A long path is likelier to rule a row out, and then the others are not read.
    for path, wanted in sorted(only.metadata, key=lambda condition: -len(condition[0])):
        if spellings := metadata_filter.spellings(wanted):
            clauses.append(f"{_METADATA_AT} IN ({_marks(spellings)})")
        else:
            clauses.append(f"holds({_METADATA_AT}, ?)")
        values += path, *(spellings or [wanted])
    return " AND ".join(clauses), values


_sign_of = lru_cache(maxsize=8)(file_paths.sign_of)


def _is_about(text: str, metadata: str, asked: str) -> bool:
    """Either may be the wider: a fact about a folder bears on its files, and the reverse."""
    paths = file_paths.candidates(text) if _sign_of(asked).search(text) else []
    if file_paths.KEY_PREFIX in metadata:
        paths += file_paths.given(parse_metadata(metadata))
    return any(file_paths.covers(one, asked) or file_paths.covers(asked, one) for one in paths)


def _namespace_mark(id: bytes, namespace: str | None) -> bytes | None:
    """Tells a subscriber whether a removal concerns it, without keeping the namespace's name."""
    return name_hash(id, namespace) or None


def _marks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))
