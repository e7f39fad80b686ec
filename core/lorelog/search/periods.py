"""Reads the time that a query names, such as `in May 2023` or `last week`, in the local zone.

It is a hint for ranking, unless the query asks about nothing but that time. English
and ISO 8601 dates are understood.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np

from lorelog.search import terms
from lorelog.search.arrays import Floats, Ints, Mask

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
_NUMBERS |= {"seven": 7, "eight": 8, "nine": 9, "ten": 10, "couple of": 2, "few": 3}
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
_DAYS_IN = {"hour": 1 / 24, "day": 1, "week": 7, "month": 31, "year": 366}
_COUNT = rf"\d{{1,3}}|{'|'.join(_NUMBERS)}"
# These run up to now. "The last week of a sprint" is none of them.
_LATELY = re.compile(
    rf"\b(?:(?:last|past) (?P<count>{_COUNT})|past|(?:in|over|for|during) the last) "
    r"(?P<unit>hour|day|week|month|year)s?\b(?! of\b)"
)
_RECENTLY, _RECENT_DAYS = re.compile(r"\b(?:recently|lately)\b"), 14
_ON_WEEKDAY = re.compile(rf"\b(?:on|since) (?P<unit>{'|'.join(_WEEKDAYS)})\b")
# With no other words than these, a query asks for whatever is from its time.
_ANYTHING = """
add added anything change changed changes decide decided decisions else entries everything facts
happen happened learn learned learnt list memories new news notes recap record recorded remember
remembered save saved show since summarise summarize summary team tell things update updated updates
went work worked working write written wrote
"""
# "Can I deploy today?" is not about today's entries, but "what changed today?" is.
_PRESENT = re.compile(rf"\b(?:today|tonight|this (?:morning|afternoon|evening|{_UNIT}))\b")
_PAST_TENSE = re.compile(r"\b(?:did|was|were|had|(?:what|who|we|i|you) \w\w+[^e\W]ed)\b")


@dataclass(frozen=True, slots=True)
class Period:
    phrase: str  # the words of the query that name it
    spans_us: tuple[tuple[int, int], ...]  # several, if it names no year
    is_all: bool = False  # whether the query asks about nothing else

    def closeness(self, times_us: Ints) -> Floats:
        """1 for a time within the period, fading to 0 outside it."""
        closeness = np.zeros(len(times_us), np.float32)
        oldest_us, newest_us = times_us.min(), times_us.max()
        for start_us, end_us in self.spans_us:
            from_us, until_us = start_us - 4 * _FADE_BEFORE_US, end_us + 4 * _FADE_AFTER_US
            if from_us < newest_us and oldest_us < until_us:
                near = np.flatnonzero((from_us < times_us) & (times_us < until_us))
                early = (start_us - times_us[near]) / _FADE_BEFORE_US
                late = (times_us[near] - end_us) / _FADE_AFTER_US
                closeness[near] = np.exp(-np.maximum(early, late).clip(min=0))
        return closeness

    def includes(self, times_us: Ints) -> Mask:
        within = [(start <= times_us) & (times_us < end) for start, end in self.spans_us]
        included: Mask = np.logical_or.reduce(within)
        return included


def period_in(query: str, now_us: int) -> Period | None:
    text = query.lower()
    if not (period := _first_in(text, now_us)):
        return None
    spans, rest = period.spans_us, text.replace(period.phrase, " ")
    is_since = period.phrase.startswith("since") or f"since {period.phrase}" in text
    if is_since and (begun := [start for start, _ in spans if start <= now_us]):
        spans = ((begun[-1], now_us + 1),)
    return Period(period.phrase, spans, is_all=set(terms.words(rest)) <= set(_ANYTHING.split()))


def _first_in(text: str, now_us: int) -> Period | None:
    today = datetime.fromtimestamp(now_us / 1e6).astimezone().date()
    for pattern in _DATES:
        if (match := pattern.search(text)) and (spans := _named(match.groupdict(), today)):
            return Period(match[0], spans)
    if match := _LATELY.search(text):
        units = _COUNTS.get(match["count"] or "a") or int(match["count"])
        return Period(match[0], (_up_to(now_us, units * _DAYS_IN[match["unit"]]),))
    is_past = bool(_PAST_TENSE.search(text))
    for pattern in (*_RELATIVE, _PRESENT, _ON_WEEKDAY):
        match = pattern.search(text)
        if match and (is_past or pattern in _RELATIVE or match[0].startswith("since")):
            said = match.groupdict()
            count, unit = said.get("count", "0"), said.get("unit") or "day"
            return Period(match[0], (_ago(_COUNTS.get(count) or int(count), unit, today),))
    if match := _RECENTLY.search(text):
        return Period(match[0], (_up_to(now_us, _RECENT_DAYS),))
    return None


def _up_to(now_us: int, days: float) -> tuple[int, int]:
    """Days are whole, so "the last 3 days" includes all of the day three days ago."""
    start_us = now_us - int(days * _DAY_US)
    if days >= 1:
        start_us = _midnight_us(datetime.fromtimestamp(start_us / 1e6).astimezone().date())
    return start_us, now_us + 1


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
