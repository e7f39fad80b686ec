"""Who has anything of their own here, and each device's last call. Calls need a transaction."""

from lorelog.engine.store.database import Database

SCHEMA = """
CREATE TABLE accounts(person BLOB PRIMARY KEY, is_unread INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE evaluations(
    person BLOB, month TEXT, count INTEGER NOT NULL, PRIMARY KEY(person, month)
) WITHOUT ROWID;
CREATE TABLE calls(device BLOB PRIMARY KEY, number INTEGER NOT NULL) WITHOUT ROWID;
"""


class AccountTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def people(self) -> list[bytes]:
        return self._db.column("SELECT person FROM accounts")

    def set_unread(self, person: bytes, is_unread: bool) -> None:
        """Whether the evaluator has yet to read some of their uploads."""
        self._db.execute("REPLACE INTO accounts VALUES(?, ?)", person, is_unread)

    def is_unread(self, person: bytes) -> bool:
        return bool(self._db.value("SELECT is_unread FROM accounts WHERE person = ?", person))

    def remove(self, person: bytes) -> None:
        self._db.execute("DELETE FROM accounts WHERE person = ?", person)

    def evaluations(self, person: bytes, month: str) -> int:
        where = "person = ? AND month = ?"
        return self._db.value(f"SELECT count FROM evaluations WHERE {where}", person, month) or 0

    def count_evaluation(self, person: bytes, month: str) -> None:
        self._db.execute("DELETE FROM evaluations WHERE month != ?", month)
        self._db.execute(
            "INSERT INTO evaluations VALUES(?, ?, 1) ON CONFLICT DO UPDATE SET count = count + 1",
            person,
            month,
        )

    def last_call(self, device: bytes) -> int:
        return self._db.value("SELECT number FROM calls WHERE device = ?", device) or 0

    def set_last_call(self, device: bytes, number: int) -> None:
        self._db.execute("REPLACE INTO calls VALUES(?, ?)", device, number)
