"""A query, as each part of ranking reads it."""

from dataclasses import dataclass

from lorelog.search.embedders import Reading
from lorelog.search.periods import Period


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    reading: Reading | None  # None when only keywords can be used
    period: Period | None
