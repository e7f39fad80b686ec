"""Which entries a call is about."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypedDict

from lorelog.base.times import When

NO_NAMESPACE = ""


class Filters(TypedDict, total=False):
    """A filter as callers write it, in keywords."""

    scope: str | None
    tags: Iterable[str] | str | None  # all of them
    repo: str | None  # that repository alone
    repos: Iterable[str | None] | None  # any of these; None among them stands for global entries
    namespace: str | None  # without it, only the entries that have none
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
    repos: tuple[str | None, ...] | None = None  # None among them stands for global entries
    namespace: str | None = None  # `NO_NAMESPACE` for the entries that have none; None for any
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
