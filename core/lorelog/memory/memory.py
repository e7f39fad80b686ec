"""`Memory`: the library's front. Its calls are in `one_home.py`.

On a computer that is in several teams, a caller gets a memory that answers the same calls from two
homes: that of its team, and the first.
"""

import os
from typing import Any, Self, cast

from lorelog.engine.roster.access import SHARED
from lorelog.entries.reader import Reader
from lorelog.memory.one_home import OneHome
from lorelog.memory.parts import Parts
from lorelog.repos.repos import Repos


class Memory(OneHome):
    """Long-term memory in a folder, which threads and processes may share. Start with `open`."""

    def __init__(self, parts: Parts, **options: Any) -> None:
        super().__init__(parts, **options)
        if parts.store.home.first:  # A person has one personal memory, in the first home.
            self._reader = Reader(self._store, self._reader.namespaces_seen(), SHARED)
            self._repos = Repos(self._store, self._reader)

    def as_caller(
        self, folder: str | os.PathLike[str], agent: str | None = None, team: str | None = None
    ) -> Self:
        if self._store.home.first or not (self._others.exist or self.settings.read().team_repos):
            return super().as_caller(folder, agent, team)
        from lorelog.memory.routing import Routing
        from lorelog.memory.several_teams import SeveralTeams

        return cast(Self, SeveralTeams(Routing(self, folder, agent, team)))
