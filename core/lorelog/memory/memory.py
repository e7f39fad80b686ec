"""`Memory`: the library's front. Its calls are in `one_home.py`.

On a computer that is in several teams, a caller gets a memory that answers the same calls from two
homes: that of its team, and the first.
"""

import os
from typing import Self, cast

from lorelog.memory.one_home import OneHome


class Memory(OneHome):
    def as_caller(
        self, folder: str | os.PathLike[str], agent: str | None = None, team: str | None = None
    ) -> Self:
        if self._store.home.first or not (self._others.exist or self.settings.read().team_repos):
            return super().as_caller(folder, agent, team)
        from lorelog.memory.routing import Routing
        from lorelog.memory.several_teams import SeveralTeams

        return cast(Self, SeveralTeams(Routing(self, folder, agent, team)))
