"""From a repository as a person types it to its name, or to a refusal that gives the choices."""

import re
from collections.abc import Callable, Collection

from lorelog.base import git
from lorelog.base import repo_names as names
from lorelog.entries.checks import checked_repo
from lorelog.entries.store import EntryStore
from lorelog.errors import AmbiguousError, InvalidInputError

IN_FULL = "give its folder, its URL or host/owner/name"

_CHOICES_SHOWN = 8


def whole_name(typed: str, config: Callable[[], git.Config]) -> str | None:
    """The name for a URL or a name with its host, which need not be known here. Else None."""
    if typed.startswith(names.COMMIT):
        return typed if re.fullmatch(f"{names.COMMIT}[0-9a-f]{{16}}", typed) else None
    if names.has_host(typed):
        name: str | None = names.repository_name(typed)
    else:
        name = config().name_of(typed) if names.split_url(typed) else None
    if not name:
        return None
    # A host alone names no repository, and on a public host neither does an owner.
    path = name.partition("/")[2]
    is_whole = "/" in path if names.is_public(name) else bool(path)
    # `github:acme/shop` is an address only if git or ssh turns it into one.
    is_address = names.has_host(name) or "@" in typed or "://" in typed
    return name if is_whole and is_address else None


def around_page(name: str, known: Collection[str]) -> str:
    """A browser's address may be that of a page within a known repository."""
    within = [one for one in known if "/" in one and names.canonical(name).startswith(f"{one}/")]
    return max(within, key=len, default=name)


def matching(typed: str, known: Collection[str], current: Callable[[str], str] = str) -> str | None:
    """The known name that is typed or, if there is none, the only repository that ends so."""
    if (name := names.canonical(names.repository_name(typed))) in known:
        return name
    found = {current(name) for name in known if names.ends_with(name, typed)}
    if len(found) > 1:
        raise AmbiguousError(f"several repositories end so; give one of {choices(found)}")
    return next(iter(found), None)


def unknown(known: Collection[str]) -> InvalidInputError:
    some = f"use one of {choices(known)}, or " if known else ""
    return InvalidInputError(f"no known repository is called that; {some}{IN_FULL}")


def choices(known: Collection[str]) -> str:
    return ", ".join(sorted(known)[:_CHOICES_SHOWN]) + ", …" * (len(known) > _CHOICES_SHOWN)


def among_shared(store: EntryStore, typed: str | None) -> str | None:
    """For a workspace's agents, who may learn only of the repositories that the team has.

    A name that fits none is kept, since a program may file its facts under a label of its own.
    """
    name = checked_repo(typed)
    if not name or names.has_host(name):
        return name
    with store.reading():
        shared = store.projection.aliases.table.with_shared_entries()
    return matching(name, shared) or name
