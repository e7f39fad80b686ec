"""What a killed process leaves on its disk, and what a failing disk does to a stored run.

Only rows of the `runs` table get a flipped bit. `bench.corruption` damages the rest of a home.
"""

import shutil
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

import apsw

from lorelog.engine.store.database import Database

_CHANGES = ("INSERT", "REPLACE", "UPDATE", "DELETE")
_SEQ_BITS = 4  # so that a changed number is often that of another operation


def photograph(home: Path, to: Path) -> Path:
    """The files of an open home as they are this instant, its write-ahead log among them."""
    shutil.copytree(home, to, ignore=shutil.ignore_patterns("*-shm"), copy_function=shutil.copyfile)
    return to


def set_fuse(db: Database, changes: int, blow: Callable[[str], None]) -> None:
    """Call `blow` just after so many more statements that change or commit something."""
    remove_fuse(db)
    execute, is_dirty = db.execute, False

    def counted(sql: str, *values: Any) -> apsw.Cursor:
        nonlocal changes, is_dirty
        cursor = execute(sql, *values)
        commits = is_dirty and sql == "COMMIT"
        if commits or sql.startswith(_CHANGES):
            changes, is_dirty = changes - 1, not commits
            if changes == 0:
                cursor.close(force=True)
                blow("just after a commit" if commits else "within a transaction")
        return cursor

    vars(db)["execute"] = counted


def remove_fuse(db: Database) -> None:
    vars(db).pop("execute", None)


def flip_bit(db: Database, number: int, column: str, rng: Random, part: bytes) -> bytes:
    """Change one bit of a column in a run's row, within `part` if given. Returns the new part."""
    with db.write(durable=False):
        value = db.value(f"SELECT {column} FROM runs WHERE number = ?", number)
        if isinstance(value, int):
            value ^= 1 << rng.randrange(_SEQ_BITS)
        else:
            old = part or value
            new = int.from_bytes(old) ^ 1 << rng.randrange(8 * len(old))
            part = new.to_bytes(len(old))
            value = value.replace(old, part)
        db.execute(f"UPDATE runs SET {column} = ? WHERE number = ?", value, number)
    return part
