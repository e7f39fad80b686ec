import time
from collections.abc import Iterator
from datetime import UTC, datetime

import pytest

from lorelog.search.periods import period_in

NOW_US = int(datetime(2024, 3, 13, 12, tzinfo=UTC).timestamp()) * 10**6  # a Wednesday


@pytest.fixture(autouse=True)
def in_tokyo() -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("query", "first", "after_last"),
    [
        ("what broke on 2023-05-08?", "2023-05-08", "2023-05-09"),
        ("the 8th of May, 2023", "2023-05-08", "2023-05-09"),
        ("on May 8, 2023", "2023-05-08", "2023-05-09"),
        ("plans from Dec 2023", "2023-12-01", "2024-01-01"),
        ("what we shipped in February", "2024-02-01", "2024-03-01"),
        ("incidents during 2022", "2022-01-01", "2023-01-01"),
        ("yesterday's fix", "2024-03-12", "2024-03-13"),
        ("last Wednesday", "2024-03-06", "2024-03-07"),
        ("last week", "2024-03-04", "2024-03-11"),
        ("three months ago", "2023-12-01", "2024-01-01"),
        ("10 days ago", "2024-03-03", "2024-03-04"),
        ("what did we deploy on Monday", "2024-03-11", "2024-03-12"),
        ("what did we learn this morning", "2024-03-13", "2024-03-14"),
        ("what changed today", "2024-03-13", "2024-03-14"),
        ("what did we decide this month", "2024-03-01", "2024-04-01"),
    ],
)
def test_a_period_is_read_in_the_local_zone(query: str, first: str, after_last: str) -> None:
    period = period_in(query, NOW_US)
    assert period is not None
    midnights = (datetime.fromisoformat(f"{day}T00:00+09:00") for day in (first, after_last))
    assert period.spans_us[-1] == tuple(int(each.timestamp()) * 10**6 for each in midnights)


@pytest.mark.parametrize(
    "query",
    [
        "may I merge",
        "can I deploy today",
        "port 2024",
        "INC-2019",
        "2023-13-45",
        "the last week of a sprint",
        "in market research",
        "in the last week of a sprint",
        "do we deploy on Monday",
    ],
)
def test_other_words_name_no_period(query: str) -> None:
    assert period_in(query, NOW_US) is None


@pytest.mark.parametrize(
    ("query", "start"),
    [
        ("last 3 days", "2024-03-10T00:00"),
        ("outages in the past two weeks", "2024-02-28T00:00"),
        ("over the last week", "2024-03-06T00:00"),
        ("the past 2 hours", "2024-03-13T19:00"),
        ("new rules since May", "2023-05-01T00:00"),
        ("since Monday", "2024-03-11T00:00"),
        ("since 2024-02-20", "2024-02-20T00:00"),
        ("since last week", "2024-03-04T00:00"),
        ("what broke recently", "2024-02-28T00:00"),
    ],
)
def test_some_periods_run_up_to_now(query: str, start: str) -> None:
    period = period_in(query, NOW_US)
    start_us = int(datetime.fromisoformat(f"{start}+09:00").timestamp()) * 10**6
    assert period is not None and period.spans_us == ((start_us, NOW_US + 1),)
