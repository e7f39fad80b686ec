from datetime import UTC, date, datetime

import pytest

from lorelog import InvalidInputError
from lorelog.base.times import to_datetime, to_us

NOW = to_us(datetime(2027, 3, 10, 12, 0, tzinfo=UTC), 0)


def read(when, **options):
    return to_datetime(to_us(when, NOW, **options))


def local(*parts):
    return datetime(*parts).astimezone()


@pytest.mark.parametrize(
    "when",
    [
        "2026-03-25T14:30:00Z",
        "2026-03-25 14:30+00:00",
        "2026-03-25t15:30:00.000+0100",
        "2026-03-25 14:30:00 UTC",
        "Wed, 25 Mar 2026 14:30:00 GMT",
        "March 25, 2026 2:30 PM +00:00",
        "25/03/2026 14:30 UTC",
        "Wed Mar 25 2026 15:30:00 GMT+0100",
        "2026-03-25 09:30 UTC-5",
        1774449000,
        1774449000.0,
        "1774449000000",
    ],
)
def test_a_moment_may_be_spelled_in_many_ways(when):
    assert read(when) == datetime(2026, 3, 25, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "day", ["2026-03-25", "2026/3/25", "25.03.2026", "3/25/2026", date(2026, 3, 25)]
)
def test_a_day_runs_from_local_midnight_to_the_next(day):
    assert (read(day), read(day, day_end=True)) == (local(2026, 3, 25), local(2026, 3, 26))


def test_a_date_and_time_without_punctuation_is_no_count_of_milliseconds():
    assert read("202603251430") == local(2026, 3, 25, 14, 30)


def test_a_span_reaches_back_unless_it_is_an_expiry():
    assert read("2d") == read("48 hours ago", future=True) == datetime(2027, 3, 8, 12, tzinfo=UTC)
    assert read("2d", future=True) == datetime(2027, 3, 12, 12, tzinfo=UTC)


@pytest.mark.parametrize("when", ["01/02/2026", "March 3", "2026-03-25 14:30 CST", "7", "6M"])
def test_what_could_mean_two_moments_is_refused(when):
    with pytest.raises(InvalidInputError, match="ambiguous"):
        read(when)


@pytest.mark.parametrize("when", ["", "soon", "2026-13-45", "999999y", True, [2026]])
def test_what_is_no_moment_is_refused(when):
    with pytest.raises(InvalidInputError):
        read(when)
