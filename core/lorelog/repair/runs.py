"""Finding the authentic runs among the rows of a damaged `state.db`."""

import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from lorelog.log.header_table import header_from
from lorelog.log.keys import Key
from lorelog.log.operation import NO_PREVIOUS, Header, LogName, Ref
from lorelog.log.run import Run
from lorelog.log.stored_run import StoredRun
from lorelog.store.salvage import Salvage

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
    old: Salvage, names: Mapping[int, LogName], headers: Iterable[Header], key: Key | None
) -> FoundRuns:
    """`key` is this device's. With it a run of its own can be signed again."""
    by_log = defaultdict[LogName, list[Header]](list)
    for header in headers:
        by_log[header.log].append(header)
    found, misplaced = FoundRuns(), list[StoredRun]()

    def take(stored: StoredRun) -> bool:
        for run in _authentic_readings(stored, by_log[stored.log], key):
            found.runs[run.signature] = run
            found.shortened += [run] * (run.packed != stored.packed)
            return True
        return False

    nameless = LogName(bytes(32), bytes(32), bytes(16))
    unseen = {run for _, run in old.rows("journal")}
    for number, log, first_seq, _, *rest in old.rows("runs"):
        unseen.discard(number)
        # A file of the first version lacks the last two columns.
        stored = StoredRun._make([names.get(log, nameless), first_seq, *rest, None, None][:8])
        if not take(stored) and stored not in misplaced:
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


def _open_ends(runs: Iterable[Run], logs: Iterable[LogName]) -> list[tuple[LogName, int, bytes]]:
    """Each place where a run could go: its log, first sequence number and previous id."""
    taken, ends = set[Ref](), {Ref(log.id, 0, NO_PREVIOUS): log for log in logs}
    for run in runs:
        taken.add(run.parent)
        ends[run.tip] = run.log
    return [(log, end.seq + 1, end.id) for end, log in ends.items() if end not in taken]
