"""The memory as a caller has it on a computer that is in several teams.

It is the caller's team's home, so its network, settings and archive are that team's. The calls
below add the person's own entries from the first home: a read asks both and merges the answers,
and a write goes to the one that `Routing` picks.
"""

# Without this, `inspect.signature` would fail on a method that names a type which is not imported.
from __future__ import annotations

import builtins
import heapq
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any, Self, Unpack, cast

from lorelog import limits
from lorelog.agents.caller import Caller, require_person
from lorelog.base.interleaving import in_turn
from lorelog.base.notify import ChangeNotifier
from lorelog.base.paths import FIRST_TEAM
from lorelog.base.times import to_us
from lorelog.engine.roster.access import ME, TEAM
from lorelog.entries.checks import checked_entry, checked_limit, checked_page
from lorelog.entries.entry import Entry, Excerpt, Forgotten, Hits, Version
from lorelog.entries.filters import Filter, Filters
from lorelog.entries.writer import Changes
from lorelog.errors import InvalidInputError, NotAllowedError, NotFoundError
from lorelog.memory.one_home import OneHome
from lorelog.memory.routing import Routing

if TYPE_CHECKING:
    from lorelog.agents.cues import Cues
    from lorelog.agents.last_briefing import LastBriefing
    from lorelog.drafts.drafts import Drafts
    from lorelog.entries.activity import Activity
    from lorelog.import_export.importer import ImportOptions, ImportReport
    from lorelog.import_export.sources import Source
    from lorelog.memory.status import Status
    from lorelog.memory.teams import Teams
    from lorelog.memory.tidying import Findings
    from lorelog.search.embeddings import Known
    from lorelog.search.service import Progress, SearchService


