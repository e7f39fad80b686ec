"""Writing on a computer that is in several teams: each call goes to the home that `Routing` picks.

Only a personal entry is ever linked to an entry of another home. It is retired in favour of that
one, when it is replaced or shared. The link is in the personal log, so no team learns of it.
"""

from collections.abc import Iterable, Sequence
from typing import Unpack

from lorelog import limits
from lorelog.agents.caller import Caller, Ids, Outcome, require_person
from lorelog.drafts.draft import Draft
from lorelog.engine.roster.access import ME, TEAM
from lorelog.entries.checks import Details, checked_ids, checked_repo
from lorelog.entries.entry import Entry
from lorelog.entries.writer import Changes
from lorelog.errors import InvalidInputError, NotAllowedError
from lorelog.memory.one_home import OneHome
from lorelog.memory.routed_drafts import RoutedDrafts
from lorelog.memory.routing import Routing


class RoutedCaller(Caller):
    def __init__(self, routing: Routing, agent: str | None) -> None:
        self._routing, self._agent = routing, agent

    def remember(
        self, text: str, *, replaces: Ids = None, **details: Unpack[Details]
    ) -> Entry | Draft | None:
        side, details, old, personal = self._placed(replaces, details)
        saved = self._in(side).remember(text, replaces=old, **details)
        if personal and isinstance(saved, Entry):
            self._replace(personal, saved.id, None, details.get("agent"), details.get("session"))
        elif saved:  # They wait for a person, as the new entry does.
            for id in personal:
                self._in(self._routing.own).retire(id, session=details.get("session"))
        return saved

    def save(self, text: str, replaces: Ids, details: Details) -> Entry:
        side, details, old, personal = self._placed(replaces, details)
        saved = self._in(side).save(text, old, details)
        if personal:
            self._replace(personal, saved.id, None, None, details.get("session"))
        return saved

    def edit(self, id: str, text: str | None = None, **changes: Unpack[Changes]) -> Outcome:
        side, row = self._routing.holder(id)
        return self._in(side).edit(row.id.hex(), text, **self._routing.translated(changes, side))

    def retire(
        self,
        *ids: str,
        reason: str | None = None,
        replaced_by: str | None = None,
        agent: str | None = None,
        session: str | None = None,
    ) -> Outcome:
        routing = self._routing
        held = routing.by_holder(ids)
        if len(held) > 1 or len(ids) > limits.MAX_RETIRED_BY_AGENT:
            require_person(self._agent, "retire in bulk")
        holder, new = routing.holder(replaced_by) if replaced_by is not None else (None, None)
        for side, some in held.items() if new else ():
            if new and side is not holder:
                _require_fit(side, some, new.scope, new.repo, new.namespace, routing)

        def retire(side: OneHome, some: list[str]) -> Outcome:
            caller = self._in(side)
            if new and side is not holder and not (self._agent and caller._needs_drafts):
                return self._replace(some, new.id.hex(), reason, agent, session)
            by = new.id.hex() if new and side is holder else None
            return caller.retire(*some, reason=reason, replaced_by=by, agent=agent, session=session)

        return _combined(retire(side, held[side]) for side in routing.sides if side in held)

    def check_forget(self, *ids: str) -> list[Entry]:
        held = self._to_be_forgotten(ids)
        return [one for side, some in held.items() for one in self._in(side).check_forget(*some)]

    def forget(self, *ids: str, agent: str | None = None, session: str | None = None) -> Outcome:
        held = self._to_be_forgotten(ids)
        return _combined(  # Only the team's side can refuse, so it goes first.
            self._in(side).forget(*held[side], agent=agent, session=session)
            for side in self._routing.sides
            if side in held
        )

    def _to_be_forgotten(self, ids: Sequence[str]) -> dict[OneHome, list[str]]:
        if len(ids) != 1:
            require_person(self._agent, "forget in bulk")
        return self._routing.by_holder(ids)

    def _in(self, side: OneHome) -> Caller:
        return side._caller(self._agent, lambda: RoutedDrafts(self._routing, side))

    def _placed(
        self, replaces: Ids, details: Details
    ) -> tuple[OneHome, Details, list[str], list[str]]:
        """The side and the details, the ids to replace there, and those in the first home."""
        routing = self._routing
        held = routing.by_holder(checked_ids(replaces))
        side, details = routing.placed(details)
        old = held.pop(side, [])
        for other, ids in held.items():
            if "repo" not in details and not old:
                repos = {entry.repo for entry in map(other.get, ids)}
                is_here = None not in repos and all(map(other.repos.is_here, map(str, repos)))
                if not is_here and repos != {None} and other is routing.own:
                    raise InvalidInputError(
                        f"{ids[0][:12]} is about another repository; say which the team is to get"
                    )
                details["repo"] = routing.team.repos.here() if is_here else None
            where = checked_repo(details.get("repo")), details.get("namespace")
            _require_fit(other, ids, details.get("scope") or ME, *where, routing)
        return side, details, old, [id for ids in held.values() for id in ids]

    def _replace(
        self, ids: list[str], by: str, reason: str | None, agent: str | None, session: str | None
    ) -> Outcome:
        own = self._routing.own
        who = {"agent": self._agent and (agent or self._agent), "session": session}
        with own.transaction():
            rows = own._reader.find_each(ids)
            body = own._retiring.checked_retirement(rows, reason, None, who)
            own._retiring.retire_for(bytes.fromhex(by), rows, body)
        return Outcome(ids, None)


def _require_fit(
    side: OneHome,
    ids: list[str],
    scope: str,
    repo: str | None,
    namespace: str | None,
    routing: Routing,
) -> None:
    """Refuse unless an entry of another home may replace these."""
    if repo:
        repo = side._reader.current_name(routing.team.repos.own_name(repo))
    with side._reading():
        for row in side._reader.find_each(ids):
            side._retiring.require_fit(row, scope, repo, side._reader.namespace(namespace))
            if row.scope != ME:
                raise NotAllowedError(
                    f"{row.id.hex()[:12]} is the {TEAM}'s, and what replaces it is not; "
                    "retire it by itself"
                )


def _combined(outcomes: Iterable[Outcome]) -> Outcome:
    each = list(outcomes)
    request = next((one.request for one in each if one.request), None)
    return Outcome([id for one in each for id in one.done], request)
