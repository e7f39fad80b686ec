"""Giving up on damaged operations that no peer or archive has supplied."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from lorelog.base.encoding import encode
from lorelog.engine.log.operation import Header, Kind, NewOperation, Ref
from lorelog.entries.content import Edit
from lorelog.entries.lineage_table import origin_of
from lorelog.entries.store import EntryStore
from lorelog.entries.table import Row
from lorelog.errors import DamagedError, NotAllowedError
from lorelog.repair.report import Repaired


@dataclass(frozen=True)
class Casualty:
    """An entry, or an operation of another kind, with what damage has taken of it."""

    scope: bytes
    ref: Ref
    damaged: list[Header]
    row: Row | None  # the entry as it last showed
    is_awaited: bool  # Another member's device wrote all that is damaged, and still has it.


def plan(store: EntryStore) -> list[Casualty]:
    with store.reading():
        standing, by_entry = store.standing(), defaultdict[Ref, list[Header]](list)
        for header in store.replica.ledger.damage.all():
            by_entry[header.target or header.ref].append(header)

        def will_come(header: Header) -> bool:
            author, scope = header.log.device, header.log.scope
            return author != standing.identity.device and scope in standing.visible_to(author)

        return [
            Casualty(some[0].log.scope, ref, some, _row(store, ref), all(map(will_come, some)))
            for ref, some in by_entry.items()
        ]


def settle(store: EntryStore, report: Repaired | None = None) -> Repaired:
    """Write again what still has a good row, and name what does not. What is awaited stays so."""
    report = report or Repaired()
    with store.writing():
        casualties = [one for one in plan(store) if not one.is_awaited]
        casualties = [one for one in casualties if _can_settle(store, one)]
        store.replica.ledger.damage.remove(
            header.ref for one in casualties for header in one.damaged
        )
        unheld = [one for one in casualties if one.row and not store.replica.runs.holds(one.ref)]
        for casualty in casualties:
            if casualty.row is None:
                _name_loss(store, casualty, report)
            elif store.replica.runs.holds(casualty.ref):
                _restore_text(store, casualty, casualty.row, report)
        _write_anew(store, unheld, report)
    return report


def _can_settle(store: EntryStore, casualty: Casualty) -> bool:
    """A removed computer cannot write an entry again, so there it goes on waiting."""
    with suppress(NotAllowedError):
        if casualty.row:
            store.replica.membership.require_may_write(casualty.scope)
        return True
    return False


def _row(store: EntryStore, ref: Ref) -> Row | None:
    try:
        return store.entries.with_id(ref.id)
    except DamagedError:
        return None


def _restore_text(store: EntryStore, casualty: Casualty, row: Row, report: Repaired) -> None:
    """An edit holds the whole entry, so it stands in for any version, and the id stays."""
    id, scope = casualty.ref.id.hex(), casualty.scope
    named = [*store.replica.ledger.headers.naming(scope, casualty.ref), *casualty.damaged]
    parents = {casualty.ref.id, *(header.ref.id for header in named if header.kind == Kind.EDIT)}
    ((number, run, found),) = store.replica.runs.holding([casualty.ref])
    fields = store.projection.derivation.rows(run, found)[0].get(row.id)
    store.replica.runs.touch(number)  # first, since an append may join this run to others
    if fields and Row(row.number, *fields).content() == row.content():
        report.not_saved.append(f"An earlier version of the entry {id[:8]} is lost.")
    else:
        edit = Edit(tuple(sorted(parents)), row.content(), row.changed_us, row.agent, row.session)
        store.replica.append(scope, [NewOperation(Kind.EDIT, encode(edit), casualty.ref)])
        report.rewritten[id] = id


def _write_anew(store: EntryStore, casualties: list[Casualty], report: Repaired) -> None:
    """Like an import of an export, so that importing an older export repeats none of them."""
    for scope in {casualty.scope for casualty in casualties}:
        rows = [one.row for one in casualties if one.row and one.scope == scope]
        rows.sort(key=lambda row: (row.log, row.seq))
        contents = (replace(row.content(), origin=origin_of(row.id)) for row in rows)
        refs = store.replica.append(
            scope, [NewOperation(Kind.ENTRY, encode(one)) for one in contents]
        )
        moved = {row.id: ref.id for row, ref in zip(rows, refs, strict=True)}
        originals = {moved[one.ref.id]: one.ref for one in casualties if one.ref.id in moved}
        store.projection.lineage.note_rewritten(originals)
        store.entries.remove(rows)
        store.projection.lineage.redirect(moved)
        report.rewritten |= {old.hex(): new.hex() for old, new in moved.items()}


def _name_loss(store: EntryStore, casualty: Casualty, report: Repaired) -> None:
    """A damaged body stays wanted, so a peer that turns up later still gives it back."""
    ref, header = casualty.ref, casualty.damaged[0]
    _, device = store.standing().signature_of(header.log.device)
    store.entries.remove(list(store.entries.unchecked([ref.id]).values()))
    for number, _, _ in store.replica.runs.holding([ref]):
        store.replica.runs.touch(number)
    if header.kind in (Kind.ENTRY, Kind.EDIT):
        report.lost.append(ref.id.hex())
    elif store.replica.runs.holds(ref):
        report.not_saved.append(f"The operation {ref.id.hex()[:8]} by {device} is lost.")
    else:
        held = max((tip.seq for tip in store.replica.runs.tips(ref.log)), default=0)
        report.not_saved.append(
            f"The end of a log of {device} is lost (operations: {max(1, ref.seq - held):,}). "
            "Of those, only the entries that still showed here can be written again."
        )
