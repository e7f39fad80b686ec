"""Each database has its own version, and moves on from an older one whole or not at all."""

import subprocess
import sys
from contextlib import closing

import apsw
import pytest

from lorelog import DamagedError, StoreError
from lorelog.engine.store.database import Database

SCHEMA = "CREATE TABLE notes(text TEXT);"
STEPS = ["", "ALTER TABLE notes ADD size INTEGER; UPDATE notes SET size = length(text);"]


def opened(path, migrations=("",)):
    return closing(Database(path, SCHEMA, lambda: None, migrations))


def version_of(path):
    with closing(apsw.Connection(str(path))) as connection:
        return connection.pragma("user_version")


@pytest.fixture
def older(tmp_path):
    with opened(path := tmp_path / "some.db") as db, db.write():
        db.execute("INSERT INTO notes VALUES('four')")
    return path


def test_an_older_file_is_migrated_and_the_other_databases_keep_their_versions(older, tmp_path):
    with opened(other := tmp_path / "other.db"), opened(older, STEPS) as db, db.read():
        assert (db.rows("SELECT * FROM notes"), db.damage()) == ([("four", 4)], [])

    assert (version_of(older), version_of(other)) == (3, 2)
    with pytest.raises(StoreError, match=r"newer Lorelog \(format 3 of some\.db"), opened(older):
        pass


def test_a_migration_that_is_killed_halfway_leaves_the_older_file_and_runs_again(older):
    script = f"""
import os, pathlib
from lorelog.engine.store import database, schema
schema.checksum = lambda *_: os.kill(os.getpid(), 9)
steps = ["", {STEPS[1]!r} + "SELECT checksum(1);"]
database.Database(pathlib.Path({str(older)!r}), {SCHEMA!r}, lambda: None, steps)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9

    assert version_of(older) == 2
    with opened(older, STEPS) as db, db.read():
        assert db.rows("SELECT * FROM notes") == [("four", 4)]


def test_a_changed_value_is_refused_and_not_used(older):
    with opened(older) as db:
        with db.write():
            db.set_meta("cursor", 4)
            db.execute("UPDATE facts SET value = 5 WHERE name = 'cursor'")

        with pytest.raises(DamagedError, match="lorelog repair"), db.read():
            db.get_meta("cursor")
