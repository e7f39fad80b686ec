"""What people and devices are called."""

import os

from lorelog import limits
from lorelog.base import git
from lorelog.errors import InvalidInputError


def checked_name(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= limits.MAX_NAME_CHARS or not name.isprintable():
        raise InvalidInputError(
            f"a name must be 1 to {limits.MAX_NAME_CHARS} characters on one line; choose another"
        )
    return name


def first_names(person: str | None, device: str | None) -> tuple[str, str]:
    """The names of a new home: those given, or else git's user name and the host name."""
    import platform  # slow to import, and needed once

    person = person or os.environ.get("LORELOG_NAME")
    person = person or _tidy(git.user_name() or os.environ.get("USER", "")) or "someone"
    device = device or os.environ.get("LORELOG_DEVICE_NAME")
    device = device or _tidy(platform.node().partition(".")[0]) or "computer"
    return checked_name(person), checked_name(device)


def _tidy(name: str) -> str:
    return "".join(filter(str.isprintable, name))[: limits.MAX_NAME_CHARS].strip()
