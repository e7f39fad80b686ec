"""Which entries a call is about."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

from lorelog.base.times import When

NO_NAMESPACE = ""


class Filters(TypedDict, total=False):
    """A filter as callers write it, in keywords."""

    scope: str | None
    tags: Iterable[str] | str | None  # all of them
    metadata: Mapping[str, Any] | None  # these values, or operators as in {"stars": {"$gte": 3}}
    repo: str | None  # that repository alone
    repos: Iterable[str | None] | None  # any of these; None among them stands for global entries
    namespace: str | None  # without it, only the entries that have none
    under: str | None  # this namespace and those below it: `users.1` covers `users.1.notes`
    all_namespaces: bool | None
    author: str | None  # a person or a device
    agent: str | None
    session: str | None
    pinned: bool | None
    retired: bool | None  # True for the retired entries, which are otherwise left out
    contested: bool | None  # disputed ones included
    path: str | None  # tied to this file, folder or pattern
    since: When | None  # of the last change
    until: When | None  # a day is included whole


@dataclass(frozen=True, slots=True)
class Filter:
    """Conditions that must all hold. The empty filter matches every entry."""

    scopes: tuple[str, ...] | None = None
    tags: tuple[str, ...] = ()
    metadata: tuple[tuple[str, str], ...] = ()  # the conditions of `metadata_filter`
    repos: tuple[str | None, ...] | None = None  # None among them stands for global entries
    namespace: str | None = None  # `NO_NAMESPACE` for the entries that have none; None for any
    under: str | None = None  # that namespace, and those whose names go on from it with a dot
    devices: tuple[bytes, ...] | None = None
    agent: str | None = None
    session: str | None = None
    pinned: bool | None = None
    retired: bool | None = None
    or_replaced: bool = False  # A retired entry that has a successor matches either `retired`.
    contested: bool | None = None
    path: str | None = None
    since_us: int | None = None  # inclusive
    until_us: int | None = None  # exclusive
