"""Giving up on damaged operations that no peer or archive has supplied."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from lorelog.base.encoding import encode
from lorelog.engine.log.operation import Header, NewOperation, Ref
from lorelog.entries import lifecycle
from lorelog.entries.content import Edit, EntryKind, Link
from lorelog.entries.lineage_table import origin_of
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.errors import DamagedError, NotAllowedError
from lorelog.repair.report import Repaired


@dataclass(frozen=True)
class Loss:
    """An entry, or an operation of another kind, with what damage has taken of it."""

    scope: bytes
    ref: Ref
    damaged: list[Header]
    row: Row | None  # the entry as it last showed
    is_awaited: bool  # Another member's device wrote all that is damaged, and still has it.


def plan(store: EntryStore) -> list[Loss]:
    with store.reading():
        access, by_entry = store.access(), defaultdict[Ref, list[Header]](list)
        for header in store.replica.ledger.damage.all():
            by_entry[header.target or header.ref].append(header)

        def will_come(header: Header) -> bool:
            author, scope = header.log.device, header.log.scope
            return author != access.identity.device and scope in access.visible_to(author)

        return [
            Loss(some[0].log.scope, ref, some, _row(store, ref), all(map(will_come, some)))
            for ref, some in by_entry.items()
        ]


def settle(store: EntryStore, report: Repaired | None = None) -> Repaired:
    """Write again what still has a good row, and name what does not. What is awaited stays so."""
    report = report or Repaired()
    with store.writing():
        losses = [one for one in plan(store) if not one.is_awaited]
        losses = [one for one in losses if _can_settle(store, one)]
        store.replica.ledger.damage.remove(header.ref for one in losses for header in one.damaged)
        store.projection.derivation.heads.discard(one.ref for one in losses)
        unheld = [one for one in losses if one.row and not store.replica.runs.holds(one.ref)]
        for loss in losses:
            if link := store.projection.lineage.link(loss.ref.id):
                _link_again(store, loss, link)
            elif loss.row is None:
                _name_loss(store, loss, report)
            elif store.replica.runs.holds(loss.ref):
                _restore_text(store, loss, loss.row, report)
        _write_anew(store, unheld, report)
    return report


def _can_settle(store: EntryStore, loss: Loss) -> bool:
    """A removed computer cannot write an entry again, so there it goes on waiting."""
    with suppress(NotAllowedError):
        if loss.row or store.projection.lineage.link(loss.ref.id):
            store.replica.membership.require_may_write(loss.scope)
        return True
    return False


def _row(store: EntryStore, ref: Ref) -> Row | None:
    try:
        return store.entries.with_id(ref.id)
    except DamagedError:
        return None


def _restore_text(store: EntryStore, loss: Loss, row: Row, report: Repaired) -> None:
    """An edit holds the whole entry, so it stands in for any version, and the id stays."""
    id, scope = loss.ref.id.hex(), loss.scope
    named = [*store.replica.ledger.headers.naming(scope, loss.ref), *loss.damaged]
    parents = {loss.ref.id, *(header.ref.id for header in named if header.kind == EntryKind.EDIT)}
    ((number, run, found),) = store.replica.runs.holding([loss.ref])
    fields = store.projection.derivation.rows(run, found)[0].get(row.id)
    store.replica.runs.touch(number)  # first, since an append may join this run to others
    has_lost_state = any(header.kind in lifecycle.SHAPES for header in loss.damaged)
    if has_lost_state:
        _restore_state(store, loss, row, Row(row.number, *fields) if fields else None)
        report.rewritten[id] = id
    if fields and Row(row.number, *fields).content() == row.content():
        if has_lost_state:
            return
        report.not_saved.append(f"An earlier version of the entry {id[:8]} is lost.")
    else:
        edit = Edit(
            tuple(sorted(parents)), row.content(), row.changed_us, row.last_agent, row.session
        )
        store.replica.append(scope, [NewOperation(EntryKind.EDIT, encode(edit), loss.ref)])
        report.rewritten[id] = id


def _link_again(store: EntryStore, loss: Loss, link: Link) -> None:
    """Without it, a shared entry's personal original would show again and outlive it."""
    store.projection.lineage.set_link(loss.ref.id, None)
    store.replica.append(loss.scope, [NewOperation(EntryKind.LINK, encode(link))])


def _restore_state(store: EntryStore, loss: Loss, row: Row, derived: Row | None) -> None:
    """Undo the retirements that the log still has, and write again those that the row has."""
    held = tuple(bytes.fromhex(one.id) for one in derived.retirement_list()) if derived else ()
    undoing = [lifecycle.operation(lifecycle.Unretire(store.clock(), held), loss.ref)] * bool(held)
    store.replica.append(loss.scope, undoing + lifecycle.restated(row, loss.ref))


def _write_anew(store: EntryStore, losses: list[Loss], report: Repaired) -> None:
    """Like an import of an export, so that importing an older export repeats none of them."""
    for scope in {loss.scope for loss in losses}:
        rows = [one.row for one in losses if one.row and one.scope == scope]
        rows.sort(key=lambda row: (row.log, row.seq))
        contents = (replace(row.content(), origin=origin_of(row.id)) for row in rows)
        refs = store.replica.append(
            scope, [NewOperation(EntryKind.ENTRY, encode(one)) for one in contents]
        )
        states = (lifecycle.restated(row, ref) for row, ref in zip(rows, refs, strict=True))
        store.replica.append(scope, [one for some in states for one in some])
        moved = {row.id: ref.id for row, ref in zip(rows, refs, strict=True)}
        originals = {moved[one.ref.id]: one.ref for one in losses if one.ref.id in moved}
        store.projection.lineage.note_rewritten(originals)
        store.entries.remove(rows)
        store.projection.lineage.redirect(moved)
        report.rewritten |= {old.hex(): new.hex() for old, new in moved.items()}


def _name_loss(store: EntryStore, loss: Loss, report: Repaired) -> None:
    """A damaged body stays wanted, so a peer that turns up later still gives it back."""
    ref, header = loss.ref, loss.damaged[0]
    _, device = store.access().display_names(header.log.device)
    store.entries.remove(list(store.entries.unchecked([ref.id]).values()))
    for number, _, _ in store.replica.runs.holding([ref]):
        store.replica.runs.touch(number)
    if header.kind in (EntryKind.ENTRY, EntryKind.EDIT):
        report.lost.append(ref.id.hex())
    elif store.replica.runs.holds(ref):
        report.not_saved.append(f"The operation {ref.id.hex()[:8]} by {device} is lost.")
    else:
        held = max((tip.seq for tip in store.replica.runs.tips(ref.log)), default=0)
        report.not_saved.append(
            f"The end of a log of {device} is lost (operations: {max(1, ref.seq - held):,}). "
            "Of those, only the entries that still showed here can be written again."
        )
