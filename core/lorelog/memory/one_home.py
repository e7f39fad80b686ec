"""The calls of `Memory` on one home. Each opens a transaction and goes to the part for it.

One `Memory` may be used from several threads, and any number of processes may open the same home.
Each call sees all that was written before it, and a write is durable when its call returns.
The memory file is read before a call's transaction opens, and rewritten after that has committed.
"""

# Without this, `inspect.signature` would fail on a method that names a type which is not imported.
from __future__ import annotations

import builtins
import copy
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TextIO, Unpack

from lorelog import limits
from lorelog.agents.caller import Caller, Ids, require_person
from lorelog.base.home import Home
from lorelog.base.notify import ChangeNotifier
from lorelog.documents.indexes import Indexes
from lorelog.engine.roster.access import ME, TEAM
from lorelog.entries.bulk import Bulk
from lorelog.entries.checks import (
    Details,
    checked_entry,
    checked_label,
    checked_limit,
    checked_page,
    checked_text,
)
from lorelog.entries.entry import Entry, Excerpt, Forgotten, Hits, Version
from lorelog.entries.filters import NO_NAMESPACE, Filter, Filters
from lorelog.entries.reader import Reader
from lorelog.entries.retiring import Retiring
from lorelog.entries.row import Row
from lorelog.entries.writer import Changes, Writer
from lorelog.errors import InvalidInputError, NotAllowedError, StoreError
from lorelog.memory.other_homes import OtherHomes
from lorelog.memory.parts import Parts
from lorelog.repos.fact_files import path_meant, with_file_checks
from lorelog.repos.repos import Repos
from lorelog.search import former_model
from lorelog.search.service import Progress, SearchService
from lorelog.settings.file import SettingsFile

if TYPE_CHECKING:  # The parts that few calls need are imported by those calls.
    from lorelog.agents.cues import Cues
    from lorelog.agents.last_briefing import LastBriefing
    from lorelog.documents.documents import Documents
    from lorelog.drafts.draft import Draft
    from lorelog.drafts.drafts import Drafts
    from lorelog.engine.log.audit import Fault
    from lorelog.entries.activity import Activity
    from lorelog.entries.changes import ChangeFeed
    from lorelog.entries.labels import Label
    from lorelog.entries.store import EntryStore
    from lorelog.entries.stored_secrets import StoredSecret
    from lorelog.import_export.importer import ImportOptions, ImportReport
    from lorelog.import_export.sources import Source
    from lorelog.memory.following import Following
    from lorelog.memory.network import Network
    from lorelog.memory.status import Status
    from lorelog.memory.teams import Teams
    from lorelog.memory.tidying import Findings
    from lorelog.memory_file.file import MemoryFile
    from lorelog.search.embedders import Embedder
    from lorelog.search.embeddings import Known
    from lorelog.sessions.sessions import Sessions


