"""A query, as each part of ranking reads it."""

from dataclasses import dataclass

from lorelog.search.embedders import TextEmbedding
from lorelog.search.periods import Period


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    embedding: TextEmbedding | None  # None when only keywords can be used
    period: Period | None
    latest_us: int  # An entry with a later date has a wrong one.
