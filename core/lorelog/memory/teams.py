"""`Memory.teams`: the teams that this computer is in, and the repositories that belong to each.

The first team is the home itself. Every other team is a home inside it, with keys of its own.
"""

import builtins
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lorelog import limits
from lorelog.agents.caller import require_person
from lorelog.base import paths, system
from lorelog.base.home import Home
from lorelog.engine.roster.access import TEAM
from lorelog.entries.reader import Reader
from lorelog.errors import InvalidInputError, NotAllowedError, NotFoundError, StoreError
from lorelog.memory.other_homes import OtherHomes
from lorelog.memory.parts import Parts
from lorelog.repos.repos import Repos
from lorelog.settings.file import SettingsFile

_NAME = re.compile(rf"[^\W_][\w.-]{{0,{limits.MAX_TEAM_NAME_CHARS - 1}}}")


@dataclass(frozen=True)
class Team:
    """A team that this computer is in."""

    name: str
    home: Path
    is_first: bool
    repos: tuple[str, ...]  # those that were assigned; the first team also has all the others


class Teams:
    def __init__(
        self,
        parts: Parts,
        repos: Repos,
        agent: str | None,
        chosen: str | None,
        others: OtherHomes[Any],
    ) -> None:
        """`chosen` is the team that the caller named."""
        self._parts, self._repos, self._agent = parts, repos, agent
        self._chosen, self._others = chosen, others
        self._first = parts.store.home.first or parts.store.home.folder
        self._folder = self._first / paths.TEAMS

    def list(self) -> builtins.list[Team]:
        """The first team, and then the others by name."""
        with system.explained(self._first):
            folders = sorted(self._folder.iterdir()) if self._folder.exists() else []
        others = [one.name for one in folders if _NAME.fullmatch(one.name) and one.is_dir()]
        assigned = self._repos.assignments().teams
        return [
            Team(
                name,
                self._first if name == paths.FIRST_TEAM else self._folder / name,
                name == paths.FIRST_TEAM,
                tuple(sorted(repo for repo, team in assigned.items() if team == name)),
            )
            for name in (paths.FIRST_TEAM, *others)
        ]

    def named(self, name: str) -> Team:
        teams, name = {team.name: team for team in self.list()}, _spelled(name)
        if name in teams:
            return teams[name]
        if name in self._repos.assignments().teams.values():
            raise StoreError(
                f"the home of the team {name} is missing from {self._folder}; put it back, join "
                "again, or give its repositories another team with `lorelog team use NAME`"
            )
        raise NotFoundError(f"there is no team {name!r} here; use one of {', '.join(teams)}")

    def here(self) -> Team:
        """The team that the caller named, or else that of the repository of its folder."""
        return self.named(self._chosen or self._repos.team_here())

    def create(self, name: str) -> Team:
        """A new team of one, in which the person and the computer are called as in the first."""
        require_person(self._agent, "create teams")
        if not _NAME.fullmatch(name := _spelled(name)):
            raise InvalidInputError(
                f"a team's name has up to {limits.MAX_TEAM_NAME_CHARS} letters, digits, dots, "
                "dashes and underscores, and starts with a letter or a digit"
            )
        access = self._parts.replica.read_access()
        self._parts.store.require_member()
        person = access.roster.people[access.identity.person].name
        device = access.roster.devices[access.identity.device].name
        with system.explained(self._first):
            system.make_private_folder(self._folder)
            with system.locked(self._folder):
                if any(team.name == name for team in self.list()):
                    raise InvalidInputError(f"there is a team {name} already; choose another name")
                # It gets its name once it is whole, so no other process opens half a home.
                shutil.rmtree(unfinished := self._folder / ".new", ignore_errors=True)
                system.make_private_folder(unfinished)
                Parts(Home(unfinished), name=person, device_name=device).close()
                # Teams share the computer's MemWal account, and must not recall each other's.
                SettingsFile(Home(unfinished).settings).set("memwal_namespace", f"lorelog-{name}")
                unfinished.rename(self._folder / name)
        self._parts.store.home.notify()
        return self.named(name)

    def discard(self, name: str) -> None:
        """Delete a team that is still empty and alone, as after a join that failed."""
        require_person(self._agent, "discard teams")
        if (team := self.named(name)).is_first:
            raise NotAllowedError("the first team holds your own memory, so it cannot be discarded")
        parts = Parts(Home(team.home))
        try:
            with parts.store.reading():
                is_unused = parts.store.access().alone and not parts.store.entries.count()
        finally:
            parts.close()
        if not is_unused:
            raise NotAllowedError(f"the team {team.name} has entries or other members, so it stays")
        self._others.close(team.name)
        self._repos.unassign(team.name)
        with system.explained(self._first), system.locked(self._folder):
            shutil.rmtree(discarded := self._folder / ".new", ignore_errors=True)
            shutil.rmtree(team.home.rename(discarded))
            with suppress(OSError):  # It stays while there is another team.
                self._folder.rmdir()
        self._parts.store.home.notify()

    def use(self, name: str, repo: str | None = None) -> Team:
        """Make a repository, or else the folder's, belong to a team. No entry moves."""
        require_person(self._agent, "assign repositories")
        self._repos.assign(self.named(name).name, repo)
        return self.named(name)

    def left_behind(self, repo: str) -> dict[str, int]:
        """How many entries about a repository each team has that it does not belong to."""
        own, counts = self._repos.team_of(repo), {}
        for team in self.list():
            with suppress(StoreError):  # A team that cannot be opened says so when it is used.
                parts = self._parts.first if team.is_first else self._others.open(team.name)._parts
                with parts.store.reading():
                    only = Reader(parts.store, None).filter({"scope": TEAM, "repo": repo})
                    found = parts.store.entries.count_by_scope(only, parts.store.clock())
                counts[team.name] = sum(found.values())
        return {team: count for team, count in counts.items() if count and team != own}


def _spelled(name: str) -> str:
    """Some file systems do not tell capitals from small letters, so names do not either."""
    return str(name).strip().lower()
