"""Finding the authentic runs among the rows of a damaged `state.db`."""

import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from lorelog.base.encoding import encode
from lorelog.engine.log.header_table import header_from
from lorelog.engine.log.keys import Key
from lorelog.engine.log.operation import NO_PREVIOUS, SALT_BYTES, Header, LogName, Ref
from lorelog.engine.log.run import Run, chain, id_at, unpack
from lorelog.engine.log.stored_run import StoredRun
from lorelog.engine.store.salvage import Salvage
from lorelog.entries.row import Row
from lorelog.errors import InvalidOperationError

MALFORMED = (TypeError, ValueError, struct.error)  # what reading a damaged row may raise

_MAX_MISPLACED_ROWS = 100  # Each is tried at the end of every log.


@dataclass
class FoundRuns:
    runs: dict[bytes, Run] = field(default_factory=dict)  # by signature
    shortened: list[Run] = field(default_factory=list)  # those that had to leave a body out
    has_lost_some: bool = False


def headers_in(old: Salvage, table: str) -> list[Header]:
    found = []
    for row in old.rows(table):
        with suppress(*MALFORMED):
            header = header_from(row)
            found += [header] if header.log.id == header.ref.log else []
    return found


def authentic_runs(
    old: Salvage,
    names: Mapping[int, LogName],
    headers: Iterable[Header],
    rows: Mapping[bytes, Row],
    key: Key | None,
) -> FoundRuns:
    """`rows` are the entries' good rows, by id. With `key`, this device's, it signs a run again."""
    by_log = defaultdict[LogName, list[Header]](list)
    for header in headers:
        by_log[header.log].append(header)
    found, misplaced = FoundRuns(), list[StoredRun]()

    def take(stored: StoredRun) -> bool:
        for run in _authentic_readings(stored, by_log[stored.log], key):
            found.runs[run.signature] = run
            if run.packed != stored.packed:
                found.shortened.append(run)
            return True
        return False

    nameless = LogName(bytes(32), bytes(32), bytes(16))
    unseen = {run for _, run in old.rows("journal")}
    for number, log, first_seq, _, *rest in old.rows("runs"):
        unseen.discard(number)
        stored = StoredRun(names.get(log, nameless), first_seq, *rest)
        if not (take(stored) or take(_with_texts(stored, rows)) or stored in misplaced):
            misplaced.append(stored)
    # The damage may be to what says where a run belongs, and then it fits at the end of some log.
    for stored in misplaced[:_MAX_MISPLACED_ROWS]:
        places = _open_ends(found.runs.values(), names.values())
        moved = (stored._replace(log=log, first_seq=s, previous=id) for log, s, id in places)
        found.has_lost_some |= not any(map(take, moved))
    found.has_lost_some |= len(misplaced) > _MAX_MISPLACED_ROWS or "runs" in old.incomplete
    found.has_lost_some |= bool(unseen)  # A row can also go without SQLite noticing.
    return found


def _authentic_readings(stored: StoredRun, headers: list[Header], key: Key | None) -> Iterator[Run]:
    if run := stored.unchanged():
        yield run
    for run in stored.readings(lambda: headers):
        if isinstance(run.signature, bytes) and len(run.signature) == 64 and run.is_signed():
            yield run
        elif key and key.public == run.log.device and run.ids == stored.ids:
            # Every operation still hashes to its id, so only the signature was damaged.
            yield Run.sign(key, run.log, run.parent if run.first_seq > 1 else None, run.columns)


def _with_texts(stored: StoredRun, rows: Mapping[bytes, Row]) -> StoredRun:
    """With each damaged body made again from its salt and its entry's row.

    A row of the first version has no hashes of its bodies, and so cannot do without one of them.
    """
    with suppress(InvalidOperationError, *MALFORMED):
        columns = unpack(stored.packed)
        for index, body in enumerate(columns.bodies):
            id, previous = id_at(stored.ids, index), id_at(stored.ids, index - 1) or stored.previous
            one = columns.cut(index, index + 1)
            if id in rows and chain(stored.log.id, stored.first_seq + index, previous, one) != id:
                columns.bodies[index] = body[:SALT_BYTES] + encode(rows[id].content())
        return stored._replace(packed=encode(columns))
    return stored


def _open_ends(runs: Iterable[Run], logs: Iterable[LogName]) -> list[tuple[LogName, int, bytes]]:
    """Each place where a run could go: its log, first sequence number and previous id."""
    taken, ends = set[Ref](), {Ref(log.id, 0, NO_PREVIOUS): log for log in logs}
    for run in runs:
        taken.add(run.parent)
        ends[run.tip] = run.log
    return [(log, end.seq + 1, end.id) for end, log in ends.items() if end not in taken]
