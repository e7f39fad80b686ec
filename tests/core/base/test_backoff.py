from random import Random

from lorelog.base.backoff import backoff_seconds


def test_a_wait_doubles_up_to_the_longest_however_many_retries_fail():
    waits = [backoff_seconds(retries, 0.5, 3) for retries in (0, 1, 2, 3, 10**6)]

    assert waits == [0.5, 1, 2, 3, 3]


def test_jitter_shortens_a_wait_by_up_to_half():
    rng = Random(0)

    waits = [backoff_seconds(9, 1, 8, rng.uniform) for _ in range(100)]

    assert 4 <= min(waits) < 5 and 7 < max(waits) <= 8
