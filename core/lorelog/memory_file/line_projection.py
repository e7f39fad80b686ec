"""Deciding which entries have a line, at a cost that grows only with what has changed.

A personal entry has one unless it has expired or been retired, a duplicate has one, or its removal
awaits confirmation.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

from lorelog.base.times import MIN_US
from lorelog.engine.roster.access import ME
from lorelog.entries import duplicates, versions
from lorelog.entries.reader import Reader
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.entries.table import EntryTable
from lorelog.memory_file.lines import VERSION_CHARS
from lorelog.memory_file.table import FileState, LineStatus, LineTable, Slot


@dataclass
class News:
    shown: list[bytes] = field(default_factory=list)  # entries whose lines are new or changed
    left: set[str] = field(default_factory=set)  # the marks of lines that are gone or changed
    gone: set[str] = field(default_factory=set)  # the marks of entries that are gone


def follow(
    store: EntryStore,
    reader: Reader,
    table: LineTable,
    state: FileState,
    kept: Collection[Slot] = (),
) -> News:
    """Catch up, for the next copy. `kept` are removed lines that are to come back."""
    entries, now, before = store.entries, store.clock(), state.position
    state.position = entries.position()
    if state.position.generation == before.generation and now >= state.expired_us:
        ids = [id for _, id in entries.removals_after(before.change_seq)]
        slots = [*filter(None, map(table.with_id, ids)), *table.expired(now), *kept]
        slots += table.with_status(LineStatus.DUPLICATE) if slots else []
        ids = _personal_after(entries, before.number)
        slots += filter(None, map(table.with_id, ids))
    else:  # If the clock has gone back, what seemed to have expired needs its line again.
        slots, ids, state.expired_us = table.all(), _personal_after(entries, 0), MIN_US
    was = {slot.id: slot for slot in slots}
    found = entries.with_ids([*{*was, *ids}]).values()
    rows = [row for row in found if row.is_current(now)]
    expiries = (row.expires_us for row in found if row.expires_us and row.has_expired(now))
    state.expired_us = max([state.expired_us, *expiries])
    # Of duplicates, the one that has the line keeps it.
    rows.sort(key=lambda row: (not _has_line(was.get(row.id)), row.created_us, row.seq))
    # Each gives up its line, so that `taken` sees only the duplicates that have not changed.
    table.put(slot._replace(status=LineStatus.GONE, expires_us=None) for slot in was.values())

    news, placed, returning = News(), list[Slot](), {slot.id for slot in kept}
    taken = {
        key
        for key, alike in entries.duplicate_sets(rows)
        if any(_has_line(table.with_id(row.id)) for row in alike)
    }
    shown = {row.id for row in duplicates.once(rows) if row.content_key not in taken}
    marks = table.marks_for([row.id for row in rows])
    for row in rows:
        old, version = was.get(row.id), _version(reader, row)
        status = LineStatus.SHOWN if row.id in shown else LineStatus.DUPLICATE
        is_same = old and old.version == version and row.id not in returning
        if old and is_same and _has_line(old) and status == LineStatus.SHOWN:
            placed.append(old._replace(expires_us=row.expires_us))
        else:
            since = state.copy + 1
            placed.append(Slot(row.id, marks[row.id], version, status, since, row.expires_us))
    table.put(placed)
    news.shown = [slot.id for slot in placed if slot.status == LineStatus.SHOWN]
    news.left = {slot.mark for slot in was.values() if slot.status == LineStatus.SHOWN}
    news.gone = {slot.mark for slot in was.values()} - {slot.mark for slot in placed}
    return news


def _personal_after(entries: EntryTable, number: int) -> list[bytes]:
    return [id for id, scope in entries.columns_after(number, "id", "scope") if scope == ME]


def _has_line(slot: Slot | None) -> bool:
    return slot is not None and slot.status in (LineStatus.SHOWN, LineStatus.REMOVED)


def _version(reader: Reader, row: Row) -> str:
    is_edited = row.contested or row.changed_us != row.created_us
    current = versions.current(reader.revisions(row)) if is_edited else None
    return "".join(f".{head.id.hex()[:VERSION_CHARS]}" for head in current.heads) if current else ""
