"""The proof that a member gives a removed device, and that device's reading of it.

A notice is the roster's runs with the bodies of only those events that the remover had seen, so it
shows no event that came afterwards. The device keeps it beside its roster and never stores those
operations. So its entries stay as they are, and what it signs does not depend on the notice: it can
still remove a thief with the recovery key. The notice is read again whenever the roster changes,
and stops holding if the removal is overturned.
"""

from collections.abc import Iterable, Iterator
from typing import Annotated

from msgspec import Meta

from lorelog import limits
from lorelog.base.encoding import (
    Bytes16,
    Bytes32,
    Bytes64,
    Count,
    MalformedError,
    Record,
    decode,
    encode,
)
from lorelog.engine.log.operation import Kind, LogName
from lorelog.engine.log.run import Columns, Run, chain, id_at
from lorelog.engine.roster import events
from lorelog.engine.roster.events import SignedEvent
from lorelog.engine.roster.resolution import resolve
from lorelog.engine.roster.roster import Roster

REMOVED = (
    "this computer has been removed from the network, and no longer syncs with the team; "
    "run `lorelog leave` to go on with its entries, or `lorelog join` with a new invite"
)

_MAX_NOTICE_BYTES = limits.MAX_FRAME_BYTES - 64 * limits.KIB  # It travels in one message.


class _Excerpt(Record, frozen=True):
    """A run of the roster. Unlike one that is to be stored, it may leave out an event's body."""

    device: Bytes32
    stream: Bytes16
    first_seq: Count
    previous: Bytes32
    signature: Bytes64
    # The kind, the target, and either the body or its hash.
    operations: Annotated[
        list[tuple[Annotated[int, Meta(ge=0, le=255)], bytes, bytes, bytes]], Meta(min_length=1)
    ]


def notice_for(device: bytes, roster: Roster, runs: Iterable[Run]) -> bytes:
    """`runs` are the whole roster's. The notice is empty if the device has not been removed."""
    by_id = {event.id: event for event in roster.events}
    shown, waiting = set[bytes](), _removals_of(device, roster)
    while waiting:
        if (id := waiting.pop()) in by_id and id not in shown:
            shown.add(id)
            waiting += by_id[id].heads
    excerpts = []
    for run in runs:
        later = [index for index in range(len(run)) if id_at(run.ids, index) not in shown]
        if len(later) < len(run):
            start = run.log.device, run.log.stream, run.first_seq, run.previous
            operations = list(zip(*run.without_bodies(later).columns, strict=True))
            excerpts.append(_Excerpt(*start, run.signature, operations))
    notice = encode(excerpts) if excerpts else b""
    return notice if len(notice) <= _MAX_NOTICE_BYTES else b""


def proves_removal(notice: bytes, device: bytes, roster: Roster) -> bool:
    """Whether a device is out, going by its own roster and the events in a notice together."""
    try:
        excerpts = decode(notice, list[_Excerpt])
    except MalformedError:
        return False
    told = {event.id: event for one in excerpts for event in _signed_events(one, roster.network)}
    founding, *held = roster.events
    new = [told[id] for id in told.keys() - {event.id for event in roster.events}]
    return not (resolve(roster.network, founding, held + new) if new else roster).is_active(device)


def _removals_of(device: bytes, roster: Roster) -> list[bytes]:
    """If its admission is void, these are the removals of the device that admitted it."""
    found, waiting = dict[bytes, None](), [device]
    while waiting:
        key = waiting.pop()
        if key in roster.devices and key not in found:
            found[key] = None
            if roster.devices[key].void:
                waiting += (
                    a.author for a in roster.events if any(g.device == key for g in a.grants)
                )
    return [removal.id for key in found for removal in roster.devices[key].removals]


def _signed_events(excerpt: _Excerpt, network: bytes) -> Iterator[SignedEvent]:
    log = LogName(excerpt.device, network, excerpt.stream)
    kinds, targets, bodies, hashes = map(list, zip(*excerpt.operations, strict=True))
    columns = Columns(bytes(kinds), targets, bodies, hashes)
    ids = chain(log.id, excerpt.first_seq, excerpt.previous, columns)
    run = Run(log, excerpt.first_seq, excerpt.previous, excerpt.signature, ids, encode(columns))
    for index in range(len(run)) if run.is_signed() else ():
        # Where a hash is given, the signature covers that and not the body.
        if kinds[index] == Kind.GOVERN and not hashes[index]:
            yield events.read(network, id_at(ids, index), log.device, run.payload(index))
