"""Who did what to the entries, and when, as the log tells it. It needs the store's `reading()`.

A filter's author, agent, session and times apply to the action, and the rest of it to the entry.
A forget erases an entry's past with its text, so only the forget itself is listed.
"""

import heapq
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from itertools import chain, islice
from typing import Any, NamedTuple

from lorelog.base.times import MIN_US, iso, to_datetime_or_none
from lorelog.engine.log.operation import Header, Kind
from lorelog.entries import lifecycle
from lorelog.entries.content import Edit, EntryKind, read_body
from lorelog.entries.filters import Filter
from lorelog.entries.forget_notes import ForgottenEntry, held_in, name_hash
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore

_ACTIONS: dict[int, str] = {
    EntryKind.EDIT: "edited",
    EntryKind.RETIRE: "retired",
    EntryKind.UNRETIRE: "unretired",
    EntryKind.CONFIRM: "confirmed",
}


@dataclass(frozen=True, slots=True)
class Activity:
    """One thing that someone did to an entry."""

    action: str  # added, edited, retired, disputed, unretired, confirmed or forgot
    id: str
    author: str
    device: str
    agent: str | None
    at: datetime | None  # A forget by the first release has no time.
    scope: str
    text: str | None  # the entry's, as it is now; None once it is forgotten
    reason: str | None
    replaced_by: str | None

    def to_json(self) -> dict[str, Any]:
        """As `lorelog activity --json` prints it."""
        return asdict(self) | {"at": self.at and iso(self.at)}


class _Event(NamedTuple):
    at_us: int | None
    seq: int
    action: str
    id: bytes
    device: bytes
    scope: str
    agent: str | None = None
    session: str | None = None
    text: str | None = None
    retirement: lifecycle.Retire | None = None


def activity(store: EntryStore, only: Filter, limit: int | None) -> list[Activity]:
    """Newest first."""
    later = sorted(_later(store, only), key=_time, reverse=True)
    added = map(_added, store.entries.newest_first(replace(only, until_us=None)))
    events = heapq.merge(later, added, key=_time, reverse=True)
    access = store.access()
    return [
        Activity(
            one.action,
            one.id.hex(),
            *access.display_names(one.device),
            agent=one.agent,
            at=to_datetime_or_none(one.at_us),
            scope=one.scope,
            text=one.text,
            reason=(one.retirement and one.retirement.reason) or None,
            replaced_by=((one.retirement and one.retirement.successor) or b"").hex() or None,
        )
        for one in islice((event for event in events if _matches(event, only)), limit)
    ]


def counts(store: EntryStore, only: Filter) -> Counter[tuple[str, str | None, str]]:
    """How many of those there are for each author, agent and action."""
    later = Counter((one.device, one.agent, one.action) for one in _later(store, only))
    added = {(device, agent, "added"): n for device, agent, n in store.entries.count_added(only)}
    found, access = Counter[tuple[str, str | None, str]](), store.access()
    for (device, agent, action), count in (added | later).items():
        found[access.display_names(device)[0], agent, action] += count
    return found


def _later(store: EntryStore, only: Filter) -> Iterator[_Event]:
    """All but the additions."""
    entries = replace(only, devices=None, agent=None, session=None, since_us=None, until_us=None)
    events = chain(_changes(store, entries), _forgets(store, entries))
    return (event for event in events if _matches(event, only))


def _time(event: _Event) -> tuple[int, int]:
    return MIN_US if event.at_us is None else event.at_us, event.seq


def _matches(event: _Event, only: Filter) -> bool:
    return (
        (only.devices is None or event.device in only.devices)
        and only.agent in (None, event.agent)
        and only.session in (None, event.session)
        and (only.since_us is None or (event.at_us is not None and event.at_us >= only.since_us))
        and (only.until_us is None or (event.at_us is not None and event.at_us < only.until_us))
    )


def _added(row: Row) -> _Event:
    about = row.id, row.device, row.scope, row.agent, row.session, row.text
    return _Event(row.created_us, row.seq, "added", *about)


def _authorized(store: EntryStore, kind: int) -> list[Header]:
    replica, scopes = store.replica, store.access().entry_scopes
    headers = (header for scope in scopes for header in replica.ledger.headers.of_kind(scope, kind))
    return list(filter(replica.authority.is_authorized, headers))


def _changes(store: EntryStore, entries: Filter) -> Iterator[_Event]:
    targets = {
        h.ref: h.target.id for kind in _ACTIONS for h in _authorized(store, kind) if h.target
    }
    rows = {row.id: row for row in store.entries.among([*{*targets.values()}], [], entries)}
    held = store.replica.runs.read(ref for ref, id in targets.items() if id in rows)
    for header, payload in held:
        row, action = rows[targets[header.ref]], _ACTIONS[header.kind]
        event = _Event(None, header.ref.seq, action, row.id, header.log.device, row.scope)
        event = event._replace(text=row.text)
        match read_body(payload, lifecycle.SHAPES.get(header.kind) or Edit):
            case Edit(edited_us=at_us, agent=agent, session=session):
                yield event._replace(at_us=at_us, agent=agent, session=session)
            case lifecycle.Retire(at_us, agent, session) as body:
                action = "disputed" if body.is_dispute else action
                event = event._replace(action=action, retirement=body)
                yield event._replace(at_us=at_us, agent=agent, session=session)
            case lifecycle.Unretire(at_us) | lifecycle.Confirm(at_us):
                yield event._replace(at_us=at_us)


def _forgets(store: EntryStore, entries: Filter) -> Iterator[_Event]:
    if replace(entries, scopes=None, repos=None, namespace=None) != Filter():
        return  # Its tags, paths and the like went with it.
    scopes, replica = store.access().entry_scopes, store.replica
    notes = {
        (header.log.device, gone.id): (note, gone)
        for scope in scopes
        for header, note, gone in held_in(replica.ledger, scope)
    }
    for header in _authorized(store, Kind.FORGET):
        scope, device = scopes[header.log.scope], header.log.device
        if header.target and (entries.scopes is None or scope in entries.scopes):
            event = _Event(None, header.ref.seq, "forgot", header.target.id, device, scope)
            if noted := notes.get((device, header.target.id)):
                if _was_among(noted[1], entries):
                    yield event._replace(at_us=noted[0].at_us, agent=noted[0].agent)
            elif not entries.namespace and _took_a_shown_entry(store, header):
                yield event


def _was_among(gone: ForgottenEntry, entries: Filter) -> bool:
    repos, namespace = entries.repos, entries.namespace
    is_in_repo = repos is None or any(gone.repo_hash == name_hash(gone.id, one) for one in repos)
    return is_in_repo and (
        namespace is None or gone.namespace_hash == name_hash(gone.id, namespace)
    )


def _took_a_shown_entry(store: EntryStore, forget: Header) -> bool:
    """Forgets also remove links, rejected operations, and the originals behind shared copies."""
    return any(
        header.kind == EntryKind.ENTRY
        and store.replica.authority.is_authorized(header)
        and not store.projection.lineage.links_from_ids_between(header.ref.id, header.ref.id)
        for header, _ in store.replica.runs.read(filter(None, [forget.target]))
    )
