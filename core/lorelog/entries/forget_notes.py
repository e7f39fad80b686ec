"""When a forget happened, and through which agent.

A forget has no body, and whatever names the forgotten entry as its target is erased with it. So
these facts go in an operation of their own. Filters need the entry's repository and namespace too.
Those names must not outlive the entry, so the note has only hashes that a name can be tried on.
"""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import batched

from lorelog.base.encoding import Bytes32, Record, encode
from lorelog.engine.log.ledger import Ledger
from lorelog.engine.log.operation import Header, NewOperation
from lorelog.entries.content import EntryKind, Label, Moment, read_body
from lorelog.entries.row import Row

_ENTRIES_PER_NOTE = 2_000


class ForgottenEntry(Record, frozen=True):
    id: Bytes32
    repo_hash: bytes
    namespace_hash: bytes


class ForgetNote(Record, frozen=True):
    at_us: Moment
    entries: tuple[ForgottenEntry, ...]
    agent: Label | None


def name_hash(id: bytes, name: str | None) -> bytes:
    return sha256(id + name.encode()).digest()[:8] if name else b""


def about(rows: Sequence[Row], agent: str | None, now_us: int) -> list[NewOperation]:
    gone = [
        ForgottenEntry(r.id, name_hash(r.id, r.repo), name_hash(r.id, r.namespace)) for r in rows
    ]
    parts = batched(gone, _ENTRIES_PER_NOTE, strict=False)
    notes = (ForgetNote(now_us, part, agent) for part in parts)
    return [NewOperation(EntryKind.FORGET_NOTE, encode(note)) for note in notes]


def held_in(ledger: Ledger, scope: bytes) -> Iterator[tuple[Header, ForgetNote, ForgottenEntry]]:
    """Each entry that a note of this scope names. It needs an open transaction."""
    headers = ledger.headers.of_kind(scope, EntryKind.FORGET_NOTE)
    for header, payload in ledger.runs.read(one.ref for one in headers):
        if note := read_body(payload, ForgetNote):
            yield from ((header, note, gone) for gone in note.entries)
