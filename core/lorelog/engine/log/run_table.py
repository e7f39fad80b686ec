"""Where logs are stored: a row per run, each log's tips, and a journal of changed runs.

A log is a tree, not a list, since a restored or copied home forks it. No operation is stored twice,
and every run's parent is held. All calls need an open transaction.

Every run is checked as it is read, so nothing damaged is shown, sent or archived. A damaged body is
left out and becomes wanted, like one that has not come yet. Worse damage raises `DamagedError`.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from lorelog import limits
from lorelog.engine.log.damage_table import DamageTable
from lorelog.engine.log.header_table import HeaderTable
from lorelog.engine.log.missing_bodies import WANTED, MissingBodyTable
from lorelog.engine.log.operation import ID_BYTES, Header, LogName, Ref
from lorelog.engine.log.run import Run, id_at, joined
from lorelog.engine.log.stored_run import StoredRun, checksum
from lorelog.engine.store.database import Database
from lorelog.errors import DamagedError

SCHEMA = """
CREATE TABLE logs(
    number INTEGER PRIMARY KEY AUTOINCREMENT, id BLOB NOT NULL UNIQUE, device BLOB NOT NULL,
    scope BLOB NOT NULL, stream BLOB NOT NULL, own INTEGER NOT NULL
);
CREATE INDEX logs_by_scope ON logs(scope, device);
CREATE TABLE runs(
    number INTEGER PRIMARY KEY, log INTEGER NOT NULL, first_seq INTEGER NOT NULL,
    last_seq INTEGER NOT NULL, previous BLOB NOT NULL, signature BLOB NOT NULL,
    ids BLOB NOT NULL, operations BLOB NOT NULL
);
CREATE INDEX runs_by_seq ON runs(log, last_seq, first_seq);
CREATE TABLE tips(log INTEGER, seq INTEGER, id BLOB, PRIMARY KEY(log, seq, id)) WITHOUT ROWID;
CREATE TABLE journal(turn INTEGER PRIMARY KEY AUTOINCREMENT, run INTEGER NOT NULL UNIQUE);
"""
VERSION_2 = "ALTER TABLE runs ADD body_hashes BLOB; ALTER TABLE runs ADD checksum INTEGER;"

_RECENT_RUNS = 6
_LOG = "(SELECT number FROM logs WHERE id = ?)"
_RUN = "first_seq, previous, signature, ids, operations, body_hashes, checksum"
_RUNS = "runs JOIN logs ON logs.number = runs.log"
_TIPS = "logs JOIN tips ON logs.number = tips.log"
_CHANGED_IN_SCOPE = (  # The plus keeps SQLite from walking the whole scope.
    "+scope = ? AND number IN (SELECT log FROM journal JOIN runs ON number = run WHERE turn > ?)"
)


class RunTable:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._recent: deque[tuple[int, Run]] | None = None  # what `holding` read last

    @contextmanager
    def unchanging(self) -> Iterator[None]:
        """While the caller stores nothing, neighbouring operations share a reading of their run."""
        outer, self._recent = self._recent, deque(maxlen=_RECENT_RUNS)
        try:
            yield
        finally:
            self._recent = outer

    # Logs

    def number_of(self, log_id: bytes) -> int:
        number: int = self._db.value("SELECT number FROM logs WHERE id = ?", log_id)
        return number

    def log_numbered(self, number: int) -> tuple[bytes, LogName]:
        ((log_id, *name),) = self._db.rows(
            "SELECT id, device, scope, stream FROM logs WHERE number = ?", number
        )
        return log_id, LogName._make(name)

    def add_log(self, log: LogName, *, own: bool) -> int:
        """Returns its number, whether or not it is new."""
        insert = "INSERT INTO logs VALUES(NULL, ?, ?, ?, ?, ?) RETURNING number"
        return self.number_of(log_id := log.id) or int(self._db.value(insert, log_id, *log, own))

    def names(self) -> dict[int, LogName]:
        """Every log, by its number."""
        rows = self._db.execute("SELECT number, device, scope, stream FROM logs")
        return {number: LogName._make(name) for number, *name in rows}

    def last_log_number(self) -> int:
        return self._db.value("SELECT max(number) FROM logs") or 0

    def log_ids(self) -> list[bytes]:
        return self._db.column("SELECT id FROM logs ORDER BY number")

    def own_log(self, device: bytes, scope: bytes) -> LogName | None:
        """The log in which this home alone has written so far."""
        stream = self._db.value(
            "SELECT stream FROM logs WHERE scope = ? AND device = ? AND own", scope, device
        )
        return LogName(device, scope, stream) if stream else None

    def disown(self, scope: bytes) -> None:
        """What this home writes in the scope from now on goes in a new log."""
        self._db.execute("UPDATE logs SET own = false WHERE scope = ?", scope)

    def tips(self, log_id: bytes) -> list[Ref]:
        rows = self._db.rows(f"SELECT seq, id FROM tips WHERE log = {_LOG}", log_id)
        return [Ref(log_id, *row) for row in rows]

    def tips_in(self, scope: bytes, since: int | None = None) -> dict[LogName, tuple[Ref, ...]]:
        """Every log of the scope with its tips, in the order in which the logs came here.

        With `since`, only those that have changed after that change number.
        """
        where, values = ("scope = ?", ()) if since is None else (_CHANGED_IN_SCOPE, (since,))
        tips: dict[LogName, tuple[Ref, ...]] = {}
        for device, stream, *ref in self._db.execute(
            f"SELECT device, stream, logs.id, seq, tips.id FROM {_TIPS} WHERE {where} "
            "ORDER BY number, seq, tips.id",
            scope,
            *values,
        ):
            name = LogName(device, scope, stream)
            tips[name] = (*tips.get(name, ()), Ref._make(ref))
        return tips

    def drop(self, log_id: bytes) -> None:
        number = self.number_of(log_id)
        self._db.execute(
            "DELETE FROM journal WHERE run IN (SELECT number FROM runs WHERE log = ?)", number
        )
        for table, column in (("runs", "log"), ("tips", "log"), ("logs", "number")):
            self._db.execute(f"DELETE FROM {table} WHERE {column} = ?", number)

    # Runs

    def add(self, run: Run, *, own: bool) -> None:
        db, tip = self._db, run.tip
        log = self.add_log(run.log, own=own)
        if not own:
            db.execute("UPDATE logs SET own = false WHERE number = ? AND own", log)
        self._insert(log, run)
        db.execute("DELETE FROM tips WHERE log = ? AND seq = ? AND id = ?", log, *run.parent[1:])
        if not db.rows("INSERT OR IGNORE INTO tips VALUES(?, ?, ?) RETURNING 1", log, *tip[1:]):
            raise DamagedError(f"{db.path} holds a damaged operation")  # which hid that it is held
        self._fold(log, run)

    def rewrite(self, number: int, run: Run) -> None:
        """Store a run again, with other bodies."""
        self._db.execute(
            "UPDATE runs SET operations = ?, checksum = ? WHERE number = ?",
            run.packed, checksum(run), number,
        )  # fmt: skip

    def get(self, number: int) -> Run:
        if run := next(self._select("WHERE runs.number = ?", number), None):
            return run
        raise DamagedError(f"{self._db.path} has lost some operations")

    def check_after(self, number: int, limit: int) -> int | None:
        """Read some runs, only so that any damage is found. Returns the last one's number."""
        numbers = self._db.column(
            "SELECT number FROM runs WHERE number > ? LIMIT +?", number, limit
        )
        for one in numbers:
            self.get(one)
        return max(numbers, default=None)

    def find(self, ref: Ref) -> int | None:
        """The number of the run that holds an operation."""
        for limit in (1, -1):  # Only in a log that has forked can it be in another than the first.
            near = self._around(ref.log, ref.seq, ref.seq, limit)
            for number, first_seq, ids in near:
                if id_at(ids, ref.seq - first_seq) == ref.id:
                    return int(number)
        # Another id at its place is of another branch, or is damaged, which reading the run shows.
        return next((number for number, *_ in near if self.get(number).holds(ref)), None)

    def holds(self, ref: Ref) -> bool:
        return self.find(ref) is not None

    def holds_after_checking(self, ref: Ref) -> bool:
        """For an operation that ought to be held. Damage to its row would hide it from `holds`."""
        return self.holds(ref) or any(run.holds(ref) for run in list(self.after(ref.log, -1)))

    def holding(self, refs: Iterable[Ref]) -> Iterator[tuple[int, Run, dict[int, Ref]]]:
        """Each run that holds some of these operations: its number, itself, and them by index."""
        found: dict[int, list[Ref]] = {}
        recent = dict(self._recent or ())
        for ref in refs:
            known = (number for number, run in recent.items() if run.holds(ref))
            if (number := next(known, None) or self.find(ref)) is not None:
                found.setdefault(number, []).append(ref)
        for number, held in found.items():
            if (run := recent.get(number)) is None:
                run = self.get(number)
                if self._recent is not None:
                    self._recent.appendleft((number, run))
            yield number, run, {ref.seq - run.first_seq: ref for ref in held}

    def read(self, refs: Iterable[Ref]) -> list[tuple[Header, bytes]]:
        """The header and payload of each operation held. An absent body has an empty payload."""
        return [
            (run.header(index), run.payload(index))
            for _, run, found in self.holding(refs)
            for index in found
        ]

    def held_count(self, run: Run) -> int:
        """How many of the run's operations are held already. They are always its first ones."""
        count = 0
        for _, first_seq, ids in self._around(run.log_id, run.first_seq, run.tip.seq):
            start = first_seq - run.first_seq
            for index in range(max(count, start), min(len(run), start + len(ids) // ID_BYTES)):
                if id_at(ids, index - start) == id_at(run.ids, index):
                    count = index + 1
        return count

    def any_at(self, log_id: bytes, seq: int) -> Ref | None:
        for _, first_seq, ids in self._around(log_id, seq, seq):
            return Ref(log_id, seq, id_at(ids, seq - first_seq))
        return None

    def after(self, log_id: bytes, seq: int = 0) -> Iterator[Run]:
        """The runs that go past `seq`, by their ends. Read them within the transaction."""
        return self._select("WHERE logs.id = ? AND last_seq > ? ORDER BY last_seq", log_id, seq)

    def in_scope(self, scope: bytes) -> list[Run]:
        """All the runs of a scope that is small enough to be read whole."""
        return list(self._select("WHERE scope = ?", scope))

    def unchecked(self, log: int) -> Iterator[StoredRun]:
        """A log's rows as they are stored, for an audit."""
        return (stored for *_, stored in self._rows("WHERE logs.number = ?", log))

    def ancestry(self, tip: Ref) -> bytes:
        """The ids from the start of the log to `tip`, concatenated. Nothing if it is not held."""
        parts = []
        while tip.seq > 0 and (number := self.find(tip)) is not None:
            ((first_seq, previous, ids),) = self._db.rows(
                "SELECT first_seq, previous, ids FROM runs WHERE number = ?", number
            )
            parts.append(ids[: (tip.seq - first_seq + 1) * ID_BYTES])
            tip = Ref(tip.log, first_seq - 1, previous)
        return b"".join(reversed(parts))

    def count(self) -> int:
        return int(self._db.value("SELECT total(last_seq - first_seq + 1) FROM runs"))

    # The journal

    def change_seq(self) -> int:
        """Goes up whenever a run is added or must be looked at again."""
        return self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'journal'") or 0

    def changed_after(self, change_seq: int, limit: int) -> list[tuple[int, int]]:
        """The `change_seq` and number of each run."""
        return self._db.rows("SELECT * FROM journal WHERE turn > ? LIMIT +?", change_seq, limit)

    def has_more_changed_after(self, change_seq: int, operations: int) -> bool:
        """Whether the runs that have changed since hold more than so many operations."""
        sizes = "SELECT last_seq - first_seq + 1 AS size FROM journal JOIN runs ON number = run"
        query = f"SELECT total(size) > ?2 FROM ({sizes} WHERE turn > ?1 LIMIT ?2 + 1)"
        return bool(self._db.value(query, change_seq, operations))

    def is_consistent(self) -> bool:
        """Whether each run has a log, its last sequence number, and one place in the journal."""
        joined, runs, journal, last_change_seq = self._db.rows(
            f"SELECT (SELECT count(*) FROM {_RUNS} JOIN journal ON run = runs.number "
            f"WHERE last_seq = first_seq + length(ids) / {ID_BYTES} - 1), "
            "(SELECT count(*) FROM runs), count(*), coalesce(max(turn), 0) FROM journal"
        )[0]
        return bool(joined == runs == journal and last_change_seq <= self.change_seq())

    def continue_journal_from(self, change_seq: int) -> None:
        self._db.execute("INSERT INTO sqlite_sequence VALUES('journal', ?)", change_seq)

    def touch(self, number: int) -> None:
        self._db.execute("REPLACE INTO journal(run) VALUES(?)", number)

    def touch_all(self, scope: bytes, device: bytes) -> None:
        self._db.execute(
            f"REPLACE INTO journal(run) SELECT runs.number FROM {_RUNS} "
            "WHERE scope = ? AND device = ? ORDER BY runs.number",
            scope,
            device,
        )

    def _insert(self, log: int, run: Run) -> None:
        self._db.execute(
            f"INSERT INTO runs(log, last_seq, {_RUN}) VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?);"
            "INSERT INTO journal(run) VALUES(last_insert_rowid())",
            log, run.tip.seq, *StoredRun.of(run)[1:],
        )  # fmt: skip

    def _fold(self, log: int, run: Run) -> None:
        """Join the small runs before a new one, each time that a full run's worth has come.

        Operations are mostly written one at a time, and would otherwise be joined at every sending.
        """
        most = limits.MAX_RUN_OPERATIONS
        is_due = run.tip.seq // most > (run.first_seq - 1) // most and len(run) < most // 2
        if not is_due or len(self.tips(run.log_id)) > 1:
            return
        place = "log = ? AND last_seq BETWEEN ? AND ?"
        for whole in joined(list(self.after(run.log_id, run.tip.seq - most))):
            span = (log, whole.first_seq, whole.tip.seq)
            if self._db.value(f"SELECT count(*) FROM runs WHERE {place}", *span) > 1:
                self._db.execute(
                    f"DELETE FROM journal WHERE run IN (SELECT number FROM runs WHERE {place})",
                    *span,
                )
                self._db.execute(f"DELETE FROM runs WHERE {place}", *span)
                self._insert(log, whole)

    def _around(self, log_id: bytes, low_seq: int, high_seq: int, limit: int = -1) -> list[Any]:
        if high_seq >= 2**62:
            return []  # A target may name any number at all.
        return self._db.rows(
            f"SELECT number, first_seq, ids FROM runs WHERE log = {_LOG} "
            "AND last_seq BETWEEN ? AND ? AND first_seq <= ? LIMIT +?",
            log_id,
            low_seq,
            high_seq + limits.MAX_RUN_OPERATIONS,
            high_seq,
            limit,
        )

    def _select(self, where: str, *values: Any) -> Iterator[Run]:
        for number, last_seq, stored in self._rows(where, *values):
            run = stored.unchanged() or self._recovered(number, stored)
            if last_seq != run.first_seq + len(run) - 1:  # The checksum does not cover it.
                raise DamagedError(f"{self._db.path} holds a damaged operation")
            yield run

    def _rows(self, where: str, *values: Any) -> Iterator[tuple[int, int, StoredRun]]:
        for number, last_seq, device, scope, stream, *rest in self._db.execute(
            f"SELECT runs.number, last_seq, device, scope, stream, {_RUN} FROM {_RUNS} {where}",
            *values,
        ):
            yield number, last_seq, StoredRun(LogName(device, scope, stream), *rest)

    def _recovered(self, number: int, stored: StoredRun) -> Run:
        """What the signature still covers of a row that fails its checksum, or has none."""
        readings = stored.readings(partial(HeaderTable(self._db).of_log, stored.log))
        if (run := next(filter(Run.is_signed, readings), None)) is None:
            raise DamagedError(f"{self._db.path} holds a damaged operation")
        if self._db.is_writing:
            self._mend(number, run)
        else:
            self._db.write_soon(lambda: list(self._select("WHERE runs.number = ?", number)))
        return run

    def _mend(self, number: int, run: Run) -> None:
        self._db.mark_erasure()  # No forget would find the remains of a damaged text.
        self._db.execute(
            f"UPDATE runs SET ({_RUN}) = (?, ?, ?, ?, ?, ?, ?) WHERE number = ?",
            *StoredRun.of(run)[1:],
            number,
        )
        missing_bodies = MissingBodyTable(self._db)
        for header in (run.header(i) for i, one in enumerate(run.columns.body_hashes) if one):
            if missing_bodies.state(header.ref) is None:
                missing_bodies.set(run.log.scope, [(header.ref, WANTED)])
                DamageTable(self._db).add([header])
