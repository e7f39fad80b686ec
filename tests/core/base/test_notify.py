from contextlib import closing

from lorelog.base.notify import ChangeNotifier


def test_a_wait_may_be_overdue_or_last_for_months(tmp_path):
    with closing(ChangeNotifier(tmp_path / "bells")) as notifier:
        assert not notifier.wait(-1)
        notifier.notify()
        assert notifier.wait(100 * 86_400)
