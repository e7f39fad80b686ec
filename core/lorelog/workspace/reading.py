"""What an agent may read: the team's entries and, in a person's direct room, their own part.

Every search is made within one of those two, so nothing else can bear on a result or an error.
"""

import re
from collections.abc import Callable

from lorelog.agents.wording import ID_CHARS
from lorelog.base import git
from lorelog.engine.log.operation import ID_BYTES
from lorelog.engine.roster.access import ME, SHARED, TEAM
from lorelog.entries.checks import Tags
from lorelog.entries.entry import Entry, Hits
from lorelog.entries.filters import Filters
from lorelog.errors import NotFoundError
from lorelog.memory.internals import store_of
from lorelog.repos.typed import among_shared
from lorelog.workspace.accounts import namespace_of
from lorelog.workspace.host import WorkspaceHost
from lorelog.workspace.tokens import Token

Search = Callable[[str, int, Filters], Hits]  # a query, a limit, and where to look


class WorkspaceReader:
    def __init__(self, workspace_host: WorkspaceHost, token: Token, room: str | None) -> None:
        self._memory = workspace_host.memory
        person = workspace_host.rooms.person_in(token, room)
        self._own = None if person is None else namespace_of(person)

    def recall(
        self,
        query: str,
        limit: int,
        *,
        tags: Tags | None = None,
        repo: str | None = None,
        search: Search | None = None,
    ) -> Hits:
        """Entries only, and never an excerpt. `search` is a back end's, in place of the home's."""
        found = [(search or self._search)(query, limit, part) for part in self._parts(tags, repo)]
        best = sorted((hit for part in found for hit in part), key=lambda hit: -hit.score)
        hits = Hits(best[:limit])
        hits.notice = found[0].notice
        return hits

    def get(self, id: str) -> Entry:
        """A shorter id than replies show could tell of other entries, by being ambiguous."""
        prefix, store = id.strip().lower(), store_of(self._memory)
        if re.fullmatch(f"[0-9a-f]{{{ID_CHARS},{2 * ID_BYTES}}}", prefix):
            low, high = (bytes.fromhex(prefix.ljust(2 * ID_BYTES, digit)) for digit in "0f")
            with store.reading():
                for row in store.entries.with_ids_between(low, high, None):
                    is_teams = row.scope in SHARED and row.namespace is None
                    if is_teams or (self._own and row.namespace == self._own):
                        return self._memory.get(row.id.hex())
        raise NotFoundError(f"no entry has that id; give all {ID_CHARS} characters that you saw")

    def newest(
        self, limit: int, *, tags: Tags | None = None, repo: str | None = None
    ) -> list[Entry]:
        parts = (self._memory.list(limit=limit, **part) for part in self._parts(tags, repo))
        entries = (entry for part in parts for entry in part)
        return sorted(entries, key=lambda entry: entry.created_at, reverse=True)[:limit]

    def _parts(self, tags: Tags | None, repo: str | None) -> list[Filters]:
        word = (repo or git.ALL).strip().lower()
        named = () if git.names_none(word) else (repo, among_shared(store_of(self._memory), repo))
        repos = None if word == git.ALL else (*named, None)
        asked = Filters(tags=tags or None, repos=repos)
        own = [asked | Filters(scope=ME, namespace=self._own)] if self._own else []
        return [asked | Filters(scope=TEAM), *own]

    def _search(self, query: str, limit: int, filters: Filters) -> Hits:
        return self._memory.recall(query, limit=limit, **filters)
