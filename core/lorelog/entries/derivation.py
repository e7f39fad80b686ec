"""What the log says that the entries are: adds, minus forgets, with their edits merged.

The result depends on which operations are stored, and not on the order in which they arrived, so
devices converge. It writes nothing but the short cuts in `heads`. All calls need a transaction.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from hashlib import blake2b
from typing import Any

from msgspec.structs import replace

from lorelog.base.repo_names import canonical
from lorelog.engine.log.header_table import HeaderTable
from lorelog.engine.log.operation import Header, Ref
from lorelog.engine.log.run import Run, id_at
from lorelog.engine.log.run_table import RunTable
from lorelog.engine.roster.authority import RosterAuthority, Verdict
from lorelog.engine.store.database import Database
from lorelog.entries import duplicates, lifecycle, sharing, versions
from lorelog.entries.content import Content, EntryKind, read_body
from lorelog.entries.cycles import Cycles, Place
from lorelog.entries.heads import Heads
from lorelog.entries.lineage_table import LineageTable
from lorelog.entries.repo_table import RepoTable
from lorelog.entries.row import TAG_SEPARATOR, Row
from lorelog.entries.versions import Revision, read_revision

Fields = tuple[Any, ...]  # a `Row` without its number


def content_key_of(scope: str, content: Content) -> int:
    key = duplicates.identity(scope, content)
    return int.from_bytes(blake2b(key.encode(), digest_size=8).digest(), signed=True)


class Derivation:
    def __init__(self, db: Database, authority: RosterAuthority) -> None:
        self.heads = Heads(db, authority)
        self._runs = RunTable(db)
        self._headers = HeaderTable(db)
        self._lineage = LineageTable(db)
        self._repos = RepoTable(db)
        self._authority = authority
        self._cycles: Cycles | None = None

    def rows(
        self, run: Run, indexes: Collection[int], *, by_heads: bool = False
    ) -> tuple[dict[bytes, Fields | None], list[tuple[bytes, bytes]]]:
        """By id, the row (if any) of each entry at these indexes; and each import's origin.

        `by_heads` uses and keeps up the short cuts, and needs a write transaction.
        """
        access = self._authority.access()
        scope = access.entry_scopes.get(run.log.scope)
        if scope is None:
            return {}, []
        log, device = self._runs.number_of(run.log_id), run.log.device
        kinds, targets, _, _ = run.columns
        # An entry that no edit, forget or link points to, as most are, is just what its body says.
        cutoff = (run.log.scope, device) in access.cutoffs
        part = run, min(indexes), max(indexes) + 1
        named = {target.id for target in self._headers.targets_near(*part)}
        named |= {link.source.id for link in self._lineage.links_near(*part)}
        rows: dict[bytes, Fields | None] = {}
        fields: Fields
        origins, renamed = [], self._repos.current_names()
        for index in indexes:
            if kinds[index] != EntryKind.ENTRY or targets[index]:
                continue
            id, now = id_at(run.ids, index), None
            if cutoff or id in named:
                now = self._current(run.header(index), run.payload(index), by_heads)
                c = now.content if now else None
            else:
                c = read_body(run.payload(index), Content)
            if c is None:
                rows[id] = None
                continue
            if c.repo and (repo := renamed.get(name := canonical(c.repo), name)) != c.repo:
                c = replace(c, repo=repo)
            rows[id] = fields = (
                id, log, run.first_seq + index, device, scope, content_key_of(scope, c),
                c.created_us,
                c.expires_us, c.pinned, bool(now and now.conflicts), c.namespace, c.agent, c.repo,
                c.session, TAG_SEPARATOR.join(c.tags), c.metadata, c.text,
                now.written_us if now else c.created_us,
                b"".join(sorted(now.editors)) if now else b"",
                now.last_agent if now else c.agent, None, False, "",
            )  # fmt: skip
            if now:
                rows[id] = self._with_state(Row(0, *fields), run.header(index))[1:]
            if c.origin:
                origins.append((c.origin, id))
        return rows, origins

    def revisions(self, header: Header, payload: bytes) -> list[Revision]:
        """An entry's versions, less forgotten ones, whose bodies other devices may have erased."""
        scope = header.log.scope
        refs = [h.ref for h in self._headers.naming_of_kinds(scope, header.ref, EntryKind.EDIT)]
        edits = self._runs.read(ref for ref in refs if not self._authority.is_withdrawn(scope, ref))
        found = [
            read_revision(*edit, is_authorized=self._authority.is_authorized(edit[0]))
            for edit in edits
        ]
        return list(filter(None, [read_revision(header, payload), *found]))

    def revisions_at(self, entry: Ref) -> list[Revision]:
        return [one for held in self._runs.read([entry]) for one in self.revisions(*held)]

    def current_at(self, entry: Ref) -> versions.Current | None:
        for header, payload in self._runs.read([entry]):
            known = self.heads.current(header.log.scope, entry)
            return known or versions.current(self.revisions(header, payload))
        return None

    @contextmanager
    def unchanging_log(self) -> Iterator[Cycles]:
        """While the caller appends nothing, all the rows share one search for cycles."""
        outer, self._cycles = self._cycles, Cycles(self._open_retirements)
        try:
            with self._runs.unchanging():
                yield self._cycles
        finally:
            self._cycles = outer

    def has_rejected_edit(self, scope: bytes, entry: Ref) -> bool:
        if not self._authority.access().cutoffs or self.heads.has(entry):
            return False
        edits = self._headers.naming_of_kinds(scope, entry, EntryKind.EDIT)
        return Verdict.REJECTED in map(self._authority.verdict, edits)

    def is_behind_copy(
        self, entry: Ref, revisions: list[Revision], damaged: Collection[Header] = ()
    ) -> bool:
        """Whether a shared copy has taken in all of an entry's versions, damaged ones included."""
        ids = {one.id for one in revisions if one.is_authorized} | {one.ref.id for one in damaged}
        held = self._runs.read(sharing.copies_of(entry, ids - {entry.id}, self._lineage))
        return any(self._hides_original(*copy) for copy in held)

    def _current(self, header: Header, payload: bytes, by_heads: bool) -> versions.Current | None:
        scope, entry = header.log.scope, header.ref
        if not self._authority.has_effect(header):
            return None
        is_source = any(link.source == entry for link in self._lineage.links_of(entry))
        if by_heads and not is_source and (now := self.heads.current(scope, entry, advance=True)):
            return now
        revisions = self.revisions(header, payload)
        now = None if self.is_behind_copy(entry, revisions) else versions.current(revisions)
        if by_heads:
            self.heads.note(scope, entry, revisions, now)
        return now

    def _with_state(self, row: Row, header: Header) -> Row:
        scope = header.log.scope
        headers = self._headers.naming_of_kinds(scope, header.ref, *lifecycle.SHAPES)
        if not (held := self._lifecycle_of(headers)):
            return row

        cycles = self._cycles or Cycles(self._open_retirements)
        row = lifecycle.with_state(
            row, held, lambda new: cycles.leads_back(scope, new, header.ref.id)
        )
        return (
            row._replace(content_key=duplicates.other_key(row.content_key)) if row.retired else row
        )

    def _lifecycle_of(self, headers: Iterable[Header]) -> lifecycle.Held:
        """The retirements, their undoings and the confirmations among these that count."""
        return lifecycle.read(
            self._runs.read(
                header.ref
                for header in headers
                if header.kind in lifecycle.SHAPES and self._authority.has_effect(header)
            )
        )

    def _open_retirements(self, place: Place) -> list[tuple[Header, lifecycle.Retire]]:
        """A forgotten entry has none, even before a review: peers may have erased them."""
        scope, id = place
        headers = [header for header in self._headers.naming_id(id) if header.log.scope == scope]
        if any(map(self._authority.withdraws, headers)):
            return []
        return lifecycle.open_retirements(self._lifecycle_of(headers))

    def _hides_original(self, copy: Header, payload: bytes) -> bool:
        """A valid copy hides its original, even once forgotten, unless its body has yet to come."""
        is_settled = bool(payload) or self._authority.is_withdrawn(copy.log.scope, copy.ref)
        return is_settled and self._authority.is_authorized(copy)
