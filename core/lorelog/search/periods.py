"""Reads the time that a query names, such as `in May 2023` or `last week`, in the local zone.

It is a hint for ranking and never a filter. English and ISO 8601 dates are understood.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np

from lorelog.search.arrays import Floats, Ints

_DAY_US = 86_400_000_000
# What happens on a day is often written down in the days after, and seldom before.
_FADE_BEFORE_US = 2 * _DAY_US
_FADE_AFTER_US = 7 * _DAY_US
_YEARS_BACK = 10  # for a date without a year

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_WITHIN = r"(?:in|during|of|since|last|early|late|mid)[ -]"
_DATES = [  # the most exact first
    re.compile(rf"\b{form}")
    for form in (
        rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?(?!\d)",
        rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
        rf"{_MONTH},? (?:of )?{_YEAR}",
        rf"{_WITHIN}{_MONTH}",
        rf"(?:{_WITHIN}|(?:spring|summer|autumn|fall|winter) ){_YEAR}",
    )
]
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_COUNTS = _NUMBERS | {"last": 1, "yesterday": 1}
_UNIT = "(?P<unit>day|week|month|year)"
_RELATIVE = [
    re.compile(rf"\b{form}\b")
    for form in (
        rf"(?P<count>\d{{1,3}}|{'|'.join(_NUMBERS)}) {_UNIT}s? ago",
        rf"(?<!the )(?P<count>last) (?P<unit>week|month|year|{'|'.join(_WEEKDAYS)})",
        r"(?P<count>yesterday)",
    )
]
# "Can I deploy today?" is not about today's entries, but "what changed today?" is.
_PRESENT = re.compile(rf"\b(?:today|this {_UNIT})\b")
_PAST_TENSE = re.compile(r"\b(?:did|was|were|had|(?:what|who|we|i|you) \w\w+[^e\W]ed)\b")


@dataclass(frozen=True, slots=True)
class Period:
    phrase: str  # the words of the query that name it
    spans_us: tuple[tuple[int, int], ...]  # several, if it names no year

    def closeness(self, created_us: Ints) -> Floats:
        """1 for a time within the period, fading to 0 outside it."""
        closeness = np.zeros(len(created_us), np.float32)
        oldest_us, newest_us = created_us.min(), created_us.max()
        for start_us, end_us in self.spans_us:
            from_us, until_us = start_us - 4 * _FADE_BEFORE_US, end_us + 4 * _FADE_AFTER_US
            if from_us < newest_us and oldest_us < until_us:
                near = np.flatnonzero((from_us < created_us) & (created_us < until_us))
                early = (start_us - created_us[near]) / _FADE_BEFORE_US
                late = (created_us[near] - end_us) / _FADE_AFTER_US
                closeness[near] = np.exp(-np.maximum(early, late).clip(min=0))
        return closeness


def period_in(query: str, now_us: int) -> Period | None:
    text = query.lower()
    today = datetime.fromtimestamp(now_us / 1e6).astimezone().date()
    for pattern in _DATES:
        if (match := pattern.search(text)) and (spans := _named(match.groupdict(), today)):
            return Period(match[0], spans)
    for pattern in (*_RELATIVE, _PRESENT):
        if (match := pattern.search(text)) and (pattern != _PRESENT or _PAST_TENSE.search(text)):
            said = match.groupdict()
            count, unit = said.get("count", "0"), said.get("unit") or "day"
            return Period(match[0], (_ago(_COUNTS.get(count) or int(count), unit, today),))
    return None


def _named(said: dict[str, str], today: date) -> tuple[tuple[int, int], ...]:
    year, month, day = said.get("year"), said.get("month"), said.get("day")
    if month and month.isalpha():
        month = str(_MONTHS.split().index(month[:3]) + 1)
    spans = []
    for each in [int(year)] if year else range(today.year - _YEARS_BACK, today.year + 1):
        with suppress(ValueError):  # There is no such day.
            start = date(each, int(month or 1), int(day or 1))
            spans.append(_span(start, "day" if day else "month" if month else "year"))
    return tuple(spans)


def _ago(count: int, unit: str, today: date) -> tuple[int, int]:
    if unit in _WEEKDAYS:
        count, unit = (today.weekday() - _WEEKDAYS.index(unit) - 1) % 7 + 1, "day"
    starts = {
        "day": today - timedelta(days=count),
        "week": today - timedelta(days=today.weekday(), weeks=count),
        "month": _months_on(today, -count),
        "year": date(today.year - count, 1, 1),
    }
    return _span(starts[unit], unit)


def _span(start: date, unit: str) -> tuple[int, int]:
    ends = {
        "day": start + timedelta(days=1),
        "week": start + timedelta(weeks=1),
        "month": _months_on(start, 1),
        "year": _months_on(start, 12),
    }
    return _midnight_us(start), _midnight_us(ends[unit])


def _months_on(day: date, count: int) -> date:
    """The first of the month that is `count` months on."""
    year, month = divmod(day.year * 12 + day.month - 1 + count, 12)
    return date(year, month + 1, 1)


def _midnight_us(day: date) -> int:
    return int(datetime.combine(day, datetime.min.time()).timestamp()) * 1_000_000
