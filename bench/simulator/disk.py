"""What a killed process leaves on its disk."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import apsw

from lorelog.store.database import Database

_CHANGES = ("INSERT", "REPLACE", "UPDATE", "DELETE")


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
