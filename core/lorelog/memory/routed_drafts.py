"""Drafts on a computer that is in several teams. Each is decided in the team that it is about.

The first home keeps them all, but for a workspace's lessons, which wait in that team's own home.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lorelog.base.paths import FIRST_TEAM
from lorelog.base.prefixes import only_match
from lorelog.drafts.draft import TEAM_DETAIL, Draft, Refusal, Source
from lorelog.drafts.drafts import Drafts
from lorelog.drafts.table import StoredDraft
from lorelog.engine.roster.access import ME
from lorelog.entries.entry import Entry
from lorelog.entries.lifecycle import Retire
from lorelog.errors import (
    AmbiguousError,
    InvalidInputError,
    NotAllowedError,
    NotFoundError,
    StoreError,
)
from lorelog.memory.one_home import OneHome
from lorelog.memory.routing import Routing


class RoutedDrafts(Drafts):
    def __init__(self, routing: Routing, side: OneHome | None = None) -> None:
        """`side` is the one for new drafts, if the caller has chosen it already."""
        self._routing, self._side = routing, side
        vars(self).update(vars(self._of(routing.first)))

    def pending(self) -> list[Draft]:
        return sorted([*super().pending(), *self._lessons()], key=lambda draft: draft.created_at)

    def get(self, id: str) -> Draft:
        try:
            return super().get(id)
        except NotFoundError as error:
            prefix = id.strip().lower()
            found = [one for one in self._lessons() if one.id.startswith(prefix)]
            return only_match(found, "draft", prefix, if_none=str(error))

    def suggest(self, text: str, source: Source, **given: Any) -> Draft | None:
        side, given = (self._side, given) if self._side else self._routing.placed(given)
        if isinstance(repo := given.get("repo"), str) and repo:
            given["repo"] = side.repos.own_name(repo)
        return self._of(side).suggest(text, source, team=self._routing.name, **given)

    def request(self, *asked: Any, **named: Any) -> Draft:
        return self._of(self._side or self._routing.team).request(*asked, **named)

    def check_approval(self, draft: Draft, *, team: bool = False) -> str:
        return self._of(self._deciding(draft, team), draft).check_approval(draft, team=team)

    def approve(self, id: str, *, team: bool = False, text: str | None = None) -> Draft:
        draft = self.get(id)
        side = self._deciding(draft, team)
        done = self._of(side, draft).approve(draft.id, team=team, text=text)
        if done.entry and not draft.entry and side is not self._routing.first:
            self._retire_personal(draft, done.entry)
        return _presented(done, side)

    def approve_each(
        self, drafts: Iterable[Draft], *, team: bool = False, text: str | None = None
    ) -> Iterator[Draft | Refusal]:
        requests: dict[OneHome, list[Draft]] = {}
        for draft in drafts:
            try:
                if draft.entry:
                    requests.setdefault(self._deciding(draft, team), []).append(draft)
                elif [*self._still_waiting([draft])]:
                    yield self.approve(draft.id, team=team, text=text)
            except (AmbiguousError, InvalidInputError, NotAllowedError, StoreError) as error:
                yield Refusal(draft, str(error))
        for side, some in requests.items():
            for one in self._of(side).approve_each(some, team=team, text=text):
                yield _presented(one, side) if isinstance(one, Draft) else one

    def dismiss_each(self, drafts: Collection[Draft]) -> None:
        super().dismiss_each([one for one in drafts if one.source != Source.WORKSPACE])
        for lesson in (one for one in drafts if one.source == Source.WORKSPACE):
            self._of(self._deciding(lesson, False), lesson).dismiss_each([lesson])

    def _of(self, side: OneHome, draft: Draft | None = None) -> Drafts:
        """The drafts about a side's entries, in the home that keeps this one."""
        keeper = side if draft and draft.source == Source.WORKSPACE else self._routing.first
        return side._parts.drafts(side._reader, side._writer, keeper=keeper._parts)

    def _lessons(self) -> Iterator[Draft]:
        """Those that wait in the workspaces of the second teams."""
        for team, side in self._routing.every_side():
            if team != FIRST_TEAM and side._parts.local.is_in_use:
                for one in side._parts.drafts(side._reader, side._writer).pending():
                    yield replace(one, details=one.details | {TEAM_DETAIL: team})

    def _shown(self, stored: StoredDraft) -> Draft | None:
        if not stored.entry:
            return super()._shown(stored)
        shown = ((side, self._of(side)._shown(stored)) for _, side in self._routing.every_side())
        return next((_presented(draft, side) for side, draft in shown if draft), None)

    def _deciding(self, draft: Draft, for_team: bool) -> OneHome:
        routing = self._routing
        if draft.entry:
            return routing.side(draft.entry.team or FIRST_TEAM)
        if draft.source == Source.WORKSPACE:
            return routing.side(draft.details.get(TEAM_DETAIL, FIRST_TEAM))
        if for_team:
            return routing.side(routing.chosen or self._team_about(draft))
        for _, side in routing.every_side() if draft.details.get("replaces") else ():
            if side is not routing.first and side.among(ids=draft.details["replaces"]):
                return side  # It will say that a personal entry cannot replace a team's.
        return routing.first

    def _team_about(self, draft: Draft) -> str:
        """That of its repository, or else the one that it was made in."""
        first = self._routing.first
        if repo := draft.details.get("repo"):
            return first.repos.team_of(repo)
        if team := draft.details.get(TEAM_DETAIL):
            return str(team)
        sessions = {draft.details.get("session"), *(one.session for one in draft.evidence)}
        repos = [repo for one in sessions if one for repo in first._store.visited_repos(one)]
        if len(teams := sorted(set(map(first.repos.team_of, repos)))) > 1:
            raise AmbiguousError(
                f"it was drawn from work for the teams {' and '.join(teams)}; choose with --in"
            )
        return teams[0] if teams else FIRST_TEAM

    def _retire_personal(self, draft: Draft, new: Entry) -> None:
        first = self._routing.first
        with first.transaction():
            for id in draft.details.get("replaces", ()):
                with suppress(NotFoundError):
                    if (row := first._reader.find(id)).scope == ME:
                        body = Retire(first._store.clock())
                        first._retiring.retire_for(bytes.fromhex(new.id), [row], body)


def _presented(draft: Draft, side: OneHome) -> Draft:
    return replace(draft, entry=side._with_team([draft.entry])[0]) if draft.entry else draft
