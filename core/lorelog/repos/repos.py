"""`Memory.repos`: which repository a folder or a typed name stands for, and its marks."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from lorelog import git
from lorelog.entries.checks import checked_label
from lorelog.entries.content import Content
from lorelog.entries.reader import Reader
from lorelog.entries.table import Row
from lorelog.errors import AmbiguousError, InvalidInputError
from lorelog.log.operation import Ref
from lorelog.replica import Replica
from lorelog.repos import names
from lorelog.repos.clones import Clones
from lorelog.repos.marks import Marks
from lorelog.repos.sharing import NeverShare
from lorelog.repos.table import Names
from lorelog.roster.standing import ME, SHARED, TEAM

MARK_SETTINGS = ("never_share", "no_capture")

Origin = tuple[str | None, str | None]  # an entry's repository and session

_CHOICES_SHOWN = 8
_IN_FULL = "give its folder, its URL or host/owner/name"


@dataclass(frozen=True)
class Repository:
    repo: str | None  # None outside any
    other_names: list[str]
    never_share: bool
    no_capture: bool


class Repos:
    """It looks at its folder once, so make one for each command or request."""

    def __init__(
        self,
        replica: Replica,
        reader: Reader,
        move: Callable[[Row, str], None],
        folder: git.Folder | None,
    ) -> None:
        self._replica = replica
        self._folder = folder
        self._clones = Clones(replica, reader, move)
        self._followed: git.Clone | None = None
        self._named: list[git.Clone] = []  # those that were given as paths

    @cached_property
    def clone(self) -> git.Clone | None:
        return git.clone_at(self._folder) if self._folder else None

    @property
    def clone_name(self) -> str | None:
        """What the folder's captured sessions are filed under, which no alias changes."""
        return self.clone and names.canonical(self.clone.name)

    # Names

    def known(self) -> Names:
        return self._clones.known()

    def here(self) -> str | None:
        """The current name of the folder's repository, after noting any change of its remote."""
        if self.clone and not self._followed:
            self._follow(self.clone)
            self._followed = self.clone
        return self.clone and self.known().current(self.clone.name)

    def meant(self, typed: str) -> str:
        """The repository for a path, a URL, a whole name, or the end of a known name."""
        self.here()
        clone, name = self._find(typed)
        if clone:
            self._follow(clone)
            self._named.append(clone)
        return self.known().current(name)

    def follow_all(self) -> None:
        """Note and announce the changes of name in every clone that has been worked in."""
        for clone in self._known_clones():
            self._follow(clone)

    def join(self, typed: str) -> Repository:
        """Make another name one of this repository's."""
        here, other = self._required(self.here()), self.meant(typed)
        if other != here:
            with self._replica.writing():
                known = self.known()
                # Aliases that contradict one another count for nothing, and would undo this one.
                fresh = [(other, None)] if known.all_of(other) == [other] else []
                self._clones.write(ME, [*fresh, (other, here)])
            self._follow(self.clone)
        return self.describe()

    def split(self, typed: str) -> Repository:
        """Make one of this repository's names a repository of its own again."""
        here = self._required(self.here())
        own = names.canonical(self.clone.name if self.clone else here)
        others = set(map(names.canonical, self.known().all_of(here))) - {own}
        name = _only(typed, others, "this repository has no other name like that")
        with self._replica.writing():
            team = self._replica.standing().scopes[TEAM]
            held = self._replica.projection.aliases.held()
            is_told = any(scope == team and name in (one.former, one.name) for one, scope in held)
            if is_told:
                NeverShare(self._replica).require_none()
            self._clones.write(TEAM if is_told else ME, [(name, None)])
        self._follow(self.clone)
        return self.describe()

    # Marks

    def describe(self) -> Repository:
        return self._described(self.clone, self.here())

    def mark(self, setting: str, typed: str | None = None) -> Repository:
        """Without a name, the folder's repository.

        Marking a folder also marks those of its other remotes that entries are filed under.
        """
        clone, name = self._to_mark(typed)
        with self._replica.reading():
            filed = self._replica.projection.aliases.table.with_entries()
        remotes = filed.intersection(map(names.canonical, clone.remotes if clone else ()))
        self._store(setting, [*self._stored(setting), name, *sorted(remotes)])
        return self._described(clone, name)

    def unmark(self, setting: str, typed: str | None = None) -> Repository:
        """Lift every mark that holds for a repository, but for a superproject's."""
        # A mark that is only the end of a name may stand for no known repository.
        clone, name = (None, typed) if typed in self._stored(setting) else self._to_mark(typed)
        marks = Marks(self._stored(setting), self.known())
        lifted = {name, *(marks.on_clone(clone) if clone else marks.on(name))}
        self._store(setting, [mark for mark in self._stored(setting) if mark not in lifted])
        return self._described(clone, name)

    def set_marks(self, setting: str, typed: str) -> None:
        """Replace the marks by a list with commas between. Those that stay are left as they are."""
        stored, given = self._stored(setting), filter(None, map(str.strip, typed.split(",")))
        self._store(setting, [one if one in stored else self._to_mark(one)[1] for one in given])

    # For the writer

    def require_sharing(self, origins: Iterable[Origin] = (), *, new_text: bool = True) -> None:
        """Refuse a write to the team that this computer's settings forbid.

        From a never-share folder no new text goes to the team, whatever it is filed under.
        """
        rule = NeverShare(self._replica)
        marks = [mark for origin in set(origins) for mark in self._marks_on(rule, *origin)]
        if new_text and rule.marks:
            marks += rule.marks.around(self.clone)
        rule.require_none(marks)

    def require_edit(self, row: Row, repo: str | None, *, new_text: bool) -> None:
        """Refuse an edit that leaves an entry under `repo`, if it would get round a setting."""
        if row.scope in SHARED:
            self.require_sharing([(row.repo, None), (repo, None)], new_text=new_text)
        elif repo != row.repo:
            rule = NeverShare(self._replica)
            rule.require_move(self._marks_on(rule, row.repo, row.session), repo)

    def with_current_name(self, content: Content) -> Content:
        """For comparing it with the table of entries."""
        return replace(content, repo=content.repo and self.known().current(content.repo))

    def as_written_here(self, contents: Sequence[Content]) -> list[Content]:
        """Entries about the folder's repository record the name that this clone has for it.

        So they are still in the right place if an alias is taken back, and a device that knows of
        no aliases finds them in a clone with the same remote.
        """
        if not self._followed:
            return list(contents)
        name = self._followed.name
        here = self._replica.projection.aliases.known().current(name)
        return [replace(one, repo=name) if one.repo == here else one for one in contents]

    def note_written(self, refs: Sequence[Ref], contents: Sequence[Content]) -> None:
        if clone := self._followed:
            ids = (
                ref.id for ref, one in zip(refs, contents, strict=True) if one.repo == clone.name
            )
            self._replica.projection.aliases.table.note_written(clone.key, ids)

    def _described(self, clone: git.Clone | None, name: str | None) -> Repository:
        known = self.known()
        marks = (Marks(self._stored(setting), known) for setting in MARK_SETTINGS)
        never_share, no_capture = (bool(one.around(clone) or one.on(name)) for one in marks)
        current, *others = known.all_of(name) if name else [None]
        return Repository(current, [*filter(None, others)], never_share, no_capture)

    def _marks_on(self, rule: NeverShare, repo: str | None, session: str | None) -> list[str]:
        """Where its clone is at hand, the marks on other remotes and superprojects hold too."""
        marks = [*rule.on(repo, session)]
        for clone in filter(None, (self.clone, *self._named)) if repo and rule.marks else ():
            if any(rule.marks.are_same(str(repo), one) for one in (clone.name, *clone.remotes)):
                marks += rule.marks.around(clone)
        return marks

    def _follow(self, clone: git.Clone | None) -> None:
        if clone:
            self._clones.follow(clone)
            self._clones.announce(clone)

    def _to_mark(self, typed: str | None) -> tuple[git.Clone | None, str]:
        """It announces nothing, since the repository may be about to become never-share."""
        for clone in filter(None, (*self._known_clones(), self.clone)):
            self._clones.follow(clone)
        found, name = self._find(typed) if typed else (self.clone, self.clone and self.clone.name)
        if found:
            self._clones.follow(found)
        return found, names.canonical(self._required(name))

    def _find(self, typed: str) -> tuple[git.Clone | None, str]:
        """The name, with its clone if it is given as a path."""
        if not (typed := checked_label("repository", typed) or ""):
            raise InvalidInputError(f"the repository is blank; {_IN_FULL}")
        if path := git.folder_meant(typed, self._folder or "."):
            if clone := Path(path).is_dir() and git.clone_at(path):
                return clone, clone.name
            raise InvalidInputError(f"{typed} is in no repository; name one, as in host/owner/name")
        known = self.known()
        if self.clone and any(names.ends_with(one, typed) for one in known.all_of(self.clone.name)):
            return None, self.clone.name
        if re.fullmatch(f"{names.COMMIT}[0-9a-f]{{16}}", typed):
            return None, typed
        if names.has_host(typed) and not typed.startswith(names.COMMIT):
            return None, names.repository_name(typed)
        if not typed.startswith(names.COMMIT) and names.split_url(typed):
            config = self.clone.config if self.clone else git.Config(self._folder)
            name = names.canonical(config.name_of(typed) or typed)
            # The address of a page within a repository, as a browser has it.
            within = [one for one in self._all_names() if name.startswith(f"{one}/") and "/" in one]
            return None, max(within, key=len, default=name) if "://" in typed else name
        return None, _only(
            typed, self._all_names(), "no known repository is called that", known.current
        )

    def _all_names(self) -> set[str]:
        with self._replica.reading():
            aliases = self._replica.projection.aliases
            found = aliases.table.all_with_entries() | aliases.table.current_names().keys()
            found |= {clone.name for clone in aliases.known().clones.values()}
        if (local := self._replica.local).is_in_use:
            with local.reading():
                found |= set(local.sessions.all_repos())
        marked = (names.repository_name(one) for s in MARK_SETTINGS for one in self._stored(s))
        return found.union(filter(names.has_host, marked))

    def _known_clones(self) -> list[git.Clone]:
        known = self.known().clones
        found = (git.clone_at(os.fsdecode(one.folder)) for one in known.values())
        return [clone for clone in found if clone and clone.key in known]

    def _stored(self, setting: str) -> tuple[str, ...]:
        stored: tuple[str, ...] = getattr(self._replica.settings.read(), setting)
        return stored

    def _store(self, setting: str, marks: Iterable[str]) -> None:
        self._replica.settings.set(setting, list(dict.fromkeys(marks)))

    @staticmethod
    def _required(name: str | None) -> str:
        if not name:
            raise InvalidInputError(
                "this folder is in no repository; name one, as in host/owner/name"
            )
        return name


def _only(typed: str, known: set[str], if_none: str, current: Callable[[str], str] = str) -> str:
    """The one of the known names that is typed, or that ends so."""
    if (name := names.canonical(names.repository_name(typed))) in known:
        return name
    found = {current(name) for name in known if names.ends_with(name, typed)}
    if len(found) == 1:
        return found.pop()
    choices = sorted(found or set(map(current, known)))
    listed = ", ".join(choices[:_CHOICES_SHOWN]) + ", …" * (len(choices) > _CHOICES_SHOWN)
    if found:
        raise AmbiguousError(f"several repositories end so; give one of {listed}")
    raise InvalidInputError(
        f"{if_none}; " + (f"use one of {listed}, or " if listed else "") + _IN_FULL
    )
