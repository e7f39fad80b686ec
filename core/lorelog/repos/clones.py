"""Following a clone through changes of its name, and telling the team what it needs to know.

To git, a repository that was renamed and a copy of a template that was pointed at a new project
look the same: a clone's remote has changed. `_is_same_repository` tells them apart. A rename
becomes an alias. A new project takes along only the entries that were written in its own clone.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from lorelog import limits
from lorelog.base import repo_names as names
from lorelog.base.encoding import encode
from lorelog.base.git import Clone, clone_at, repository_at
from lorelog.base.times import MAX_US
from lorelog.engine.log.operation import NewOperation
from lorelog.engine.roster.access import ME, TEAM
from lorelog.entries.aliases import Alias
from lorelog.entries.content import EntryKind
from lorelog.entries.reader import Reader
from lorelog.entries.repo_table import KnownClone, Names, as_known
from lorelog.entries.store import EntryStore
from lorelog.entries.writer import Writer
from lorelog.errors import AmbiguousError, InvalidInputError, NotAllowedError, StoreError
from lorelog.repos import former
from lorelog.repos.assignments import Assignments
from lorelog.repos.marks import Marks
from lorelog.secrets import find_secret_in

_RECHECKED_ENTRIES = 1_000  # Looking through this many again costs less than noting the place.


class Clones:
    def __init__(self, store: EntryStore, reader: Reader, writer: Writer) -> None:
        self._store = store
        self._reader = reader
        self._writer = writer
        self._aliases = store.projection.aliases
        self._table = self._aliases.table

    def known(self) -> Names:
        with self._store.reading():
            return self._aliases.known()

    def follow(self, clone: Clone, *, moves_entries: bool = True) -> None:
        """Take note of what has changed, if anything has. Otherwise it writes nothing.

        If the home cannot be written or the device is removed, a later call tries again.
        """
        with self._store.reading():
            known, in_use = self._aliases.known(), self._names_in_use()
        seen = known.clones.get(clone.key)
        with suppress(StoreError, NotAllowedError):
            if former.has_news(clone, known, in_use) or _names_to_leave(known, clone):
                with self._store.writing():
                    self._note_name(clone)
                    if moves_entries:
                        self._bring_entries(clone)
            elif seen != as_known(clone, seen):
                with self._store.db.write(durable=False, patience_seconds=0):
                    self._table.put_clone(as_known(clone, seen))

    def announce(self, clone: Clone) -> None:
        """Tell the team the current name of each name that its own entries are filed under.

        Also of the remote's address as it is written, if teammates may have it and reach another
        host by it. No other name reaches the team, and none of a repository that is marked
        never-share or belongs to another team.
        """
        known = self.known()
        seen, now = known.clones.get(clone.key), known.current(clone.name)
        untold = {one for one in known.all_of(now) if known.for_team(one) != known.for_team(now)}
        if not (seen and untold):
            return
        settings = self._store.settings.read()
        first = self._store.first_names()
        if not settings.team or Marks(settings.never_share, known, first).around(clone):
            return
        try:
            if (
                Assignments(settings.team_repos, first or known).of_clone(clone)
                != self._store.home.team
            ):
                return
        except AmbiguousError:
            return
        with self._store.reading():
            last = self._store.entries.position().number
            numbers = self._table.team_entries_after(seen.announced, now)
            used = self._in_team_log(untold, numbers)
        written = names.canonical(clone.remotes.get(clone.name, ""))
        if numbers and written in untold and names.has_host(written) and not names.is_public(now):
            used.add(written)
        if numbers or last - seen.announced > _RECHECKED_ENTRIES:
            with suppress(StoreError, NotAllowedError), self._store.writing():
                self.write(TEAM, ((old, now) for old in sorted(set(map(known.for_team, used)))))
                self._table.put_clone(seen._replace(announced=last))

    def write(self, scope: str, pairs: Iterable[tuple[str, str | None]]) -> None:
        """Append aliases. Needs the store's `writing()`."""
        store = self._store
        for pair in pairs:
            if find_secret_in(pair) or any(len(one or "") > limits.MAX_LABEL_CHARS for one in pair):
                continue  # No entry can be filed under such a name.
            latest = max((alias.at_us for alias, _ in self._aliases.held()), default=0)
            alias = Alias(*pair, min(max(store.clock(), latest + 1), MAX_US))
            operation = NewOperation(EntryKind.ALIAS, encode(alias))
            store.replica.append(store.access().scopes[scope], [operation])
        store.catch_up()

    def _note_name(self, clone: Clone) -> None:
        known, name = self._aliases.known(), names.canonical(clone.name)
        seen, in_use = known.clones.get(clone.key), self._names_in_use()
        same = former.spellings(clone, in_use).difference(known.former.get(clone.key, ()))
        is_renamed = seen is not None and seen.name != name
        if seen is None:
            same |= {old for old in former.candidates(clone, in_use) if self._was(clone, old)}
        elif is_renamed:
            had = known.former.get(clone.key, {})
            # While it had no remote, it went on being the repository that it was.
            was = known.current(seen.name)
            is_between = names.rank(seen.name) < names.rank(was) and was in had
            before = seen._replace(name=was) if is_between else seen
            if self._is_same_repository(clone, before):
                same.add(before.name)
            if names.is_local(seen.name):
                same |= {old for old in had if names.last_part(old) == names.last_part(name)}
            self._table.put_former(clone.key, seen.name)
        for old in same:
            self._table.put_former(clone.key, old)
        self._table.put_clone(as_known(clone, None if is_renamed else seen))
        pairs = [
            # A clone that has lost its remote stays the repository that it was.
            (name, old) if names.rank(name) < names.rank(old) else (old, name)
            for old in sorted(set(map(names.canonical, same)) - {name})
        ]
        self.write(ME, [(old, new) for old, new in pairs if not _is_known(known, old, new)])

    def _is_same_repository(self, clone: Clone, seen: KnownClone) -> bool:
        """Whether a clone that has a new name is still what it was."""
        old, new = seen.name, names.canonical(clone.name)
        if names.is_local(old) or names.last_part(old) == names.last_part(new):
            return True
        if old.startswith(names.COMMIT):  # Of those that share a root, only the first may claim it.
            others = [one for one in self._aliases.known().clones_called(old) if one != seen]
            return not clone.source and all(other.born_us > clone.born_us for other in others)
        if names.is_template_of(old, new) or self._is_copy(clone, old):
            return False
        if seen.has_exchanged or not _is_cloned_from(clone, old):
            return True
        return names.owner(old) == names.owner(new) and self._has_written(clone, old)

    def _is_copy(self, clone: Clone, old: str) -> bool:
        """Whether it was not cloned, yet has the history of an older clone that keeps the name."""
        if clone.source or not clone.root:
            return False
        called = self._aliases.known().clones_called(old)
        older = (clone_at(os.fsdecode(one.folder)) for one in called if one.born_us < clone.born_us)
        return any(
            one and not one.source and names.canonical(one.name) == old and one.root == clone.root
            for one in older
        )

    def _was(self, clone: Clone, old: str) -> bool:
        """Whether a clone that is seen for the first time used to be filed under a name."""
        known, new = self._aliases.known(), names.canonical(clone.name)
        if names.last_part(old) == names.last_part(new):
            return True
        if known.clones_called(old) or known.current(old) != old or names.is_template_of(old, new):
            return False
        if clone.source and Path(clone.source).is_absolute() and repository_at(clone.source) == old:
            return False  # The folder that it was cloned from still goes by that name.
        is_near = old.startswith(names.COMMIT) or names.owner(old) == names.owner(new)
        return is_near and self._has_written(clone, old)

    def _has_written(self, clone: Clone, name: str) -> bool:
        repo, device = self._aliases.known().current(name), self._store.access().identity.device
        is_certain = bool(self._table.written_in(clone.key, repo))
        return is_certain or self._table.has_unplaced(repo, device, clone.born_us)

    def _bring_entries(self, clone: Clone) -> None:
        """Move what was written in a clone out of any repository that the clone no longer is."""
        known = self._aliases.known()
        for old in _names_to_leave(known, clone):
            ids = self._table.written_in(clone.key, known.current(old))
            for row in self._store.entries.with_ids(ids).values():
                with suppress(NotAllowedError, InvalidInputError):  # It stays where it is.
                    self._writer.edit([row], None, {"repo": clone.name})
            self._table.put_former(clone.key, old, is_left=True)

    def _names_in_use(self) -> set[str]:
        settings = self._store.settings.read()
        marked = map(names.repository_name, (*settings.never_share, *settings.no_capture))
        return self._table.with_entries().union(marked)

    def _in_team_log(self, wanted: set[str], numbers: list[int]) -> set[str]:
        """Those of the names that some of these entries record in the present team's log."""
        team, missing = self._store.access().scopes[TEAM], set(wanted)
        for row in self._store.entries.with_numbers(numbers):
            if missing and self._reader.ref(row)[0] == team:
                recorded = (one.content.repo or "" for one in self._reader.revisions(row))
                missing.difference_update(map(names.canonical, recorded))
        return wanted - missing


def _is_cloned_from(clone: Clone, name: str) -> bool:
    """If it was not, somebody added that remote by hand, which nobody does with a template."""
    if not clone.source:
        return False
    if Path(clone.source).is_absolute():
        return repository_at(clone.source) == name
    return names.canonical(clone.config.name_of(clone.source) or "") == name


def _names_to_leave(known: Names, clone: Clone) -> list[str]:
    had, now = known.former.get(clone.key, {}), known.current(clone.name)
    return [old for old, is_left in had.items() if not is_left and known.current(old) != now]


def _is_known(known: Names, old: str, new: str) -> bool:
    """Whether an alias would add nothing. One back to an earlier name changes the current name."""
    return known.current(old) == known.current(new) != old