class SeveralTeams(OneHome):
    def __init__(self, routing: Routing) -> None:
        vars(self).update(vars(routing.team))
        self._routing = routing
        self._indexes = routing.first._indexes

    def close(self) -> None:
        self._routing.home.close()

    def as_caller(
        self, folder: str | os.PathLike[str], agent: str | None = None, team: str | None = None
    ) -> Self:
        return cast(Self, self._routing.home.as_caller(folder, agent, team))

    @property
    def homes(self) -> builtins.list[Self]:
        return cast(builtins.list[Self], self._routing.sides)

    @property
    def teams(self) -> Teams:
        return self._routing.first._teams(self._routing.chosen)

    @property
    def drafts(self) -> Drafts:
        from lorelog.memory.routed_drafts import RoutedDrafts

        return RoutedDrafts(self._routing)

    @property
    def cues(self) -> Cues:
        own, team = self._routing.own, self._routing.team
        return own.cues if own is team else own.cues.along_with(team.cues)

    def last_briefing(self) -> LastBriefing | None:
        routing = self._routing
        if last := routing.first.last_briefing():
            team = routing.first.repos.team_of(last.repo) if last.repo else FIRST_TEAM
            if team != routing.team_for(last.repo):
                raise NotAllowedError(f"the last session was in the team {team}; add `--in {team}`")
        return last

    # Writing

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A team's home is always locked before the first, as it is by a forget that arrives."""
        with ExitStack() as stack:
            for side in self.homes:
                stack.enter_context(side.transaction())
            yield

    def remember_many(self, entries: Iterable[Mapping[str, Any]]) -> builtins.list[Entry]:
        require_person(self._agent, "store entries directly")
        if not isinstance(entries, Iterable):
            raise InvalidInputError("give the entries as a list")
        given = builtins.list(entries)
        for one in given:
            checked_entry(one, self._store.clock(), self._reader.namespace)
        placed = [self._routing.placed(one) for one in given]
        with ExitStack() as stack:
            saved = {}
            for side in sorted({side for side, _ in placed}, key=lambda s: s.home, reverse=True):
                stack.enter_context(side.transaction())
                saved[side] = iter(side.remember_many(one for to, one in placed if to is side))
        return [next(saved[side]) for side, _ in placed]

    def edit(self, id: str, text: str | None = None, **changes: Unpack[Changes]) -> Entry:
        side, row = self._routing.holder(id)
        return side.edit(row.id.hex(), text, **self._routing.translated(changes, side))

    def retire(
        self, *ids: str, reason: str | None = None, replaced_by: str | None = None
    ) -> builtins.list[Entry]:
        person = self._as_person("retire entries directly")
        return [*map(self.get, person.retire(*ids, reason=reason, replaced_by=replaced_by).done)]

    def unretire(self, *ids: str) -> builtins.list[Entry]:
        held = self._routing.by_holder(ids)
        return [entry for side, some in held.items() for entry in side.unretire(*some)]

    def confirm(self, *ids: str) -> builtins.list[Entry]:
        held = self._routing.by_holder(ids)
        return [entry for side, some in held.items() for entry in side.confirm(*some)]

    def share(self, *ids: str) -> builtins.list[Entry]:
        from lorelog.memory.routed_sharing import share

        require_person(self._agent, "share entries")
        return share(self._routing, ids)

    def forget_matching(
        self, *, among: Iterable[str] | None = None, **filters: Unpack[Filters]
    ) -> Forgotten:
        ids = None if among is None else set(among)
        each = self._ask(filters, lambda side, only: side.forget_matching(among=ids, **only))
        return self._forgotten([id for gone in each for id in gone.ids])

    def check_forget(self, *ids: str, **filters: Unpack[Filters]) -> builtins.list[Entry]:
        if ids and not filters:
            return self._caller(None).check_forget(*ids)
        team = self._routing.team  # Teammates write in no other home.
        return team.check_forget(*ids, **self._routing.translated(filters, team))

    def import_file(
        self, source: Source | Iterable[Source], *more: Source, **options: Unpack[ImportOptions]
    ) -> ImportReport:
        from lorelog.import_export.importer import Importer

        routing, own = self._routing, self._routing.own
        repo, here = options.get("repo"), options.get("current_repo")
        personal = options | {
            "team": False,
            "repo": routing.name_in(own, repo),
            "current_repo": routing.name_in(own, here),
        }
        if not options.get("team"):
            return own.import_file(source, *more, **personal)
        require_person(self._agent, "import entries")
        side, named = routing.placed({"scope": TEAM, "repo": repo})
        if routing.is_away or side is not routing.team:
            here = None  # It is another team's repository.
        options |= {"repo": named["repo"], "current_repo": here}
        rest = None if side is own else Importer(own._store, own._reader, own._writer, personal)
        with own._parts.file.around():
            report = Importer(side._store, side._reader, side._writer, options, rest).run(
                source, *more
            )
        report.team = side._team
        return report

    # Reading

    def get(self, id: str) -> Entry:
        side, row = self._routing.holder(id)
        return self._with_successors(side.get(row.id.hex()))

    def get_by_key(
        self,
        key: str,
        *,
        scope: str | None = None,
        namespace: str | None = None,
        repo: str | None = None,
    ) -> Entry | None:
        """It looks where `remember` would put an entry with that scope and repository."""
        for asked in (ME, TEAM) if scope is None else (scope,):
            side, placed = self._routing.placed({"scope": asked, "repo": repo})
            if found := side.get_by_key(key, scope=asked, namespace=namespace, repo=placed["repo"]):
                return found
        return None

    def history(self, id: str) -> builtins.list[Version]:
        side, row = self._routing.holder(id)
        return side.history(row.id.hex())

    def list(
        self, *, limit: int | None = None, offset: int = 0, **filters: Unpack[Filters]
    ) -> builtins.list[Entry]:
        page = checked_page(limit, offset)
        each = self._ask(filters, lambda side, only: side.list(limit=page.stop, **only))
        return [*map(self._with_successors, _merged(each, _age, page.stop)[page])]

    def matching(self, **filters: Unpack[Filters]) -> builtins.list[Entry]:
        return _merged(self._ask(filters, lambda side, only: side.matching(**only)), _age)

    def contested(self) -> builtins.list[Entry]:
        return _merged([side.contested() for side in self.homes], lambda entry: -_age(entry))

    def among(
        self, *, ids: Iterable[str] = (), texts: Iterable[str] = (), **filters: Unpack[Filters]
    ) -> builtins.list[Entry]:
        ids, texts = [*ids], [*texts]
        each = self._ask(filters, lambda side, only: side.among(ids=ids, texts=texts, **only))
        return _merged(each, _age)

    def unshared(self, entries: Iterable[Entry]) -> builtins.list[Entry]:
        entries = [*entries]
        ids = {entry.id for side in self.homes for entry in side.unshared(entries)}
        return [entry for entry in entries if entry.id in ids]

    def related(self, entry: Entry) -> builtins.list[Entry]:
        if not (side := self._holder_of(entry)):
            return []
        found = in_turn([side.related(entry), self._alike_beyond(side, entry)])
        return found[: limits.MAX_RELATED]

    def similar(self, entry: Entry) -> Entry | None:
        if not (side := self._holder_of(entry)):
            return None
        if (found := side.similar(entry)) or not side._search_service.is_loaded:
            return found
        return next(iter(self._alike_beyond(side, entry, least_cosine=0.8)), None)

    def activity(
        self, *, limit: int | None = None, **filters: Unpack[Filters]
    ) -> builtins.list[Activity]:
        each = self._ask(filters, lambda side, only: side.activity(limit=limit, **only))
        return _merged(each, lambda one: -to_us(one.at, 0) if one.at else 0, limit)

    def activity_counts(self, **filters: Unpack[Filters]) -> Counter[tuple[str, str | None, str]]:
        return sum(self._ask(filters, lambda side, only: side.activity_counts(**only)), Counter())

    def tidy(self, *, limit: int | None = None, **filters: Unpack[Filters]) -> Findings:
        from lorelog.memory.tidying import Tidying

        def prepared(side: OneHome, given: Filters) -> tuple[Tidying, SearchService, Filter]:
            with side._reading():
                only = replace(side._reader.filter(given), retired=False)
            tidying = Tidying(side._parts, side._reader, side._repos, side._team)
            return tidying, side._search_service, only

        limit = None if limit is None else checked_limit(limit)
        (tidying, search, only), *personal = self._ask(filters, prepared)
        return tidying.findings(search, only, limit, *personal)

    def notifier(self) -> ChangeNotifier:
        """It hears of writes in every team, since the drafts are about all of them."""
        return ChangeNotifier(*(s._store.home.notifiers for _, s in self._routing.every_side()))

    # Maintenance

    def status(self) -> Status:
        state, own = self._routing.team.status(), self._routing.own
        if own is self._routing.team:
            return state
        personal = own.status()
        counts = state.entries_by_scope | {ME: personal.entries_by_scope[ME]}
        return replace(
            state,
            entries=sum(counts.values()),
            entries_by_scope=counts,
            single_copy=personal.single_copy,
            erasure_pending=self.erasure_pending,
            unchecked_files=personal.unchecked_files,
        )

    def tend(self, *, remote: bool = False) -> None:
        self._routing.first.tend(remote=remote)

    def update_views(self, progress: Progress | None = None) -> str | None:
        failures = [side.update_views(progress) for side in self.homes]
        return next(filter(None, failures), None)

    def update_views_a_little(self) -> bool:
        return any(side.update_views_a_little() for side in self.homes)

    def _caller(self, agent: str | None, drafts: Callable[[], Drafts] | None = None) -> Caller:
        from lorelog.memory.routed_writes import RoutedCaller

        return RoutedCaller(self._routing, agent)

    def _hits(
        self, query: str, filters: Filters, limit: int, known: Known, min_confidence: float = 0
    ) -> Hits:
        """A score depends on a home's other entries. A confidence is a chance, so it compares."""
        each = self._ask(
            filters, lambda side, only: side._hits(query, only, limit, known, min_confidence)
        )
        hits = Hits(_merged(each, lambda hit: -hit.confidence, limit))
        hits.notice = next((some.notice for some in each if some.notice), None)
        return hits

    def _is_readable(self, excerpt: Excerpt) -> bool:
        """A session in another team's repository may quote that team's entries."""
        team = self._routing.first.repos.team_of(excerpt.repo) if excerpt.repo else FIRST_TEAM
        return team == self._routing.name

    def _ask[Item](
        self, filters: Filters, call: Callable[[OneHome, Filters], Item]
    ) -> builtins.list[Item]:
        """Each side's answer. A side may not know the author whom a filter names."""
        answers, failures = [], []
        for side in self.homes:
            try:
                answers.append(call(side, self._routing.translated(filters, side)))
            except NotFoundError as error:
                failures.append(error)
        if not answers:
            raise failures[0]
        return answers

    def _with_successors(self, entry: Entry) -> Entry:
        """The first home does not have the text of a second team's entry that replaces its own."""
        ids = [one.replaced_by for one in entry.retirements if not one.proposed_text]
        if entry.scope != ME or not any(ids):
            return entry
        found = self._routing.team.among(ids=filter(None, ids), all_namespaces=True)
        texts: dict[str | None, str] = {new.id: new.text for new in found}
        filled = (
            replace(one, proposed_text=one.proposed_text or texts.get(one.replaced_by))
            for one in entry.retirements
        )
        return replace(entry, retirements=tuple(filled))

    def _alike_beyond(
        self, side: OneHome, entry: Entry, least_cosine: float = -1
    ) -> builtins.list[Entry]:
        """The entries of the other side that are most like one of this side."""
        other = next((one for one in self.homes if one is not side), None)
        if other is None:
            return []
        with side._reading():
            row = side._reader.find(entry.id)
        row = row._replace(number=0, repo=self._routing.name_in(other, row.repo))
        found = other._search_service.related(row, other._reader.scopes, least_cosine=least_cosine)
        return other._handed_over(found[: limits.MAX_RELATED])

    def _holder_of(self, entry: Entry) -> OneHome | None:
        if entry.scope == ME:
            return self._routing.own
        return self._routing.team if entry.team in (None, self._routing.name) else None


def _merged[Item](
    lists: Iterable[Iterable[Item]], key: Callable[[Item], float], limit: int | None = None
) -> list[Item]:
    """The lowest key first. Each list keeps its own order."""
    return list(islice(heapq.merge(*lists, key=key), limit and min(limit, 2**31)))


def _age(entry: Entry) -> float:
    return -entry.created_at.timestamp()
