"""The entries, as a view that is kept up to date with a replica's logs.

    ledger --> runs --> projection --> entry table --> search index

Storing a peer's run never waits for the view. Instead a reader or writer first lets it catch up.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial

from lorelog.base.encoding import encode
from lorelog.engine.log.operation import Header, Kind, NewOperation
from lorelog.engine.replica import Replica
from lorelog.engine.roster.access import ME
from lorelog.entries import lifecycle, rebasing, sharing
from lorelog.entries.content import Content, EntryKind
from lorelog.entries.counts import Counts
from lorelog.entries.filters import Filter
from lorelog.entries.lineage_table import GONE
from lorelog.entries.path_index import PathIndex
from lorelog.entries.projection import Projection
from lorelog.entries.repo_table import Names
from lorelog.entries.row import Row
from lorelog.entries.table import EntryTable, Index
from lorelog.entries.versions import Revision, read_revision
from lorelog.errors import StoreError

_MAX_BATCHES_PER_COMMIT = 4
_COUNTED_PER_COMMIT = 50_000  # rows
_LAST_BATCH_SECONDS = 0.3  # after which a commit begins no further batch, since others wait


class Erased:
    """What a forget has erased. Bodies are decoded only if a listener asks for their texts."""

    def __init__(self, operations: list[tuple[Header, bytes]], rows: Iterable[Row]) -> None:
        """`rows` are those of entries whose bodies damage has taken. They still have the text."""
        self.ids = [header.ref.id for header, _ in operations]
        self._operations, self._rows = operations, rows

    @cached_property
    def revisions(self) -> list[Revision]:
        return [one for operation in self._operations if (one := read_revision(*operation))]

    @cached_property
    def texts_by_namespace(self) -> dict[str, list[str]]:
        """Those of entries in no namespace are under the empty string."""
        found: dict[str, list[str]] = {}
        versions: list[Content | Row] = [*(one.content for one in self.revisions), *self._rows]
        for version in versions:
            found.setdefault(version.namespace or "", []).append(version.text)
        namespaces = {one.id: one.content.namespace for one in self.revisions}
        for header, body in lifecycle.read(self._operations):
            if isinstance(body, lifecycle.Retire) and body.reason and header.target:
                found.setdefault(namespaces.get(header.target.id) or "", []).append(body.reason)
        return found

    @property
    def texts(self) -> list[str]:
        return [text for texts in self.texts_by_namespace.values() for text in texts]


class EntryStore:
    """The replica's observer. It tells the parts above it of erasures and syncs by listeners."""

    def __init__(
        self,
        replica: Replica,
        index: Index,
        *,
        has_local_data: Callable[[], bool],
        visited_repos: Callable[[str | None], list[str]],
        first_names: Callable[[], Names | None] = lambda: None,
    ) -> None:
        """The callbacks ask about what is outside the log: drafts, captured sessions and, for a
        second team's home, the names of repositories as the first home knows them."""
        self.first_names = first_names
        self._has_local_data, self.visited_repos = has_local_data, visited_repos
        self.erase_listeners: list[Callable[[Erased], None]] = []
        self.sync_listeners: list[Callable[[], None]] = []
        self.replica = replica
        self.db, self.home, self.settings = replica.db, replica.home, replica.settings
        self.clock, self.access = replica.clock, replica.access
        self._paths = PathIndex(self.db)
        self._counts = Counts(self.db)
        self.entries = EntryTable(self.db, index, self.clock, self._paths, self._counts)
        self.projection = Projection(self.db, replica.authority, self.entries)
        self._has_tried = False  # to catch up, for the open read; one nested in it cannot write
        self._stamp: object = None  # the database's, when the entries were last found current
        replica.observer = self

    @property
    def is_empty(self) -> bool:
        return not self.entries.count() and not self._has_local_data()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A transaction in which the entries are current, as far as the home can be written."""
        with self.db.read():
            if self._has_tried or not self._is_behind():
                yield
                return
        with suppress(StoreError):
            self.catch_up()
        with self.db.read():
            self._has_tried = True
            try:
                yield
            finally:
                self._has_tried = False

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A durable transaction in which the entries are current, before and after."""
        while True:
            self.catch_up()
            with self.db.write():
                # A rebuild may have begun meanwhile, which must not run in one transaction.
                if not (self._is_behind() and self.projection.far_behind):
                    self.catch_up()
                    yield
                    self.catch_up()
                    return

    def count_by_scope(self, namespace: str | None) -> dict[str, int]:
        """How many entries show. `namespace` is as in a `Filter`. Needs an open transaction."""
        if namespace:
            return self.entries.count_by_scope(Filter(namespace=namespace), self.clock())
        return self._counts.by_scope(self.clock(), in_namespaces_too=namespace is None)

    def keep_counts(self) -> None:
        """Make that count quick from now on, unless the home is busy or cannot be written."""
        with suppress(StoreError):
            while True:
                with self.db.read():
                    if not self._counts.is_due(self.entries.position().number):
                        return
                with self.db.write(durable=False, patience_seconds=0):
                    self._counts.advance(self.entries.position().number, _COUNTED_PER_COMMIT)

    def require_member(self) -> None:
        """Refuse a change in a reader's home, even one that would stay on this computer."""
        if self.home.is_readers:
            with self.db.read():
                self.replica.membership.require_member()

    def catch_up(self) -> None:
        while self.advance():
            pass

    def advance(self) -> bool:
        """Do one batch of the work of bringing the entries up to date. False if none was left."""
        with self.db.read():
            if not self._is_behind():
                return False
            behind = self.projection.behind
        if behind:
            with self.db.write(durable=False):
                self._project()
        else:
            with self.db.write():
                self._write_follow_ups()
        return True

    def after_sync(self) -> None:
        """What has arrived may call for a forget of a shared entry, or for a rebase."""
        with self.db.read():
            has_shared = self.replica.ledger.headers.has_kind(
                self.access().scopes[ME], EntryKind.LINK
            )
            has_removals = bool(self.access().cutoffs)
        if has_shared or has_removals:
            self.catch_up()
        for listener in self.sync_listeners:
            listener()

    @contextmanager
    def entering(self, network: bytes, person: bytes) -> Iterator[None]:
        """If this device becomes another person's, its personal entries come along."""
        before = self.access()
        same = person == before.identity.person
        rows = [] if same else list(self.entries.newest_first(Filter(scopes=(ME,))))
        dead_links = sharing.dead_links(self.replica.ledger, before.scopes[ME]) if same else set()
        yield
        # What was forgotten while away is back, and must not follow its original again.
        undone = dead_links and dead_links - sharing.dead_links(
            self.replica.ledger, before.scopes[ME]
        )
        forgets = [NewOperation(Kind.FORGET, target=ref) for ref in sorted(undone)]
        self.replica.append(before.scopes[ME], forgets)
        if not same:
            self._carry(rows[::-1], before.scopes[ME])
        if not same or network in before.identity.networks[:-1]:
            self.projection.reset()

    def on_erase(self, erased: list[tuple[Header, bytes]]) -> None:
        """Listeners erase their copies before the forget commits, while the text is known."""
        bodiless = [header.ref.id for header, payload in erased if not payload]
        gone = Erased(erased, self.entries.unchecked(bodiless).values())
        self.projection.on_erase([header for header, _ in erased])
        for listener in self.erase_listeners:
            listener(gone)

    def _carry(self, rows: list[Row], old_scope: bytes) -> None:
        """Write entries anew under our new person, such that an old export still knows them."""
        carried = [NewOperation(EntryKind.ENTRY, encode(row.content())) for row in rows]
        refs = self.replica.append(self.access().scopes[ME], carried)
        states = (lifecycle.restated(row, ref) for row, ref in zip(rows, refs, strict=True))
        self.replica.append(self.access().scopes[ME], [one for some in states for one in some])
        forgets = self.replica.ledger.headers.of_kind(old_scope, Kind.FORGET)
        self.projection.lineage.redirect(
            {forget.target.id: GONE for forget in forgets if forget.target}
            | {row.id: ref.id for row, ref in zip(rows, refs, strict=True)}
        )
        self.replica.ledger.drop(old_scope)

    def _project(self) -> None:
        """Ids are random, so each commit writes most of their index. A large home commits less."""
        deadline = time.monotonic() + _LAST_BATCH_SECONDS
        self._paths.fill_once(self.entries.sound_rows())
        self.projection.advance()
        if self.projection.behind:
            for _ in range(min(self.db.make_room(), _MAX_BATCHES_PER_COMMIT) - 1):
                if time.monotonic() < deadline:
                    self.projection.advance()

    def _is_behind(self) -> bool:
        stamp = self.db.stamp()
        if stamp != self._stamp and not (self.projection.behind or self._has_follow_ups()):
            self._stamp = stamp
        return stamp != self._stamp

    def _has_follow_ups(self) -> bool:
        """They wait if our roster has us removed, since our forgets then erase nothing.

        A mere notice of removal leaves the roster as it is, so they still take effect here.
        """
        lineage = self.projection.lineage
        return bool(lineage.due() or lineage.rebases_due()) and self.access().is_active

    def _write_follow_ups(self) -> None:
        """Write what others' operations call for: see `sharing` and `rebasing`."""
        if not self._has_follow_ups():
            return
        lineage, derivation = self.projection.lineage, self.projection.derivation
        append = partial(self.replica.ledger.append, self.replica.membership.key)
        for scope, operations in sharing.cascade_forgets(
            self.replica.ledger, self.replica.authority, lineage
        ):
            append(scope, operations)
        for entry in lineage.rebases_due():
            now = self.clock()
            append(
                *rebasing.operations(
                    self.replica.ledger, self.replica.authority, derivation, entry, now
                )
            )
        lineage.clear_due()
        lineage.clear_rebases_due()
