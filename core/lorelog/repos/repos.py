"""`Memory.repos`: which repository a folder or a typed name stands for, and its marks."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lorelog.base import git
from lorelog.base import repo_names as names
from lorelog.base.paths import FIRST_TEAM
from lorelog.engine.log.operation import Ref
from lorelog.engine.roster.access import ME, SHARED, TEAM
from lorelog.entries.checks import checked_label
from lorelog.entries.content import Content
from lorelog.entries.reader import Reader
from lorelog.entries.repo_table import Names
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.entries.writer import Origin, RepoRules, Writer
from lorelog.errors import InvalidInputError, NotAllowedError, StoreError
from lorelog.repos import own_devices, typed
from lorelog.repos.assignments import SETTING, Assignments
from lorelog.repos.clones import Clones
from lorelog.repos.marks import Marks
from lorelog.repos.never_share import NeverShare
from lorelog.repos.team_check import TeamCheck

MARK_SETTINGS = ("never_share", "no_capture")


@dataclass(frozen=True)
class Repository:
    repo: str | None  # None outside any
    other_names: list[str]
    never_share: bool
    no_capture: bool


class Repos(RepoRules):
    """It looks at its folder once, so make one for each command or request."""

    def __init__(self, store: EntryStore, reader: Reader, folder: git.Folder | None = None) -> None:
        self.writer = Writer(store, reader, self)  # It obeys the folder's marks.
        self._store = store
        self._aliases = store.projection.aliases
        self.folder = folder
        self._clones = Clones(store, reader, self.writer)
        self.same_folder_as: Repos | None = None  # Another home's, so that git is asked only once.
        self.team_check = TeamCheck(store, self)
        self._followed: git.Clone | None = None
        self._named: list[git.Clone] = []  # those that were given as paths
        self._teams: dict[tuple[str, tuple[str, ...]], str] = {}  # by repository and setting

    @cached_property
    def clone(self) -> git.Clone | None:
        if self.same_folder_as:
            return self.same_folder_as.clone
        return git.clone_at(self.folder) if self.folder else None

    @property
    def clone_name(self) -> str | None:
        """What the folder's captured sessions are filed under, which no alias changes."""
        return names.canonical(self.clone.name) if self.clone else None

    # Names

    def known(self) -> Names:
        return self._clones.known()

    def here(self) -> str | None:
        """The current name of the folder's repository, after noting any change of its remote."""
        self._require_readable()
        if self.clone and not self._followed:
            if self.clone.key not in self.known().clones:
                self._note_changes()  # It may be a fresh clone of one that has changed its name.
            self._follow(self.clone)
            self._followed = self.clone
        return self.known().current(self.clone.name) if self.clone else None

    def is_here(self, repo: str) -> bool:
        return bool(self.clone and self.known().current(self.clone.name) == repo)

    def meant(self, given: str) -> str:
        """The repository for a path, a URL, a whole name, or the end of a known name."""
        if self.clone:
            self.here()
        ending, seen = names.repository_name(given), self.known().clones.values()
        if not any(names.ends_with(f"/{one.name}", ending) for one in seen):
            self._note_changes()  # It may be the new name of a clone elsewhere.
        clone, name = self._find(given)
        if clone:
            self._follow(clone)
            self._named.append(clone)
        return self.known().current(name)

    def follow_all(self) -> None:
        """Note and announce the changes of name in every clone that has been worked in."""
        with suppress(StoreError):  # Damage is for the work that needs the home to report.
            for clone in self._known_clones():
                self._follow(clone)
        own_devices.tell(self._store)

    def join(self, given: str) -> Repository:
        """Make another name one of this repository's."""
        here, other = self._required(self.here()), self.meant(given)
        if other != here:
            self._bring_into_team(other)
            with self._store.writing():
                if self.known().all_of(other) == [other]:
                    self._take_back(other)  # Aliases that contradict it would void this one too.
                self._clones.write(ME, [(other, here)])
            self._follow(self.clone)
        return self.describe()

    def split(self, given: str) -> Repository:
        """Make one of this repository's names a repository of its own again."""
        every = self.known().all_of(self._required(self.here()))
        others = set(map(names.canonical, every)).difference([self.clone_name])
        if not (name := typed.matching(given.strip(), others)):
            had = typed.choices(others) or "none"
            raise InvalidInputError(f"that is not one of this repository's other names ({had})")
        with self._store.writing():
            self._take_back(name)
        self._follow(self.clone)
        return self.describe()

    # Marks

    def describe(self) -> Repository:
        return self._described(self.clone, self.here())

    def mark(self, setting: str, given: str | None = None) -> Repository:
        """Without a name, the folder's repository.

        Marking a folder also marks those of its other remotes that entries are filed under.
        """
        clone, name = self._to_mark(given)
        with self._store.reading():
            filed = self._aliases.table.with_entries()
        remotes = filed.intersection(map(names.canonical, clone.remotes if clone else ()))
        others = sorted(one for one in remotes if not names.is_template_of(one, name))
        self._save(setting, [*self._stored(setting), name, *others])
        return self._described(clone, name)

    def unmark(self, setting: str, given: str | None = None) -> Repository:
        """Lift every mark that holds for a repository, but for a superproject's."""
        # A mark that is only the end of a name may stand for no known repository.
        clone, name = (None, given) if given in self._stored(setting) else self._to_mark(given)
        marks = Marks(self._stored(setting), self.known(), self._store.first_names())
        lifted = {name, *(marks.on_clone(clone) if clone else marks.on(name))}
        self._save(setting, [mark for mark in self._stored(setting) if mark not in lifted])
        return self._described(clone, name)

    def set_marks(self, setting: str, given: str) -> None:
        """Replace the marks by a list with commas between. Those that stay are left as they are."""
        stored, items = self._stored(setting), filter(None, map(str.strip, given.split(",")))
        self._save(setting, [one if one in stored else self._to_mark(one)[1] for one in items])

    # Teams

    def assignments(self) -> Assignments:
        stored = self._stored(SETTING)
        return Assignments(stored, (self._store.first_names() or self.known()) if stored else None)

    def team_here(self) -> str:
        """The team of the folder's repository. One that was renamed keeps its team."""
        if not (self.folder and (assigned := self.assignments())):
            return self._store.home.team
        clone = self.clone if self.clone_name not in assigned.teams else None
        if clone and (team := assigned.by_own_names(clone)):
            with suppress(StoreError):  # This is for other clones, which know only the new name.
                self._save_teams(assigned.stored_with(team, [clone.name]))
        return assigned.of_folder(self.folder, self.clone)

    def team_of(self, repo: str) -> str:
        if not (assigned := self.assignments()):
            return FIRST_TEAM
        if clone := self.clone_called(repo):
            return assigned.of_clone(clone)
        if (key := (repo, self._stored(SETTING))) not in self._teams:  # It may take calls of git.
            self._teams[key] = assigned.of_name(repo)
        return self._teams[key]

    def own_name(self, repo: str) -> str:
        """A name for use in another team's home, which knows nothing of this one's aliases."""
        return names.canonical(clone.name) if (clone := self.clone_called(repo)) else repo

    def assign(self, team: str, given: str | None = None) -> str:
        """Returns the repository. The names that its clone has had go along with it."""
        clone, name = self._to_mark(given)
        known = self.known()
        had = known.former.get(clone.key, ()) if clone else ()
        same = [old for old in had if known.current(old) == known.current(name)]
        self._save_teams(self.assignments().stored_with(team, [*same, name]))
        return name

    def unassign(self, team: str) -> None:
        stored = self._stored(SETTING)
        if (kept := [one for one in stored if not one.startswith(f"{team}=")]) != list(stored):
            self._save_teams(kept)

    def _save_teams(self, stored: list[str]) -> None:
        self._store.settings.set(SETTING, stored)
        own_devices.tell(self._store)

    def clone_called(self, repo: str) -> git.Clone | None:
        current, clones = self.known().current, filter(None, (self.clone, *self._named))
        return next((one for one in clones if current(one.name) == current(repo)), None)

    # For the writer

    def require_sharing(self, origins: Iterable[Origin] = (), *, new_text: bool = True) -> None:
        """Refuse a write to the team that this computer's settings forbid.

        From a never-share folder no new text goes to the team, whatever it is filed under.
        """
        origins = set(origins)
        self._require_unmarked(origins, new_text=new_text)
        self.team_check.require(origins, new_text=new_text)

    def _bring_into_team(self, name: str) -> None:
        """Two names of one repository cannot belong to two teams."""
        assigned, team = self.assignments(), self.team_here()
        if (other := assigned.teams.get(name, team)) != team:
            raise NotAllowedError(f"{name} belongs to the team {other}; see `lorelog team use`")
        if team != FIRST_TEAM:
            self._save_teams(assigned.stored_with(team, [name]))

    def _require_unmarked(self, origins: Iterable[Origin], *, new_text: bool) -> None:
        rule = NeverShare(self._store)
        marks = [mark for origin in set(origins) for mark in self._marks_on(rule, *origin)]
        if new_text and rule.marks:
            self._require_readable()
            marks += rule.marks.around(self.clone)
        rule.require_none(marks)

    def is_never_share(self) -> bool:
        return self.describe().never_share

    def is_no_capture(self) -> bool:
        """Unlike `describe`, this notes nothing of the folder's clone."""
        return self._described(self.clone, self.clone_name).no_capture

    def require_edit(self, row: Row, repo: str | None, *, new_text: bool) -> None:
        """Refuse an edit that leaves an entry under `repo`, if it would get round a setting."""
        if row.scope in SHARED:
            self._require_unmarked([(row.repo, None), (repo, None)], new_text=new_text)
            if repo != row.repo:  # An entry may be corrected in the team that has it already.
                self.team_check.require([(repo, None)])
        elif repo != row.repo:
            rule = NeverShare(self._store)
            rule.require_move(self._marks_on(rule, row.repo, row.session), repo)

    def recorded_name(self, repo: str | None) -> str | None:
        """Entries about the folder's repository record the name that this clone has for it.

        So they are still in the right place if an alias is taken back, and a device that knows of
        no aliases finds them in a clone with the same remote. Needs an open transaction.
        """
        if (clone := self._followed) and repo == self._aliases.known().current(clone.name):
            return checked_label("repository", clone.name)
        return repo

    def note_written(self, refs: Sequence[Ref], contents: Sequence[Content]) -> None:
        if clone := self._followed:
            written = zip(refs, contents, strict=True)
            ids = (ref.id for ref, content in written if content.repo == clone.name)
            self._aliases.table.note_written(clone.key, ids)

    def _take_back(self, name: str) -> None:
        """Void the aliases that have a name, for the team too if it knows of any."""
        scopes = {scope for one, scope in self._aliases.held() if name in (one.former, one.name)}
        if is_told := self._store.access().scopes[TEAM] in scopes:
            NeverShare(self._store).require_none()
        if scopes:
            self._clones.write(TEAM if is_told else ME, [(name, None)])

    def _described(self, clone: git.Clone | None, name: str | None) -> Repository:
        known, first = self.known(), self._store.first_names()
        marks = (Marks(self._stored(setting), known, first) for setting in MARK_SETTINGS)
        never_share, no_capture = (bool(one.around(clone) or one.on(name)) for one in marks)
        current, *others = known.all_of(name) if name else [None]
        return Repository(current, [*filter(None, others)], never_share, no_capture)

    def _marks_on(self, rule: NeverShare, repo: str | None, session: str | None) -> list[str]:
        """If we know its clone, the marks on that one's remotes and superprojects hold too."""
        marks = [*rule.on(repo, session)]
        for clone in filter(None, (self.clone, *self._named)) if repo and rule.marks else ():
            if any(rule.marks.are_same(str(repo), one) for one in (clone.name, *clone.remotes)):
                marks += rule.marks.around(clone)
        return marks

    def _require_readable(self) -> None:
        if self.folder:
            git.require_readable(self.folder, self.clone)

    def _follow(self, clone: git.Clone | None) -> None:
        if clone:
            self._clones.follow(clone)
            self._clones.announce(clone)

    def _note_changes(self) -> None:
        """Note the changes of name in every known clone, and write nothing for the team."""
        for clone in self._known_clones():
            self._clones.follow(clone, moves_entries=False)

    def _to_mark(self, given: str | None) -> tuple[git.Clone | None, str]:
        """It writes nothing for the team, since the repository may be about to be never-share."""
        self._note_changes()
        if self.clone:
            self._clones.follow(self.clone, moves_entries=False)
        found, name = self._find(given) if given else (self.clone, self.clone_name)
        if found:
            self._clones.follow(found, moves_entries=False)
        return found, names.canonical(self._required(name))

    def _find(self, given: str) -> tuple[git.Clone | None, str]:
        """The name, with its clone if it is given as a path."""
        if not (given := checked_label("repository", given) or ""):
            raise InvalidInputError(f"the repository is blank; {typed.IN_FULL}")
        if path := git.folder_meant(given, self.folder or "."):
            if clone := Path(path).is_dir() and git.clone_at(path):
                return clone, clone.name
            raise InvalidInputError(f"{given} is in no repository; name one, as in host/owner/name")
        known = self.known()
        if self.clone and any(names.ends_with(one, given) for one in known.all_of(self.clone.name)):
            return None, self.clone.name
        if name := typed.whole_name(given, lambda: git.Config(self.folder)):
            is_web = given.lower().startswith(("http://", "https://"))
            return None, typed.around_page(name, self._all_names()) if is_web else name
        if name := typed.matching(given, every := self._all_names(), known.current):
            return None, name
        raise typed.unknown(set(map(known.current, every)))

    def _all_names(self) -> set[str]:
        with self._store.reading():
            table = self._aliases.table
            found = table.all_with_entries() | table.current_names().keys()
            found |= {clone.name for clone in self._aliases.known().clones.values()}
        found.update(self._store.visited_repos(None), self.assignments().teams)
        marked = (names.repository_name(one) for s in MARK_SETTINGS for one in self._stored(s))
        return found.union(filter(names.has_host, marked))

    def _known_clones(self) -> list[git.Clone]:
        known = self.known().clones
        folders = (Path(os.fsdecode(one.folder)) for one in known.values())
        found = (git.clone_at(folder) for folder in folders if folder.is_dir())
        return list({clone.key: clone for clone in found if clone and clone.key in known}.values())

    def _stored(self, setting: str) -> tuple[str, ...]:
        stored: tuple[str, ...] = getattr(self._store.settings.read(), setting)
        return stored

    def _save(self, setting: str, marks: Iterable[str]) -> None:
        self._store.settings.set(setting, list(dict.fromkeys(marks)))
        for clone in self._known_clones():  # Entries that follow their clone come under its mark.
            self._clones.follow(clone)

    @staticmethod
    def _required(name: str | None) -> str:
        if not name:
            raise InvalidInputError(
                "this folder is in no repository; name one, as in host/owner/name"
            )
        return name
