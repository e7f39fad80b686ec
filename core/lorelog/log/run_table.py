"""Where logs are stored: a row per run, each log's tips, and a journal of changed runs.

A log is a tree, not a list, since a restored or copied home forks it. No operation is stored twice,
and every run's parent is held. All calls need an open transaction.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from lorelog import limits
from lorelog.log.operation import ID_BYTES, Header, LogName, Ref
from lorelog.log.run import Run, id_at, joined
from lorelog.store.database import Database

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

_LOG = "(SELECT number FROM logs WHERE id = ?)"
_RUN = "device, scope, stream, first_seq, previous, signature, ids, operations"
_RUNS = "runs JOIN logs ON logs.number = runs.log"
_TIPS = "logs JOIN tips ON logs.number = tips.log"
_CHANGED_IN_SCOPE = (  # The plus keeps SQLite from walking the whole scope.
    "+scope = ? AND number IN (SELECT log FROM journal JOIN runs ON number = run WHERE turn > ?)"
)


class RunTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    # Logs

    def number_of(self, log_id: bytes) -> int:
        number: int = self._db.value("SELECT number FROM logs WHERE id = ?", log_id)
        return number

    def log_numbered(self, number: int) -> tuple[bytes, LogName]:
        ((log_id, *name),) = self._db.rows(
            "SELECT id, device, scope, stream FROM logs WHERE number = ?", number
        )
        return log_id, LogName._make(name)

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

        With `since`, only those that have changed after that turn.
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
        log = self.number_of(run.log_id) or db.value(
            "INSERT INTO logs VALUES(NULL, ?, ?, ?, ?, ?) RETURNING number",
            run.log_id,
            *run.log,
            own,
        )
        if not own:
            db.execute("UPDATE logs SET own = false WHERE number = ? AND own", log)
        self._insert(log, run)
        db.execute("DELETE FROM tips WHERE log = ? AND seq = ? AND id = ?", log, *run.parent[1:])
        db.execute("INSERT INTO tips VALUES(?, ?, ?)", log, tip.seq, tip.id)
        self._fold(log, run)

    def rewrite(self, number: int, run: Run) -> None:
        """Store a run again, with other bodies."""
        self._db.execute("UPDATE runs SET operations = ? WHERE number = ?", run.packed, number)

    def get(self, number: int) -> Run:
        return next(self._select("WHERE runs.number = ?", number))

    def find(self, ref: Ref) -> int | None:
        """The number of the run that holds an operation."""
        for number, first_seq, ids in self._around(ref.log, ref.seq, ref.seq):
            if id_at(ids, ref.seq - first_seq) == ref.id:
                return int(number)
        return None

    def holds(self, ref: Ref) -> bool:
        return self.find(ref) is not None

    def holding(self, refs: Iterable[Ref]) -> Iterator[tuple[int, Run, dict[int, Ref]]]:
        """Each run that holds some of these operations: its number, itself, and them by index."""
        found: dict[int, list[Ref]] = {}
        for ref in refs:
            if (number := self.find(ref)) is not None:
                found.setdefault(number, []).append(ref)
        for number, held in found.items():
            run = self.get(number)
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

    def turn(self) -> int:
        """Goes up whenever a run is added or must be looked at again."""
        return self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'journal'") or 0

    def changed_after(self, turn: int, limit: int) -> list[tuple[int, int]]:
        """The turn and number of each run."""
        return self._db.rows("SELECT * FROM journal WHERE turn > ? LIMIT ?", turn, limit)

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
            "INSERT INTO runs VALUES(NULL, ?, ?, ?, ?, ?, ?, ?);"
            "INSERT INTO journal(run) VALUES(last_insert_rowid())",
            log, run.first_seq, run.tip.seq, run.previous, run.signature, run.ids, run.packed,
        )  # fmt: skip

    def _fold(self, log: int, run: Run) -> None:
        """Join the small runs before a new one, each time that a full run's worth has come.

        Entries are mostly written one at a time, and would otherwise be joined at every sending.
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

    def _around(self, log_id: bytes, low_seq: int, high_seq: int) -> list[Any]:
        if high_seq >= 2**62:
            return []  # A target may name any number at all.
        return self._db.rows(
            f"SELECT number, first_seq, ids FROM runs WHERE log = {_LOG} "
            "AND last_seq BETWEEN ? AND ? AND first_seq <= ?",
            log_id,
            low_seq,
            high_seq + limits.MAX_RUN_OPERATIONS,
            high_seq,
        )

    def _select(self, where: str, *values: Any) -> Iterator[Run]:
        for device, scope, stream, *rest in self._db.execute(
            f"SELECT {_RUN} FROM {_RUNS} {where}", *values
        ):
            yield Run(LogName(device, scope, stream), *rest)
