"""The operation that makes two names one repository's, and what all such operations add up to.

The result depends only on the operations held, so devices that hold the same ones agree. An alias
in `me` is its person's own, and one in the team scope is everyone's.
"""

from collections.abc import Iterable, Iterator

from lorelog.base import repo_names as names
from lorelog.base.encoding import MalformedError, Record, decode
from lorelog.engine.log.header_table import HeaderTable
from lorelog.engine.log.operation import Ref
from lorelog.engine.log.run_table import RunTable
from lorelog.engine.roster.access import TEAM
from lorelog.engine.roster.authority import RosterAuthority
from lorelog.engine.store.database import Database
from lorelog.entries.content import EntryKind, Label, Moment
from lorelog.entries.repo_table import Names, RepoTable


class Alias(Record, frozen=True):
    """The repository that was called `former` is now called `name`.

    With no `name`, it takes back every earlier alias that has `former` at either end.
    """

    former: Label
    name: Label | None
    at_us: Moment  # later than that of any alias that its author held


def resolve(aliases: Iterable[Alias]) -> dict[str, str]:
    """The current name for each name that has another. The aliases come oldest first."""
    links: list[tuple[str, str]] = []
    for alias in aliases:
        former = names.canonical(alias.former)
        if alias.name is None:
            links = [link for link in links if former not in link]
        else:
            links.append((former, names.canonical(alias.name)))
    groups, held = _grouped(links)
    left = {former for former, _ in held}
    # The best name is one that nothing has replaced, and of several the one given last.
    best = sorted((name for _, name in held), key=lambda name: (names.rank(name), name not in left))
    current = {groups.root(name): name for name in best}
    return {
        name: now for link in held for name in link if (now := current[groups.root(name)]) != name
    }


class _Groups:
    """A union-find structure."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}

    def root(self, name: str) -> str:
        while (parent := self._parents.get(name, name)) != name:
            self._parents[name] = name = self._parents.get(parent, parent)
        return name

    def join(self, one: str, other: str) -> None:
        self._parents[self.root(one)] = self.root(other)


def _grouped(links: list[tuple[str, str]]) -> tuple[_Groups, list[tuple[str, str]]]:
    """The groups, and the links that hold. A name with two successors was only their template."""
    groups = _Groups()
    successors: dict[str, list[str]] = {}
    for former, name in links:
        if names.is_local(former) or names.last_part(former) == names.last_part(name):
            groups.join(former, name)  # A transfer, a fork or another spelling is beyond doubt.
        else:
            successors.setdefault(former, []).append(name)
    for former, later in sorted(successors.items(), key=lambda item: len(set(item[1]))):
        apart = [name for name in later if groups.root(name) != groups.root(former)]
        if 1 in (len(set(map(groups.root, apart))), len(set(map(names.last_part, apart)))):
            for name in apart:
                groups.join(former, name)
    return groups, [link for link in links if groups.root(link[0]) == groups.root(link[1])]


class Aliases:
    """Keeps the table of names equal to what the log says. All calls need an open transaction."""

    def __init__(self, db: Database, authority: RosterAuthority) -> None:
        self.table = RepoTable(db)
        self._db = db
        self._authority = authority
        self._headers = HeaderTable(db)
        self._runs = RunTable(db)
        self._known: tuple[object, Names] | None = None

    def known(self) -> Names:
        stamp = self._db.stamp()
        if self._known is None or self._known[0] != stamp:
            self._known = stamp, Names(self._db)
        return self._known[1]

    def project(self) -> list[Ref]:
        """Returns the entries whose repository may now have another name."""
        held, before = self.held(), self.table.current_names()
        team = self._authority.access().scopes[TEAM]
        after = resolve(alias for alias, _ in held)
        self.table.set_names(after, resolve(alias for alias, scope in held if scope == team))
        changed = {before.get(name, name) for name, _ in before.items() ^ after.items()}
        return [
            Ref(self._runs.log_numbered(log)[0], seq, id)
            for name in sorted(changed)
            for log, seq, id in self.table.entries_in(name)
        ]

    def held(self) -> list[tuple[Alias, bytes]]:
        """The aliases that have effect, oldest first, each with its scope."""
        return [(alias, scope) for _, _, alias, scope in sorted(self._read())]

    def _read(self) -> Iterator[tuple[int, bytes, Alias, bytes]]:
        for scope in self._authority.access().entry_scopes:
            headers = self._headers.of_kind(scope, EntryKind.ALIAS)
            refs = (header.ref for header in headers if self._authority.has_effect(header))
            for header, payload in self._runs.read(refs):
                try:
                    alias = decode(payload, Alias)
                except MalformedError:
                    continue  # Its body is absent, or its author wrote it wrongly.
                yield alias.at_us, header.ref.id, alias, scope
