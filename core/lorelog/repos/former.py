"""What a clone was probably called before this computer first looked at it."""

from lorelog.repos import names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from lorelog.git import Clone


def spellings(clone: "Clone", known: "Collection[str]") -> set[str]:
    """The names that are its own remote with an alias left in: as written, or among `known`."""
    own = names.canonical(clone.name)
    alike = (name for name in known if names.last_part(name) == names.last_part(own))
    found = {name for name in alike if clone.config.expanded(name) == own}
    return {*found, clone.remotes.get(clone.name, own)} - {own}


def candidates(clone: "Clone", known: "Collection[str]") -> set[str]:
    """Those of `known` that are its other remotes, its source or its root commit."""
    found = {*clone.remotes, *clone.remotes.values()}
    if clone.source:
        found |= {clone.config.name_of(clone.source) or "", names.remote_name(clone.source) or ""}
    if any(name.startswith(names.COMMIT) for name in known):
        found.add(clone.root or "")
    return set(map(names.canonical, found)).intersection(known) - {names.canonical(clone.name)}
