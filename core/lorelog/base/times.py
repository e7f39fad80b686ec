"""Moments as people write them, and as the log stores them: microseconds since 1970, in UTC."""

import re
import time
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta

from lorelog.errors import InvalidInputError

Clock = Callable[[], int]
When = datetime | date | str | int | float

MIN_US = -(10**16)  # the year 1653
MAX_US = 253_402_000_000 * 10**6  # a few days before the end of 9999, in any time zone

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_DAY = timedelta(days=1)
_SPAN = re.compile(
    r"(?:in )?(\d{1,6}) ?(s|m|h|d|w|y|(?:sec|second|min|minute|hour|day|week|month|year)s?)( ago)?"
)
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "y": 31_536_000}
_NAMED_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}


def now_us() -> int:
    return time.time_ns() // 1000


def to_datetime(moment_us: int) -> datetime:
    return _EPOCH + timedelta(microseconds=moment_us)


def to_datetime_or_none(moment_us: int | None) -> datetime | None:
    return None if moment_us is None else to_datetime(moment_us)


def iso(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def iso_or_none(moment_us: int | None) -> str | None:
    return None if moment_us is None else iso(to_datetime(moment_us))


def to_us(when: When, now: int, *, future: bool = False, day_end: bool = False) -> int:
    """Read a moment. Without a time zone it is in the user's.

    A span such as `30d` reaches back from now, or ahead with `future`. A day stands for its start,
    or with `day_end` for its end. A number is seconds or milliseconds since 1970.
    """
    try:
        read = _read(when, to_datetime(now), future)
        if not 1700 < read.year < 9999:  # as in 9999-12-31, written to mean for ever
            return MIN_US if read.year <= 1700 else MAX_US
        if not isinstance(read, datetime):
            read = datetime.combine(read + _DAY if day_end else read, datetime.min.time())
        moment = ((read if read.tzinfo else read.astimezone()) - _EPOCH) // _MICROSECOND
    except InvalidInputError:
        raise
    except ValueError, OverflowError, TypeError, OSError:
        raise InvalidInputError(
            "that is not a date; write it as 2027-03-01, 2027-03-01T14:00 or a span such as 30d"
        ) from None
    return max(MIN_US, min(moment, MAX_US))


def _read(when: When, now: datetime, future: bool) -> date:
    if isinstance(when, date):
        return when
    text = str(when).strip().lower()[:100]
    if re.fullmatch(r"(?!20\d{10}$)\d{9,13}(\.\d+)?|0", text):  # 202703011400 is spelled out
        number = float(text)
        return _EPOCH + timedelta(seconds=number / 1000 if number >= 1e11 else number)
    if text in _NAMED_DAYS:
        return now.astimezone().date() + _NAMED_DAYS[text] * _DAY
    if span := _SPAN.fullmatch(text):
        count, unit, ago = span.groups()
        if unit == "m" and "M" in str(when):
            raise InvalidInputError(f"{count}M is ambiguous; write {count}min or {count}months")
        seconds = 30 * 86_400 if unit.startswith("month") else _UNIT_SECONDS[unit[0]]
        ahead = (future or text.startswith("in ")) and not ago
        return now + timedelta(seconds=int(count) * seconds * (1 if ahead else -1))
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return date.fromisoformat(text)
    if re.fullmatch(r"\d{4}-\d\d-\d\d[t ]\d\d[\d:.]*(z|[+-][\d:]+)?", text):
        return datetime.fromisoformat(text.upper())
    return _read_spelled_out(text.upper())


def _read_spelled_out(text: str) -> date:
    from dateutil import parser  # slow to import, and seldom needed

    def zone(name: str | None, offset_seconds: int | None) -> int | None:
        if name and offset_seconds is None:
            raise InvalidInputError(f"the time zone {name} is ambiguous; write it as in +01:00")
        return offset_seconds

    text = re.sub(r"(GMT|UTC)(?=[+-]\d)", " ", text)  # Dateutil would take GMT+1 for -01:00.
    # Whatever the text leaves out or leaves open comes out differently in the two readings.
    year_first = bool(re.match(r"\d{4}", text))
    one, other = (
        parser.parse(text, default=default, dayfirst=day_first and not year_first, tzinfos=zone)
        for default, day_first in (
            (datetime.fromisoformat("2000-01-01T00:00"), False),
            (datetime.fromisoformat("2004-03-02T01:00"), True),
        )
    )
    if one.date() != other.date():
        raise InvalidInputError(f"the date {text[:40]} is ambiguous; write it as in 2027-03-01")
    return one if one == other else one.date()
