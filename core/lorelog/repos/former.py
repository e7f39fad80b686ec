"""The other names that a clone's entries and marks may be stored under."""

from lorelog.base import repo_names as names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from lorelog.base.git import Clone
    from lorelog.entries.repo_table import Names


def has_news(clone: Clone, known: Names, in_use: Collection[str]) -> bool:
    """Whether its name has changed, or it may have another that has not been looked into."""
    seen = known.clones.get(clone.key)
    if spellings(clone, in_use).difference(known.former.get(clone.key, ())):
        return True
    return seen.name != names.canonical(clone.name) if seen else bool(candidates(clone, in_use))


def spellings(clone: Clone, in_use: Collection[str]) -> set[str]:
    """The names that are its own remote with an alias left in: as written, or among `in_use`."""
    own = names.canonical(clone.name)
    found = {name for name in in_use if clone.config.is_same(name, own)}
    return {*found, clone.remotes.get(clone.name, own)} - {own}


def candidates(clone: Clone, in_use: Collection[str]) -> set[str]:
    """Those of `in_use` that are its other remotes, its source or its root commit."""
    found = {*clone.remotes, *clone.remotes.values()}
    if clone.source:
        found |= {clone.config.name_of(clone.source) or "", names.remote_name(clone.source) or ""}
    if any(name.startswith(names.COMMIT) for name in in_use):
        found.add(clone.root or "")
    return set(map(names.canonical, found)).intersection(in_use) - {names.canonical(clone.name)}
