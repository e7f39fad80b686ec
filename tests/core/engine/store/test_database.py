from contextlib import closing

import pytest

from lorelog.engine.store.database import Database


def test_the_stamp_changes_with_each_write_and_undoing_by_anyone_and_not_otherwise(tmp_path):
    def opened():
        return closing(Database(tmp_path / "some.db", "", lambda: None, [""]))

    def stamp():
        with ours.read():
            return ours.stamp()

    with opened() as ours, opened() as theirs:
        stamps = [stamp()]
        for db in (ours, theirs):
            with db.write():
                db.set_meta("name", db is ours)
            stamps.append(stamp())
        with pytest.raises(ZeroDivisionError), ours.write():
            ours.set_meta("name", 2)
            stamps.append(stamp())
            raise ZeroDivisionError
        stamps.append(stamp())

        assert (len(set(stamps)), stamp()) == (5, stamps[-1])


def test_a_read_sees_the_state_that_its_stamp_is_of(tmp_path):
    ours, theirs = (Database(tmp_path / "some.db", "", lambda: None, [""]) for _ in range(2))
    with closing(ours), closing(theirs), ours.read():
        before = ours.stamp()
        with theirs.write():
            theirs.set_meta("name", 1)

        assert (ours.get_meta("name"), ours.stamp()) == (None, before)


def test_an_error_that_is_still_held_keeps_no_old_snapshot_open(tmp_path):
    ours, theirs = (Database(tmp_path / "some.db", "", lambda: None, [""]) for _ in range(2))
    with closing(ours), closing(theirs):
        with theirs.write():
            theirs.set_meta("one", 1)
            theirs.set_meta("two", 2)
        with pytest.raises(ZeroDivisionError), ours.read():
            half_read = ours.execute("SELECT * FROM facts")
            next(half_read)[1] / 0
        with theirs.write():
            theirs.set_meta("one", 3)

        with ours.read():
            assert ours.get_meta("one") == 3
