"""Which home a write or an id belongs to, on a computer that is in several teams.

A caller works in one team. Its `team` side is that team's home, and its `own` side is the first
home. Each is an ordinary `OneHome` whose reader sees only that side's entries. In the first team
the two are the same. Choosing wrongly here cannot leak an entry, since every write to a team is
checked again by `repos/team_check.py`.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, cast

from lorelog.agents.caller import require_person
from lorelog.base.paths import FIRST_TEAM
from lorelog.engine.roster.access import ME, SHARED
from lorelog.entries.checks import checked_repo
from lorelog.entries.retiring import copy_in_another_team
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.errors import (
    AmbiguousError,
    InvalidInputError,
    LorelogError,
    NotFoundError,
    StoreError,
)
from lorelog.memory.one_home import OneHome
from lorelog.repos import own_devices


class Routing:
    def __init__(
        self, home: OneHome, folder: str | os.PathLike[str], agent: str | None, chosen: str | None
    ) -> None:
        """`home` is the first home, and `chosen` is the team that the caller named, if any."""
        self.home, self._folder, self._agent = home, folder, agent
        self.first = home._view(folder, agent, team=FIRST_TEAM)
        self.first.repos.team_check.known_to_other_teams = self._repos_of_second_teams
        own_devices.tell(home._store)  # The setting may have been edited by hand.
        teams = self.first.teams
        self.chosen = None if chosen is None else teams.named(chosen).name
        self.name = self.chosen or teams.here().name
        self.is_away = bool(self.chosen) and self.chosen != self._team_of_folder()
        if self.is_away and self.first.repos.clone:
            require_person(agent, "work in another team than its repository's")
        self._sides = {FIRST_TEAM: self.first}
        self.team = self.own = self.side(self.name)
        if self.name != FIRST_TEAM:
            self.own = self._view_of(home, (ME,))
            self.first.repos.here()  # The first home's record of a clone carries its team along.
        self.sides = [self.team] if self.own is self.team else [self.team, self.own]

    def side(self, team: str) -> OneHome:
        if team not in self._sides:
            opened = self.home._others.open(self.first.teams.named(team).name)
            self._sides[team] = self._view_of(opened, SHARED, team)
        return self._sides[team]

    def _view_of(self, home: OneHome, scopes: tuple[str, ...], team: str | None = None) -> OneHome:
        view = home._view(self._folder, self._agent, scopes=scopes, team=team)
        view.repos.same_folder_as = self.first.repos
        return view

    def every_side(self) -> Iterator[tuple[str, OneHome]]:
        """Those of all teams. One that cannot be opened is left out."""
        for team in self.first.teams.list():
            with suppress(LorelogError):
                yield team.name, self.side(team.name)

    # Writes

    def team_for(self, repo: object) -> str:
        """The team that gets a write about a repository.

        That is the caller's. But naming a repository of a second team is enough to reach that team
        from the first, for a person, and for an agent that is in no repository.
        """
        is_held = self.chosen or self.name != FIRST_TEAM or (self._agent and self.first.repos.clone)
        if is_held or not (repo := checked_repo(repo)):
            return self.name
        return self.first.repos.team_of(repo)

    def placed[Given: Mapping[str, Any]](self, details: Given) -> tuple[OneHome, Given]:
        """The side that gets a new entry, and the entry's details as that side must get them."""
        if details.get("scope") not in SHARED:
            return self.own, self.translated(details, self.own)
        side, repo = self.side(self.team_for(details.get("repo"))), details.get("repo")
        for store in self._second_stores.values() if side is self.first else ():
            with suppress(StoreError):  # What has arrived may show that it is their repository.
                store.catch_up()
        if self.is_away and isinstance(repo, str) and self.team.repos.is_here(repo):
            # The folder's repository is another team's, and this team must not learn its name.
            return side, cast(Given, {**details, "repo": None})
        return side, self.translated(details, side)

    def translated[Given: Mapping[str, Any]](self, given: Given, to: OneHome) -> Given:
        """Details or filters for a side, which has other aliases than the caller's team has."""
        changed, repos = dict(given), given.get("repos")
        if "repo" in given:
            changed["repo"] = self.name_in(to, given["repo"])
        if repos is not None and not isinstance(repos, str):
            changed["repos"] = repos = tuple(self.name_in(to, repo) for repo in repos)
            if to is self.team and self.is_away and set(repos) == {self.team.repos.here(), None}:
                del changed["repos"]  # No repository of this team is the current one.
        return cast(Given, changed)

    def name_in(self, side: OneHome, repo: str | None) -> str | None:
        if side is self.team or not (repo and isinstance(repo, str)):
            return repo
        return self.team.repos.own_name(repo)

    # Ids

    def holder(self, id: str) -> tuple[OneHome, Row]:
        """The side that has an entry. The old id of a shared entry leads to its team copy."""
        found, missing = list[tuple[OneHome, Row]](), list[NotFoundError]()
        for side in self.sides:
            try:
                found.append((side, _find(side, id)))
            except NotFoundError as error:
                missing.append(error)
        if len(found) > 1:
            raise AmbiguousError(f"more than one entry has an id that starts so: {id.strip()}")
        if not found:
            raise self._held_elsewhere(id) or max(missing, key=lambda e: "forgot" in str(e))
        if copy := copy_in_another_team(found[0][1]):
            with suppress(NotFoundError):
                return self.team, _find(self.team, copy.hex())
            if elsewhere := self._held_elsewhere(copy.hex()):
                raise elsewhere
        return found[0]

    def by_holder(self, ids: Iterable[str]) -> dict[OneHome, list[str]]:
        """The whole ids, by the side that has them."""
        held: dict[OneHome, list[str]] = {}
        for side, row in map(self.holder, ids):
            held.setdefault(side, []).append(row.id.hex())
        return held

    def _held_elsewhere(self, id: str) -> NotFoundError | None:
        for team, side in self.every_side():
            with suppress(NotFoundError, AmbiguousError, InvalidInputError):
                if team != self.name and _find(side, id):
                    return NotFoundError(
                        f"the entry {id.strip()[:12]} belongs to the team {team}; "
                        f"add `--in {team}`, or work in one of that team's repositories"
                    )
        return None

    def _repos_of_second_teams(self) -> dict[str, str]:
        """The first home may be locked, and is always locked last, so this only reads."""
        found: dict[str, str] = {}
        for team, store in self._second_stores.items():
            with suppress(StoreError), store.db.read():
                found |= dict.fromkeys(store.projection.aliases.table.with_entries(), team)
        return found

    @cached_property
    def _second_stores(self) -> dict[str, EntryStore]:
        return {team: side._store for team, side in self.every_side() if team != FIRST_TEAM}

    def _team_of_folder(self) -> str | None:
        with suppress(AmbiguousError):  # A caller who names a team is not held up by that.
            return self.first.repos.team_here()
        return None


def _find(side: OneHome, id: str) -> Row:
    with side._reading():
        return side._reader.find(id)
