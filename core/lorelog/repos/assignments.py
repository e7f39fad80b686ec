"""Which team each repository belongs to. Hooks import this, so it imports little.

The `team_repos` setting lists the assignments as `TEAM=REPOSITORY`. Only that setting and this
computer's own record of its clones count. Aliases do not, since a teammate can write one.
"""

import os

from lorelog.base import git, paths
from lorelog.base import repo_names as names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from lorelog.entries.repo_table import Names

SETTING = "team_repos"


class Assignments:
    """It needs no transaction. `known` is None for a home that has no database yet."""

    def __init__(self, stored: Iterable[str], known: Names | None = None) -> None:
        pairs = (one.partition("=") for one in stored)
        self.teams = {names.canonical(repo): team for team, _, repo in pairs}  # by repository
        self._known = known

    def __bool__(self) -> bool:
        return bool(self.teams)

    def stored_with(self, team: str, repos: Iterable[str]) -> list[str]:
        """The setting's value once these repositories belong to a team."""
        teams = self.teams | dict.fromkeys(map(names.canonical, repos), team)
        return [f"{team}={repo}" for repo, team in teams.items()]

    def of_name(self, repo: str) -> str:
        """A name that was not assigned has the team of the clones that are known by it."""
        name = names.canonical(repo)
        if name in self.teams or not self._known:
            return self.teams.get(name, paths.FIRST_TEAM)
        found = set[str | None]()
        for seen in (one for one in self._known.clones.values() if one.name == name):
            folder = os.fsdecode(seen.folder)
            clone = git.clone_at(folder) if os.path.isdir(folder) else None  # noqa: PTH112
            had = self._known.former.get(seen.key, ())
            found.add(self.of_clone(clone) if clone else self._among(had, name))
        return _only(set(filter(None, found)), name) or paths.FIRST_TEAM

    def of_folder(self, folder: git.Folder, clone: git.Clone | None) -> str:
        """`clone` is the folder's."""
        git.require_readable(folder, clone)
        return self.of_clone(clone)

    def of_clone(self, clone: git.Clone | None) -> str:
        """By its name, its earlier names, its other remotes, and then the clones around it."""
        if not (clone and self.teams):
            return paths.FIRST_TEAM
        for one in git.clones_around(clone):
            source = one.source and one.config.name_of(one.source)
            others = [*one.remotes, *one.remotes.values()]
            if source and not names.is_template_of(source, one.name):
                others.append(source)
            if team := self.by_own_names(one) or self._among(others, one.name):
                return team
        # A home folder that is kept in git says nothing about the projects in it.
        above = git.top_of(os.path.dirname(clone.top))  # noqa: PTH120
        if above in (None, clone.top, os.path.realpath(os.path.expanduser("~"))):  # noqa: PTH111
            return paths.FIRST_TEAM
        return self.of_clone(git.clone_at(str(above)))

    def by_own_names(self, clone: git.Clone) -> str | None:
        """The team of its present name, or else of the latest names that it has had."""
        seen = self._known.clones.get(clone.key) if self._known else None
        former = self._known.former.get(clone.key, ()) if self._known else ()
        spellings = [repo for repo in self.teams if clone.config.is_same(repo, clone.name)]
        for repos in ([clone.name], spellings, [seen.name] if seen else [], former):
            if team := self._among(repos, clone.name):
                return team
        return None

    def _among(self, repos: Iterable[str], name: str) -> str | None:
        assigned = self.teams.keys() & set(map(names.canonical, repos))
        return _only({self.teams[repo] for repo in assigned}, name)


def _only(teams: set[str], repo: str) -> str | None:
    if len(teams) > 1:
        from lorelog.errors import AmbiguousError

        raise AmbiguousError(
            f"{repo} could belong to the team {' or '.join(sorted(teams))}; "
            "choose one with `lorelog team use NAME`"
        )
    return min(teams, default=None)
