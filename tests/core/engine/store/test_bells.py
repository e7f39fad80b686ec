from contextlib import closing

from lorelog.engine.store.bells import Bell


def test_a_wait_may_be_overdue_or_last_for_months(tmp_path):
    with closing(Bell(tmp_path / "bells")) as bell:
        assert not bell.wait(-1)
        bell.ring()
        assert bell.wait(100 * 86_400)
