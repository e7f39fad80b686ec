"""AgentCore as a workspace's back end. The log stays the truth, so its outage only delays copies.

The team's entries have one mirror, and each person's own part another. A forget, a leaving and a
wipe all remove entries, which is what makes a mirror delete their records.
"""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from lorelog import Entry, InvalidInputError
from lorelog.engine.roster.access import ME, SHARED, WORKSPACE
from lorelog.entries.entry import Hits
from lorelog.entries.filters import Filters
from lorelog.entries.table import Position
from lorelog.memory.internals import store_of
from lorelog.secrets import find_secret
from lorelog.workspace.accounts import namespace_of
from lorelog.workspace.host import WorkspaceHost
from lorelog_replication.outside import Mirror, OutsideError
from lorelog_replication.outside.agentcore import AgentCore
from lorelog_replication.outside.blending import blend
from lorelog_replication.storages.retry import RetryPolicy

_TEAMS = ""  # in place of a person's namespace
_BRIEF = RetryPolicy(call_seconds=3.0, silence_seconds=3.0, attempts=1)  # An agent is waiting.
_REST_SECONDS = 30.0  # after a failed search, in which recalls do not wait for AgentCore again
_SLICE_SECONDS = 1.0  # of one mirror, before the others
_EXTRACTED_SECONDS = 60.0  # between looks at what AgentCore has extracted
_HITS_PER_RESULT = 3  # asked for, since filters drop some
_PARTS, _WIPES = "mirrored parts", "wipes done in AgentCore"


class AgentCoreBackend:
    """`search` is for any thread, and `run_pending` for one."""

    def __init__(self, workspace_host: WorkspaceHost, memory_id: str) -> None:
        self._workspace_host = workspace_host
        self._memory = workspace_host.memory
        self.actor = workspace_host.workspace().key.hex()[:32]
        self._core = AgentCore(memory_id, self.actor)
        self._brief = AgentCore(memory_id, self.actor, retry_policy=_BRIEF)
        self._settled: dict[str, set[int]] = {}  # the rows of each part that has nothing due
        self._own_rows: dict[int, str] = {}  # the namespace of each `me` row, as of `_seen`
        self._seen = Position(0, 0, 0)
        self._resting_until = self._looks_at = 0.0

    def search(self, query: str, limit: int, filters: Filters) -> Hits:
        """AgentCore's hits among the local ones, or the local ones alone while it fails."""
        local = self._memory.recall(query, limit=limit, **filters)
        if find_secret(query):
            return local
        if time.monotonic() >= self._resting_until:
            try:
                with self._mirror(filters.get("namespace") or _TEAMS, self._brief) as mirror:
                    found = mirror.search(query, limit * _HITS_PER_RESULT, **filters)
                return blend(local, found, limit, None, lambda _: True)
            except OutsideError:
                self._resting_until = time.monotonic() + _REST_SECONDS
        local.notice = "; ".join(filter(None, ("AgentCore did not answer", local.notice)))
        return local

    def run_pending(self) -> float:
        """Do what is due. Returns the seconds until more is, unless the entries change first."""
        waits, failure, parts = [], None, self._parts()
        try:
            self._finish_wipe([_TEAMS, *parts])
        except OutsideError as error:
            failure = f"the wipe is not finished: {error}"
        for name in [_TEAMS, *(name for name in parts if self._settled.get(name) != parts[name])]:
            self._settled.pop(name, None)
            with self._mirror(name, self._core) as mirror:
                waits.append(wait := mirror.sync(_SLICE_SECONDS))
                failure = failure or mirror.failure
            if wait is None and name in parts:
                self._settled[name] = parts[name]
        self._note_parts(
            [name for name, rows in parts.items() if rows or name not in self._settled]
        )
        if failure:  # only now, so that neither a wipe nor a mirror holds up another
            raise OutsideError(failure)
        if time.monotonic() >= self._looks_at:
            try:
                self._take_in()
            finally:
                self._looks_at = time.monotonic() + _EXTRACTED_SECONDS
        waits.append(max(0, self._looks_at - time.monotonic()))
        return min(wait for wait in waits if wait is not None)

    def _mirror(self, name: str, core: AgentCore) -> Mirror:
        if name == _TEAMS:
            return Mirror(self._memory, core, lambda entry: entry.scope in SHARED)
        return Mirror(
            self._memory,
            core.part(name),
            lambda entry: (entry.scope, entry.namespace) == (ME, name),
        )

    def _parts(self) -> dict[str, set[int]]:
        """The rows of each person's part, and none for a part that may still have records."""
        db, rows = self._workspace_host.db, defaultdict(set)
        members = {namespace_of(person) for person in self._workspace_host.workspace().roles}
        self._follow_own_rows()
        for number, namespace in self._own_rows.items():
            rows[namespace].add(number)
        with db.read():
            noted = json.loads(db.get_meta(_PARTS) or "[]")
        names = sorted({*noted, *(members & rows.keys())})
        self._note_parts(names)
        return {name: rows[name] for name in names}

    def _follow_own_rows(self) -> None:
        """This runs after every write, and recalls wait for it, so it reads only the changes."""
        table, seen = store_of(self._memory).entries, self._seen
        with store_of(self._memory).reading():
            now = table.position()
            if now.generation != seen.generation:
                self._own_rows, seen = {}, now._replace(number=0)
            for number, _ in table.removals_after(seen.change_seq):
                self._own_rows.pop(number, None)
            added = table.columns_after(seen.number, "number", "scope", "namespace")
        self._own_rows |= {number: name for number, scope, name in added if scope == ME}
        self._seen = now

    def _note_parts(self, names: list[str]) -> None:
        with (db := self._workspace_host.db).write():
            if db.get_meta(_PARTS) != (noted := json.dumps(names)):
                db.set_meta(_PARTS, noted)

    def _finish_wipe(self, names: list[str]) -> None:
        """Delete what no mirror knows of too. What has been written since stays."""
        wipes = self._workspace_host.count_wipes()
        if wipes == self._count_wipes_done():
            return
        since: list[str | None] = []
        for name in names:
            with self._mirror(name, self._core) as mirror:
                mirror.status()  # gives up the copies of what was wiped
                with mirror.state.db.read():
                    since += (copy.outside_id for copy in mirror.state.held(sys.maxsize))
        self._core.wipe(sparing=since)
        with self._workspace_host.db.write():
            self._workspace_host.db.set_meta(_WIPES, wipes)

    def _count_wipes_done(self) -> int:
        with self._workspace_host.db.read():
            return self._workspace_host.db.get_meta(_WIPES) or 0

    def _take_in(self) -> None:
        def remember(text: str, mark: Mapping[str, str]) -> Entry | None:
            with suppress(InvalidInputError), store_of(self._memory).writing():
                if self._workspace_host.count_wipes() == self._count_wipes_done():
                    return self._memory.remember(
                        text, scope=WORKSPACE, agent="AgentCore", metadata=mark
                    )
            return None

        with self._mirror(_TEAMS, self._core) as mirror:
            mirror.take_in(self._core.extracted(), remember)