class OneHome:
    """The calls of `Memory`, on one home. Start with `open`."""

    def __init__(
        self,
        parts: Parts,
        *,
        embedder: str | Embedder | None = None,
        namespace: str | None = None,
        all_namespaces: bool = False,
        download: bool = True,
    ) -> None:
        if namespace is not None and not checked_label("namespace", namespace):
            raise InvalidInputError("the namespace is blank; name one, or leave it out")
        self._parts = parts
        self._store = store = parts.store
        seen = Reader(store, NO_NAMESPACE).namespaces_seen(namespace, all_namespaces)
        self._reader = Reader(store, seen)
        self._repos = Repos(store, self._reader)
        self._agent: str | None = None
        self._search_service = SearchService(store, self._reader, embedder, download=download)
        self._indexes = Indexes(store.home, self._search_service)
        self._team: str | None = None  # Entries name their team only if there are several.
        self.following: Following | None = None  # Only a reader's home follows an archive.
        if store.home.is_readers:
            from lorelog.memory import following

            self.following = following.Following(parts.replica, self)
        self._others: OtherHomes[OneHome] = OtherHomes(
            store.home.folder,
            lambda folder: type(self)(
                Parts(Home(folder), clock=store.clock, first=parts),
                embedder=embedder,
                namespace=namespace,
                all_namespaces=all_namespaces,
                download=download,
            ),
        )

    @classmethod
    def open(
        cls,
        home: str | os.PathLike[str] | None = None,
        *,
        embedder: str | Embedder | None = None,
        namespace: str | None = None,
        all_namespaces: bool = False,
        download: bool = True,
        name: str | None = None,
        device_name: str | None = None,
    ) -> Self:
        """Open a home, creating it if need be. The names are those of a new home's user and device.

        `namespace` confines every call to that namespace. Otherwise a call that names none sees
        the entries that have none, or all with `all_namespaces`.

        `download=False` never fetches a model.
        """
        parts = Parts(Home.open(home), name=name, device_name=device_name)
        try:
            return cls(
                parts,
                embedder=embedder,
                namespace=namespace,
                all_namespaces=all_namespaces,
                download=download,
            )
        except BaseException:
            parts.close()
            raise

    def close(self) -> None:
        """Close the home, and free the model and the indexes. Nothing is left to be saved."""
        self._others.close()
        self._indexes.close()
        self._search_service.close()
        self._parts.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def home(self) -> Path:
        """The folder that holds this memory."""
        return self._store.home.folder

    @property
    def settings(self) -> SettingsFile:
        """The home's `config.toml`, to read and to change."""
        return self._store.settings

    @property
    def erasure_pending(self) -> bool:
        """Whether forgotten text may still be on disk, as while another process is reading it."""
        return any(one._parts.erasure_pending for one in self.homes)

    @property
    def unchecked_files(self) -> builtins.list[str]:
        """The files beside the memory file that may still hold forgotten text."""
        return self.homes[-1]._parts.file.unchecked_files

    @property
    def is_served(self) -> bool:
        """Whether `lorelog serve` is running on this home."""
        return self._store.home.is_served

    def as_caller(
        self, folder: str | os.PathLike[str], agent: str | None = None, team: str | None = None
    ) -> Self:
        """This memory as a person, or the named agent, uses it from a folder.

        The folder's never-share mark bars team writes. An agent can write only through `caller`.
        It covers the person's own entries and one team's: `team`, or that of the repository.
        Make one for each command or request. It needs no closing of its own.
        """
        if team is not None and self.teams.named(team).home != self.home:
            raise NotAllowedError("this home holds only one team; open the first home")
        return self._view(folder, agent)

    @property
    def homes(self) -> builtins.list[Self]:
        """The homes that this memory covers: the team's, and last the one with personal entries."""
        return [self]

    @property
    def caller(self) -> Caller:
        """Writing, with the powers of the caller that `as_caller` named."""
        return self._caller(self._agent)

    @property
    def repos(self) -> Repos:
        """Which repository a folder or a typed name stands for, and repositories' marks."""
        return self._repos

    @property
    def teams(self) -> Teams:
        """The teams that this computer is in, and which of them a repository belongs to."""
        return self._teams(None)

    @property
    def network(self) -> Network:
        """The team's members, their devices, and what waits for a review."""
        from lorelog.memory.network import Network

        self._keep_up()
        return Network(self._store, self._parts.file)

    @property
    def sessions(self) -> Sessions:
        """What agents did on this computer, as their hooks captured it."""
        if self._reader.namespace(None) is not None:
            raise NotAllowedError("captured sessions are in no namespace; open the whole memory")
        return self.homes[-1]._parts.sessions(self._other_stores)

    @property
    def cues(self) -> Cues:
        """The facts to give an agent unasked, in the folder that `as_caller` named."""
        from lorelog.agents.cues import Cues

        if self._reader.namespace(None) is not None:
            raise NotAllowedError("agents are given no namespace's facts; open the whole memory")
        self._parts.file.look()
        documents = None if self._store.home.first else self.documents
        return Cues(self._store, self._reader, self._search_service, self._repos, documents)

    @property
    def documents(self) -> Documents:
        """The instructions and decision records of the folder that `as_caller` named."""
        return self._documents_in(self._repos.folder)

    @property
    def drafts(self) -> Drafts:
        """The suggestions and requests that wait for the user's consent."""
        keeper = self._parts.first if self._team else self._parts
        return self._parts.drafts(self._reader, self._writer, keeper=keeper)

    @property
    def file(self) -> MemoryFile:
        """Personal entries as a text file, which any editor may change."""
        from lorelog.memory_file.file import MemoryFile

        parts = self.homes[-1]._parts
        return MemoryFile(parts.store, parts.file, self._reader.namespace(None))

    @property
    def delegate(self) -> Caller:
        """`remember`, `edit`, `retire` and `forget` as an agent may use them."""
        return self._caller("delegate")

    def path_meant(self, typed: str) -> str:
        """A path that was typed in the caller's folder, as `paths` and `path` take it."""
        return path_meant(self._repos, typed)

    def last_briefing(self) -> LastBriefing | None:
        """The memory block that the last agent session opened with, and what it got later."""
        from lorelog.agents.last_briefing import last_briefing

        self._parts.file.look()
        return last_briefing(
            [self._store, *self._other_stores()],
            self._reader.namespace(None),
            self._parts.sessions(self._other_stores),
        )

    # Writing

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make several calls on entries as one, so that no other write comes between them."""
        self._store.require_member()
        with self._parts.file.around(), self._store.writing():
            yield

    def remember(self, text: str, *, replaces: Ids = None, **details: Unpack[Details]) -> Entry:
        """Store a fact. It is personal unless `scope="team"`. It retires what it `replaces`.

        With a `key`, it takes the place of all that the entry with that key holds, if there is one
        in the same scope, namespace and repository. That entry keeps its id and its history. If
        devices write one key while they are apart, the later value wins whole on all of them.
        """
        return self._as_person("store entries directly").save(text, replaces, details)

    def remember_many(self, entries: Iterable[Mapping[str, Any]]) -> builtins.list[Entry]:
        """Store all of these entries or, if any is refused, none."""
        require_person(self._agent, "store entries directly")
        if not isinstance(entries, Iterable):
            raise InvalidInputError("give the entries as a list")
        now = self._store.clock()
        checked = [checked_entry(given, now, self._reader.namespace) for given in entries]
        with self.transaction():
            return self._entries_now([ref.id for ref in self._writer.remember(checked)])

    def propose(
        self, text: str, *, evidence: str | None = None, **details: Unpack[Details]
    ) -> Draft | None:
        """Suggest a fact, for the user to approve. None if it is known, or was dismissed before."""
        from lorelog.drafts.draft import Evidence, Source

        self._store.require_member()
        quotes = [Evidence(checked_text(evidence), details.get("session"))] if evidence else []
        return self.drafts.suggest(text, Source.PLUGIN, evidence=quotes, **details)

    def require_member(self) -> None:
        """Refuse if this memory was opened with a reader key, as every write then does."""
        self._store.require_member()

    def check_sharing(self, repo: str | None) -> None:
        """Refuse unless the team may be written to about a repository."""
        self.repos.require_sharing([(repo, None)])

    def edit(self, id: str, text: str | None = None, **changes: Unpack[Changes]) -> Entry:
        """Correct an entry, keeping its id and history. Only a text settles a contested one."""
        with self.transaction():
            self._as_person("edit entries directly").edit(id, text, **changes)
            return self._entries_now([self._reader.find(id).id])[0]

    def retire(
        self, *ids: str, reason: str | None = None, replaced_by: str | None = None
    ) -> builtins.list[Entry]:
        """Take entries that no longer hold out of recall, on every device. Nothing is erased."""
        person = self._as_person("retire entries directly")
        done, _ = person.retire(*ids, reason=reason, replaced_by=replaced_by)
        return self._entries_left(map(bytes.fromhex, done))

    def unretire(self, *ids: str) -> builtins.list[Entry]:
        """Bring retired entries back, or end the disputes of entries."""
        require_person(self._agent, "unretire entries")
        return self._entries_left(self._bulk.unretire(ids))

    def confirm(self, *ids: str) -> builtins.list[Entry]:
        """Say that entries hold as they are. It settles their disputes, and grants waiting pins."""
        require_person(self._agent, "confirm entries")
        done, copies = self._bulk.confirm(ids)
        self.drafts.grant_pins(copies)
        return self._entries_left(done)

    def share(self, *ids: str) -> builtins.list[Entry]:
        """Turn personal entries, or those from an earlier network, into this team's."""
        require_person(self._agent, "share entries")
        self.repos.here()  # A change of its remote may bring entries under a mark.
        return self._bulk.share(ids, self._entries_now)

    def forget(self, *ids: str) -> Forgotten:
        """Erase entries with all their versions, here at once and on other devices as they sync."""
        return self._forgotten(self._as_person("forget entries directly").forget(*ids).done)

    def forget_matching(
        self, *, among: Iterable[str] | None = None, **filters: Unpack[Filters]
    ) -> Forgotten:
        """Forget what a filter matches. `among` keeps it to the ids that a person has confirmed."""
        require_person(self._agent, "forget in bulk")
        # The entries may be selected twice, and an iterator can be read only once.
        given: Any = {name: [*v] if isinstance(v, Iterator) else v for name, v in filters.items()}
        select = partial(self._matched, given, None if among is None else set(among))
        gone = self._bulk.forget(None, select)
        return self._forgotten([id.hex() for id in gone])

    def forget_namespace(self, name: str) -> Forgotten:
        """Erase all that a namespace holds: entries of every kind, their versions, and drafts.

        Other devices erase the same entries as they sync, with any updates that they made to them
        meanwhile. An entry that has not reached this device yet stays, so sync first.
        It commits in batches, so that other writers get a turn. If it is cut short, call it again.
        """
        require_person(self._agent, "forget in bulk")
        if not (namespace := checked_label("namespace", name) and self._reader.namespace(name)):
            raise InvalidInputError("the namespace is blank; name the one to erase")
        gone = [id.hex() for one in self.homes for id in one._forget_all_in(namespace)]
        self.homes[-1]._parts.discard_drafts_in(namespace)
        return self._forgotten(gone)

    def check_forget(self, *ids: str, **filters: Unpack[Filters]) -> builtins.list[Entry]:
        """The entries by teammates that a forget of these ids, or else by this filter, would erase.

        It refuses what that forget would refuse. Show them to the user and ask before going on.
        """
        if ids and filters:
            raise InvalidInputError("give ids or a filter, not both")
        with self._reading():
            rows = (
                self._writer.to_forget(self._reader.find_each(ids))
                if ids
                else self._matched(filters, None)
            )
            return self._reader.entries(self._writer.check_forget(rows))

    # Reading

    def recall(
        self,
        query: str,
        *,
        limit: int = 10,
        offset: int = 0,
        min_confidence: float = 0,
        project: str | os.PathLike[str] | None = None,
        **filters: Unpack[Filters],
    ) -> Hits:
        """The entries that best answer a query, by meaning and by keyword.

        `offset` passes over that many results, excerpts included, so the next page starts at
        `offset + limit`. `min_confidence` leaves out those that are less likely to answer.
        `project` is a folder whose documents are searched too, and whose files are checked.
        """
        from lorelog.memory.recalling import Recalling

        recalling = Recalling(query, filters, limit, offset, min_confidence)
        self._keep_up(with_vectors=True)
        with suppress(StoreError):
            self.tend()
        recalling.find_entries(self._hits)
        own, there, documents = self.homes[-1], self._in(project), self._documents_in(project)
        repos = there._repos if project else None
        recalling.find_excerpts(own._parts, own._reader, documents, repos, self._is_readable)
        return recalling.page((self if self._repos.clone else there)._handed_over)

    def get(self, id: str) -> Entry:
        """The entry whose id starts so, even a retired one. Without one, `NotFoundError`."""
        with self._reading():
            found = self._reader.entries([self._reader.find(id)])
        return self._handed_over(found)[0]

    def get_by_key(
        self,
        key: str,
        *,
        scope: str | None = None,
        namespace: str | None = None,
        repo: str | None = None,
    ) -> Entry | None:
        """The entry that was remembered with a key. None if there is none, or it no longer holds.

        Without a `scope`, a personal entry comes before the team's.
        """
        for asked in (ME, TEAM) if scope is None else (scope,):
            one = self.homes[-1 if asked == ME else 0]
            with one._reading():
                row = one._reader.with_key(key, asked, namespace, repo)
                is_current = row and row.is_current(one._store.clock())
                found = one._reader.entries_apart([row] if row and is_current else [])
            if found:
                return one._handed_over(found)[0]
        return None

    def history(self, id: str) -> builtins.list[Version]:
        """Every version of an entry, each after those that it replaced."""
        with self._reading():
            return self._reader.history(self._reader.find(id))

    def list(
        self, *, limit: int | None = None, offset: int = 0, **filters: Unpack[Filters]
    ) -> builtins.list[Entry]:
        """The entries that match, newest first. `offset` passes over that many of them."""
        page = checked_page(limit, offset)
        with self._reading():
            rows = self._reader.shown(self._reader.filter(filters), page.stop)
            found = self._reader.entries(rows[page])
        return self._handed_over(found)

    def matching(self, **filters: Unpack[Filters]) -> builtins.list[Entry]:
        """What `forget_matching` would take: what `list` shows, and expired and retired entries."""
        with self._reading():
            return self._with_team(self._reader.entries(self._reader.matching(filters)))

    def contested(self) -> builtins.list[Entry]:
        """The entries that wait to be settled, oldest first."""
        with self._reading():
            return self._with_team(self._reader.entries(self._reader.contested()))

    def among(
        self, *, ids: Iterable[str] = (), texts: Iterable[str] = (), **filters: Unpack[Filters]
    ) -> builtins.list[Entry]:
        """The current entries that match and have one of a few whole ids or exact texts."""
        with self._reading():
            only, now = self._reader.filter(filters), self._store.clock()
            rows = self._store.entries.among([*map(bytes.fromhex, ids)], [*texts], only)
            found = self._reader.entries(row for row in rows if not row.has_expired(now))
        return self._handed_over(found)

    def unshared(self, entries: Iterable[Entry]) -> builtins.list[Entry]:
        """The current ones that this team cannot see: personal, or from an earlier network."""
        by_id = {bytes.fromhex(entry.id): entry for entry in entries}
        with self._reading():
            rows, now = self._store.entries.with_ids(list(by_id)), self._store.clock()
            private = (rows[i] for i in by_id if i in rows and not self._writer.is_shared(rows[i]))
            return [
                by_id[row.id]
                for row in private
                if row.is_current(now)
                or any(duplicate.is_current(now) for duplicate in self._reader.duplicates(row))
            ]

    def related(self, entry: Entry) -> builtins.list[Entry]:
        """Up to three other entries that this one may repeat or outdate, the likeliest first."""
        found = self._search_service.related(entry.id, self._reader.scopes)
        return self._handed_over(found[: limits.MAX_RELATED])

    def similar(self, entry: Entry) -> Entry | None:
        """Another entry that says nearly the same. None too if the model is not loaded yet."""
        if not self._search_service.is_loaded:
            return None
        found = self._search_service.related(entry.id, self._reader.scopes, least_cosine=0.8)
        return next(iter(self._with_team(found)), None)

    def activity(
        self, *, limit: int | None = None, **filters: Unpack[Filters]
    ) -> builtins.list[Activity]:
        """Who added, changed, retired or forgot what, newest first."""
        from lorelog.entries.activity import activity

        limit = None if limit is None else checked_limit(limit)
        with self._reading():
            return activity(self._store, self._reader.filter(filters, or_retired=True), limit)

    def activity_counts(self, **filters: Unpack[Filters]) -> Counter[tuple[str, str | None, str]]:
        """How much of that there is for each author, agent and action."""
        from lorelog.entries.activity import counts

        with self._reading():
            return counts(self._store, self._reader.filter(filters, or_retired=True))

    def labels(self) -> builtins.list[Label]:
        """The tags, repositories, authors and agents of current entries, the commonest first."""
        from lorelog.entries.labels import labels

        found: Counter[Label] = Counter()
        for one in self.homes:
            with one._reading():
                found += labels(one._store, one._reader.filter({}))
        return [label for label, _ in found.most_common()]

    def tidy(self, *, limit: int | None = None, **filters: Unpack[Filters]) -> Findings:
        """The entries that may be outdated or needless, up to `limit` of each kind of doubt."""
        from lorelog.memory.tidying import Tidying

        limit = None if limit is None else checked_limit(limit)
        with self._reading():
            only = replace(self._reader.filter(filters), retired=False)
        tidying = Tidying(self._parts, self._reader, self._repos)
        return tidying.findings(self._search_service, only, limit)

    def changes(self) -> ChangeFeed:
        """Subscribe to what is added, edited and removed from now on. Close it when done."""
        from lorelog.entries.changes import ChangeFeed

        (look := self.homes[-1]._parts.file.look)()
        return ChangeFeed([(one._store, one._reader) for one in self.homes], look)

    def notifier(self) -> ChangeNotifier:
        """Something to `select` on, which is readable after any write. Close it when done."""
        return ChangeNotifier(self._store.home.notifiers)

    # Files

    def export(self, file: TextIO, format: str = "jsonl") -> int:
        """Write every entry, oldest first, as `jsonl`, `markdown` or `csv`. Returns how many."""
        from lorelog.import_export.exporter import export

        self.homes[-1]._parts.file.look()
        self._keep_up()
        namespace = self._reader.namespace(None)
        sources = [(m._store, Reader(m._store, namespace, m._reader.scopes)) for m in self.homes]
        return export(sources, file, format)

    def import_file(
        self, source: Source | Iterable[Source], *more: Source, **options: Unpack[ImportOptions]
    ) -> ImportReport:
        """Read files or folders in any known format. A bad row is reported and the rest go in."""
        from lorelog.import_export.importer import Importer

        require_person(self._agent, "import entries")
        self._store.require_member()
        with self._parts.file.around():
            return Importer(self._store, self._reader, self._writer, options).run(source, *more)

    # Maintenance

    def status(self) -> Status:
        """Counts of entries, and the state of the search, the peers and any pending erasure."""
        from lorelog.memory.status import status

        self._store.keep_counts()
        with self._reading():
            return status(self._parts, self._search_service, self._reader.namespaces_seen())

    def verify(self) -> builtins.list[Fault]:
        """Check every hash, link and signature, and the entries against the log."""
        from lorelog.memory.verification import verify

        self._parts.file.look()
        return verify(self._store)

    def stored_secrets(self) -> builtins.list[StoredSecret]:
        """The entries, in any namespace, with a version that today's secret rules would refuse."""
        from lorelog.entries.stored_secrets import stored_secrets

        with self._reading():
            return stored_secrets(self._store, self._reader.namespace(None))

    def tend(self, *, remote: bool = False) -> None:
        """Take in what has happened beside the library: the memory file, and agents' sessions.

        `remote` also waits for a remote extractor, if one is configured.
        """
        self._parts.tend(remote=remote)

    def load_model(self) -> bool:
        """Load it now, if there is to be one. False if that fails; a recall then says why."""
        return self._search_service.load()

    def unload_model(self, *, idle_seconds: float = 0, with_indexes: bool = False) -> None:
        """Free its memory, unless it was needed within that time. The next need loads it again."""
        for memory in (self, *self._others.opened()):
            if with_indexes:
                memory._search_service.close()
            memory._search_service.unload(idle_seconds)

    def catch_up(self) -> None:
        """Bring the entries up to date with the logs now, so that the next read need not."""
        self._store.catch_up()

    def update_views(self, progress: Progress | None = None) -> str | None:
        """Return once every entry is searchable by meaning, or else say why that cannot be."""
        self._store.catch_up()
        failure = self._search_service.update(progress)
        while former_model.drop_some(self._store, self._search_service):
            pass
        return failure

    def update_views_a_little(self) -> bool:
        """Do under a second of that work. True while more is left."""
        store, search = self._store, self._search_service
        return (
            store.advance()
            or search.step()
            or self._indexes.step()
            or former_model.drop_some(store, search)
        )

    def rebuild(self) -> None:
        """Throw the views away and make them again from the log. Vectors fill in as usual."""
        from lorelog.memory.verification import rebuild_views

        rebuild_views(self._store)

    @property
    def _writer(self) -> Writer:
        return self._repos.writer

    def _view(
        self,
        folder: str | os.PathLike[str],
        agent: str | None,
        *,
        scopes: tuple[str, ...] | None = None,
        team: str | None = None,
    ) -> Self:
        """This home alone, for a caller. With `scopes` it neither sees nor writes any other."""
        view = copy.copy(self)
        if scopes:
            view._reader = Reader(self._store, self._reader.namespaces_seen(), scopes)
        view._repos, view._agent = Repos(self._store, view._reader, folder), agent
        view._team = team or self._team
        return view

    def _in(self, folder: str | os.PathLike[str] | None) -> Self:
        is_here = not folder or str(folder) == str(self._repos.folder)
        return self if is_here else self._view(folder or "", self._agent)

    def _teams(self, chosen: str | None) -> Teams:
        from lorelog.memory.teams import Teams

        return Teams(self._parts, self._repos, self._agent, chosen, self._others)

    def _other_stores(self) -> builtins.list[EntryStore]:
        first = self.homes[-1]
        teams = first.teams.list()[1:] if first._others.exist else []
        return [first._others.open(team.name)._store for team in teams]

    def _hits(
        self, query: str, filters: Filters, limit: int, known: Known, min_confidence: float = 0
    ) -> Hits:
        with self._store.reading():
            only = self._reader.filter(filters)
        hits = self._search_service.recall(query, only, limit, known, min_confidence)
        if self.following:
            hits.notice = "; ".join(filter(None, (self.following.notice, hits.notice))) or None
        return hits

    def _is_readable(self, excerpt: Excerpt) -> bool:
        return True

    def _documents_in(self, folder: str | os.PathLike[str] | None) -> Documents:
        from lorelog.documents.documents import Documents

        return Documents(self._indexes, folder)

    def _caller(self, agent: str | None, drafts: Callable[[], Drafts] | None = None) -> Caller:
        self._store.require_member()
        return Caller(
            self._store,
            self._reader,
            self._writer,
            self.transaction,
            drafts or (lambda: self.drafts),
            self._presented,
            self._search_service.expect,
            agent,
        )

    def _as_person(self, action: str) -> Caller:
        require_person(self._agent, action)
        return self._caller(None)

    @property
    def _bulk(self) -> Bulk:
        return Bulk(self._store, self._reader, self._writer, self.transaction)

    @property
    def _retiring(self) -> Retiring:
        return Retiring(self._store, self._reader, self._writer)

    def _handed_over(self, entries: builtins.list[Entry]) -> builtins.list[Entry]:
        """Check their files, and count them as used if an agent gets them."""
        if self._agent and entries:
            self._parts.first.sessions().note_given(entry.id for entry in entries)
        return self._presented(entries)

    def _presented(self, entries: builtins.list[Entry]) -> builtins.list[Entry]:
        return with_file_checks(self._repos, self._with_team(entries))

    def _with_team(self, entries: builtins.list[Entry]) -> builtins.list[Entry]:
        if not self._team:
            return entries
        return [one if one.scope == ME else replace(one, team=self._team) for one in entries]

    def _keep_up(self, *, with_vectors: bool = False) -> None:
        if self.following:
            self.following.keep_up(with_vectors=with_vectors)

    def _reading(self) -> AbstractContextManager[None]:
        self._keep_up()
        self._parts.file.look()
        return self._store.reading()

    def _matched(self, filters: Filters, among: set[str] | None) -> builtins.list[Row]:
        rows = self._reader.matching(filters)
        if among is not None:
            rows = [row for row in rows if row.id.hex() in among]
        # A filter for one author leaves what others wrote in the same words.
        return self._writer.to_forget(rows, self._reader.filter(filters).devices)

    def _forget_all_in(self, namespace: str) -> builtins.list[bytes]:
        def select() -> builtins.list[Row]:
            """In the order of the logs, so that a batch rewrites few of their runs."""
            only = Filter(scopes=self._reader.scopes, namespace=namespace)
            return sorted(self._store.entries.newest_first(only), key=attrgetter("log", "seq"))

        return self._bulk.forget(None, select)

    def _entries_left(self, ids: Iterable[bytes]) -> builtins.list[Entry]:
        """After a commit, so another process may have forgotten some."""
        with self._store.reading():
            rows = self._store.entries.with_ids(ids := [*ids])
            found = self._reader.entries(rows[id] for id in ids if id in rows)
        return self._presented(found)

    def _forgotten(self, ids: builtins.list[str]) -> Forgotten:
        return Forgotten(ids, self.erasure_pending, self.unchecked_files)

    def _entries_now(self, ids: builtins.list[bytes]) -> builtins.list[Entry]:
        return self._presented(self._reader.entries(self._reader.written(ids)))
