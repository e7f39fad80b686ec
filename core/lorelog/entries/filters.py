"""Which entries a call is about."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Filter:
    """Conditions that must all hold. The empty filter matches every entry."""

    scopes: tuple[str, ...] | None = None
    tags: tuple[str, ...] = ()
    repos: tuple[str | None, ...] | None = None  # None among them stands for global entries
    namespace: str | None = None
    devices: tuple[bytes, ...] | None = None
    agent: str | None = None
    session: str | None = None
    pinned: bool | None = None
    since_us: int | None = None  # inclusive
    until_us: int | None = None  # exclusive
