"""Which writes a home's team may get, on a computer or for a person that is in several teams.

Every home checks this for itself, so a write that was routed wrongly is refused and not leaked.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Protocol

from lorelog.base import git
from lorelog.base.paths import FIRST_TEAM
from lorelog.entries.repo_table import Names
from lorelog.entries.store import EntryStore
from lorelog.entries.writer import Origin
from lorelog.errors import AmbiguousError, NotAllowedError
from lorelog.repos import own_devices
from lorelog.repos.assignments import Assignments


class Places(Protocol):
    """What `Repos` knows of the caller's folder and of repositories."""

    @property
    def clone(self) -> git.Clone | None: ...
    def clone_called(self, repo: str) -> git.Clone | None: ...
    def known(self) -> Names: ...
    def team_here(self) -> str: ...
    def team_of(self, repo: str) -> str: ...


class TeamCheck:
    def __init__(self, store: EntryStore, places: Places) -> None:
        self._store, self._places, self._team = store, places, store.home.team
        # By repository, a second team on this computer that has entries about it.
        self.known_to_other_teams: Callable[[], dict[str, str]] = dict

    def require(self, origins: Collection[Origin], *, new_text: bool = False) -> None:
        """A new text may also be about the clone in which it is written."""
        if self._store.home.first or self._store.settings.read().team_repos:
            self._require_assigned(origins)
        if not self._store.home.first:
            self._require_no_doubt(origins, new_text)

    def has_stayed(self, session: str) -> bool:
        """Whether a captured session worked in this home's team, and in no other."""
        with suppress(AmbiguousError, NotAllowedError):
            self.require([(None, session)])
            return (self._teams_visited(session) or {FIRST_TEAM}) == {self._team}
        return False

    def _require_assigned(self, origins: Collection[Origin]) -> None:
        """An entry about no repository is held by those that its session worked in."""
        own, places = self._team, self._places
        for repo in {repo for repo, _ in origins if repo}:
            if (team := places.team_of(repo)) != own:
                raise NotAllowedError(
                    f"{repo} belongs to the team {team}, so the team {own} gets nothing about it; "
                    f"keep it personal, add `--in {team}`, or see `lorelog team use`"
                )
        for session in _sessions_with_no_repo(origins):
            teams = self._teams_visited(session)
            if teams and own not in teams | {places.team_here() if places.clone else None}:
                raise NotAllowedError(
                    f"that comes from a session in the team {min(teams)}, so the team {own} does "
                    f"not get it; keep it personal, or add `--in {min(teams)}`"
                )

    def _require_no_doubt(self, origins: Collection[Origin], new_text: bool) -> None:
        """The first team is only a default, which does not hold if there are signs of another."""
        given, written = own_devices.assigned_elsewhere(self._store), self.known_to_other_teams()
        if not (given or written):
            return
        here = self._places.clone if new_text else None
        repos = [repo for repo, _ in origins if repo] + ([here.name] if here else [])
        for session in _sessions_with_no_repo(origins):
            repos += self._store.visited_repos(session)
        for repo in dict.fromkeys(repos):
            if team := self._team_if(given, repo):
                sign = f"another of your computers has given {repo} to the team {team}"
            elif (team := self._team_if(written, repo)) and not self._has_team_entries(repo):
                sign = f"the team {team} has entries about {repo}, and the first team has none"
            else:
                continue
            raise NotAllowedError(
                f"{sign}; keep this personal, or choose its team with `lorelog team use NAME`"
            )

    def _teams_visited(self, session: str) -> set[str]:
        if not self._store.settings.read().team_repos:
            return set()
        return set(map(self._places.team_of, self._store.visited_repos(session)))

    def _team_if(self, teams: dict[str, str], repo: str) -> str | None:
        """The second team that a repository would have, had these been assigned before all else."""
        places, earlier = self._places, [f"{team}={name}" for name, team in teams.items()]
        both = Assignments([*earlier, *self._store.settings.read().team_repos], places.known())
        clone = places.clone_called(repo)
        team = both.of_clone(clone) if clone else both.of_name(repo)
        return team if team != FIRST_TEAM and places.team_of(repo) == FIRST_TEAM else None

    def _has_team_entries(self, repo: str) -> bool:
        with self._store.reading():
            name = self._places.known().current(repo)
            return bool(self._store.projection.aliases.table.team_entries_after(0, name))


def _sessions_with_no_repo(origins: Collection[Origin]) -> set[str]:
    return {session for repo, session in origins if session and not repo}
