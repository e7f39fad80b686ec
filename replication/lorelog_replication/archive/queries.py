"""Questions about an archive that its catalog can answer."""

from collections.abc import Iterable

from lorelog import Entry
from lorelog.base.prefixes import only_match
from lorelog.base.times import to_datetime_or_none
from lorelog.engine.log.operation import Ref
from lorelog.engine.roster.access import ME
from lorelog.entries.reader import Reader
from lorelog.memory.internals import store_of
from lorelog_replication.archive import comparison, problems
from lorelog_replication.archive.base import ArchiveBase
from lorelog_replication.archive.catalog import BODY, BlobState
from lorelog_replication.archive.object_layout import blobs_of, cid_in, heads_of
from lorelog_replication.archive.reader_groups import outgrown
from lorelog_replication.archive.reports import ArchiveStatus, Location


def status(archive: ArchiveBase) -> ArchiveStatus:
    replica, state, storage = archive.replica, archive.state, archive.storage
    if not state.describes(storage.name):
        with state.lock(storage.name):
            pass  # It empties the state.
    pending = comparison.pending(replica, state, archive.groups(), has_lock=False)
    notes, personal = state.notes, replica.read_access().scopes[ME]
    with state.db.read():
        blobs = [b for b in state.catalog.blobs().values() if b.state != BlobState.GONE]
    return ArchiveStatus(
        storage=storage.name,
        include_me=archive.include_me,
        pending=sum(one.length for one in pending),
        pending_personal=sum(one.length for one in pending if one.scope == personal),
        blobs=len(blobs),
        bytes=sum(blob.size for blob in blobs),
        holding_forgotten=len(_holding_forgotten(archive)),
        may_remain=storage.traits.may_remain,
        snapshot=notes.snapshot,
        last_pull=to_datetime_or_none(notes.pulled_us or None),
        last_flush=to_datetime_or_none(notes.flushed_us or None),
        last_error=notes.failure,
        problems=list(notes.problems),
        recovery_key_unsaved=archive.memory.network.recovery_key() is not None,
    )


def faults(archive: ArchiveBase) -> list[str]:
    """What a flush from here would mend. It needs the archive's lock."""
    replica, state, groups = archive.replica, archive.state, archive.groups()
    pending, found = comparison.pending(replica, state, groups, has_lock=True), []
    for group in groups:
        with state.db.read():
            heads = [seen.head for seen in state.heads.seen(heads_of(group.scope)) if seen.head]
        flushed = {tip.log: tip.seq for tip in sorted(t for head in heads for t in head.tips)}
        due = (one for one in pending if one.scope == group.scope)
        if any(one.first_seq <= flushed.get(one.tip.log, 0) for one in due):
            found.append(problems.of_gap(group.name))
    return found + list(map(problems.of_forgotten, _holding_forgotten(archive))) + _copies(archive)


def erasure(archive: ArchiveBase, found: list[str]) -> tuple[bool, str | None]:
    """After a flush that `found` these problems. A blob that we cannot read may hold anything."""
    replica, notes = archive.replica, archive.state.notes
    present = {group.scope for group in archive.groups()}
    folders = tuple(map(blobs_of, present))
    has_locked = any(name.startswith(folders) for name in notes.locked)
    of_blobs = [problem for problem in found if problem.startswith(folders)]
    if of_blobs or _holding_forgotten(archive) or (has_locked and found):
        return False, next(iter(of_blobs or found), None)
    if copies := _copies(archive):
        return False, copies[0]
    access = replica.read_access()
    left = access.entry_scopes.keys() - present
    with archive.state.db.read():
        has_former = any(map(archive.state.catalog.has_blobs, outgrown(access)))
    if has_former:
        return True, "the personal blobs from before this computer changed hands are out of reach"
    if has_locked or _holding_forgotten(archive, left):
        return True, "the blobs of a former team, or of a computer that has left, are out of reach"
    # Even if this computer rewrote nothing: a teammate may have, or a refused push carried it.
    return True, archive.storage.traits.may_remain


def cid_of(archive: ArchiveBase, id: str) -> str | None:
    replica, state = archive.replica, archive.state
    whole_id = bytes.fromhex(archive.memory.get(id).id)
    if not state.describes(archive.storage.name):
        return None
    with replica.db.read(), state.db.read():
        row = store_of(archive.memory).entries.with_id(whole_id)
        if row is None:
            return None
        ref = Ref(replica.runs.log_numbered(row.log)[0], row.seq, row.id)
        spans = state.catalog.spans_near(ref.log, ref.seq, ref.seq)
    return next((cid_in(span.blob) for span in reversed(spans) if span.has_body_of(ref)), None)


def entries_in(archive: ArchiveBase, cid: str) -> list[Entry]:
    """Those that still show, as they are now."""
    name = _name(archive, cid)
    with archive.state.db.read():
        spans = archive.state.catalog.spans(name)
    ids = [span.ref(i).id for span in spans for i, held in enumerate(span.holdings) if held == BODY]
    store = store_of(archive.memory)
    with store.reading():
        rows = store.entries.with_ids(ids)
        return Reader(store, None).entries(rows[id] for id in dict.fromkeys(ids) if id in rows)


def locate(archive: ArchiveBase, cid: str) -> Location:
    name = _name(archive, cid)
    whereabouts = archive.storage.whereabouts(name)
    return Location(cid_in(name), whereabouts.url, whereabouts.blob_ids)


def _name(archive: ArchiveBase, cid: str) -> str:
    prefix = cid.strip().lower()
    with archive.state.db.read():
        found = [n for n in archive.state.catalog.blobs() if cid_in(n).startswith(prefix)]
    if_none = (
        "no blob here has that CID; it may have been rewritten since, "
        "or not pulled yet with `lorelog archive pull`"
    )
    return only_match(found, "blob", prefix, if_none=if_none)


def _copies(archive: ArchiveBase) -> list[str]:
    """A problem for each file that may be a copy of a blob which is no longer there."""
    with archive.state.db.read():
        present = list(map(cid_in, archive.state.catalog.blobs()))
    return [
        problems.of_copy(f"{archive.storage.name}/{path}")
        for group in archive.groups()
        for path, _ in archive.layout.copies(blobs_of(group.scope))
        if not any(cid in path for cid in present)
    ]


def _holding_forgotten(archive: ArchiveBase, scopes: Iterable[bytes] | None = None) -> list[str]:
    """By default in the scopes that are archived now."""
    scopes = (group.scope for group in archive.groups()) if scopes is None else scopes
    return [
        found.blob.name
        for scope in scopes
        for found in comparison.appraise(archive.replica, archive.state, scope)
        if found.has_forgotten
    ]
