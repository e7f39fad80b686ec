"""Keeping the table of entries equal to what the log says.

Storing a run does not update the table. The projection later reads the runs that have changed.
Erasure is the exception: it reaches the table in the transaction that erases the body.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping

from lorelog import limits
from lorelog.engine.log.audit import Fault
from lorelog.engine.log.damage_table import DamageTable
from lorelog.engine.log.header_table import HeaderTable
from lorelog.engine.log.operation import Header, Kind, Ref
from lorelog.engine.log.run import Run
from lorelog.engine.log.run_table import RunTable
from lorelog.engine.roster.authority import RosterAuthority
from lorelog.engine.store.database import Database
from lorelog.entries import duplicates, lifecycle, sharing
from lorelog.entries.aliases import Aliases
from lorelog.entries.content import EntryKind, key_in
from lorelog.entries.cycles import Place
from lorelog.entries.derivation import Derivation, Fields
from lorelog.entries.keys import KeyClaim, KeyTable, losers
from lorelog.entries.lineage_table import LineageTable
from lorelog.entries.row import Row
from lorelog.entries.table import EntryTable

_CURSOR = "entries turn"
_IS_EMPTYING = "entries emptying"
_BYTES_PER_OPERATION = limits.KIB  # Larger ones count as several in a batch.
_METADATA = Row._fields.index("metadata") - 1  # among an entry's `Fields`
_ABOUT_AN_ENTRY = {EntryKind.EDIT, *lifecycle.SHAPES}
_BEARING_ON_CYCLES = {EntryKind.RETIRE, EntryKind.UNRETIRE, Kind.FORGET}


class Projection:
    """All calls need an open transaction."""

    def __init__(self, db: Database, authority: RosterAuthority, table: EntryTable) -> None:
        self.derivation = Derivation(db, authority)
        self.lineage = LineageTable(db)
        self.aliases = Aliases(db, authority)
        self.keys = KeyTable(db)
        self._db = db
        self._authority = authority
        self._runs = RunTable(db)
        self._headers = HeaderTable(db)
        self._damage = DamageTable(db)
        self._table = table
        table.derive_again = self._derive_again

    @property
    def behind(self) -> bool:
        return bool(self._waiting(1))

    @property
    def far_behind(self) -> bool:
        """Whether more than a batch is left to do."""
        cursor = self._db.get_meta(_CURSOR) or 0
        return self._runs.has_more_changed_after(cursor, limits.VIEW_BATCH_OPERATIONS)

    def advance(self) -> None:
        """Take in the next batch of changed runs."""
        if not self._db.get_meta(_IS_EMPTYING):
            self._take_in(self._next_batch())
        elif not self._table.clear_some(limits.VIEW_BATCH_OPERATIONS):
            self.reset()

    def _waiting(self, limit: int) -> list[tuple[int, int]]:
        """The `change_seq` and number of the next runs to take in."""
        return self._runs.changed_after(self._db.get_meta(_CURSOR) or 0, limit)

    def _next_batch(self) -> Iterator[Run]:
        budget = limits.VIEW_BATCH_OPERATIONS
        for change_seq, number in self._waiting(budget):
            run = self._runs.get(number)
            yield run
            self._db.set_meta(_CURSOR, change_seq)
            cost = len(run) + (len(set(run.columns.targets) - {b""}) * limits.VIEW_COST_OF_A_CHANGE)
            budget -= max(cost, len(run.packed) // _BYTES_PER_OPERATION)
            if budget <= 0:
                break

    def _take_in(self, runs: Iterable[Run]) -> None:
        governed = False
        touched: list[Place] = []
        concerned: list[Ref] = []
        edited: dict[Ref, bytes] = {}
        with self.derivation.unchanging_log() as cycles:
            for run in runs:
                concerned += self._project(run)
                edited |= dict.fromkeys(_edited_in(run), run.log.scope)
                governed |= Kind.GOVERN in run.columns.kinds
                touched += self._places_touched(run)
            self._refresh(concerned)  # once, however many of the runs edit one entry
            for entry, scope in edited.items():
                self.lineage.mark_due(entry)
                if self.derivation.has_rejected_edit(scope, entry):
                    self.lineage.mark_rebase_due(entry)
            if touched:  # Other entries may have come onto a cycle, or off one.
                self._refresh(self._on_cycles() + cycles.near(touched))
        if governed:
            self._refresh(self.aliases.project())  # What the team knows changes with the team.
            access = self._authority.access()
            devices = (device for roster in access.rosters.values() for device in roster.devices)
            self._table.set_authors(
                (one, access.display_names(one)[0], access.is_mine(one)) for one in devices
            )

    def reset(self) -> None:
        self._table.clear()
        self.keys.clear()
        self.derivation.heads.clear()
        self.lineage.clear_links()
        self.aliases.project()
        self._db.set_meta(_CURSOR, 0)
        self._db.set_meta(_IS_EMPTYING, False)

    def reset_in_batches(self) -> None:
        """Have `advance` do the same, since a large table takes seconds to overwrite with zeros."""
        self._db.set_meta(_CURSOR, 0)
        self._db.set_meta(_IS_EMPTYING, True)

    def on_erase(self, headers: list[Header]) -> None:
        # An entry that damage has taken out of the log has a row, and no operation to refresh.
        self._table.remove(list(self._table.unchecked([h.ref.id for h in headers]).values()))
        self.derivation.heads.discard({header.target or header.ref for header in headers})
        if any(header.kind == EntryKind.ALIAS for header in headers):
            self._refresh(self.aliases.project())
        concerned = [ref for header in headers for ref in self._concerned(header, b"")]
        if any(header.kind in lifecycle.SHAPES for header in headers):
            concerned += self._on_cycles()
        with self.derivation.unchanging_log():
            self._refresh(concerned)

    def audit(self) -> Iterator[Fault]:
        """Compare an up-to-date table with the log."""
        with self.derivation.unchanging_log():
            return iter(list(self._differences()))

    def _differences(self) -> Iterator[Fault]:
        waiting = {(header.target or header.ref).id for header in self._damage.all()}
        expected, differs = len(self._table.unchecked(list(waiting))), False
        for log_id in self._runs.log_ids():
            for run in self._runs.after(log_id):
                rows, _ = self.derivation.rows(run, range(len(run)))
                claims = self._claims(run, rows)
                if not waiting and claims != self.keys.claims(rows):
                    yield Fault("the table of keys differs from the log")
                lost = losers(self.keys.claimants(one.content_key for one in claims.values()))
                rows |= {ref.id: None for ref in lost if ref.id in rows}
                held = self._table.unchecked([id for id in rows if id not in waiting])
                expected += len(held)
                for id, fields in rows.items():
                    if id not in waiting and fields != (held[id][1:] if id in held else None):
                        differs = True
                        yield Fault("its entry differs from the log", id.hex())
        if self._table.has_damaged_rows() and not differs:
            yield Fault("the checksum of an entry is wrong")
        if expected != self._table.count():
            yield Fault("there are entries that the log does not have")

    def _derive_again(self, row: Row) -> Row | None:
        """What a row that fails its checksum should hold."""
        for log_id in self._runs.log_ids():
            for _, run, found in self._runs.holding([Ref(log_id, row.seq, row.id)]):
                if fields := self.derivation.rows(run, found)[0].get(row.id):
                    return Row(row.number, *fields)
        return None

    def _project(self, run: Run) -> list[Ref]:
        """Take in a run's own entries. Returns the others on which it bears."""
        if EntryKind.ALIAS in run.columns.kinds:
            self._refresh(self.aliases.project())
        self._update(run, range(len(run)))
        concerned = [link.source for link in self.lineage.links_near(run, 0, len(run))]
        for source in concerned:  # A rejection stops a cascade, and may just have been undone.
            self.lineage.mark_due(source)
        for index, kind in enumerate(b"" if run.columns.is_plain else run.columns.kinds):
            if kind != EntryKind.ENTRY:
                concerned += self._concerned(run.header(index), run.payload(index))
        return concerned

    def _places_touched(self, run: Run) -> list[Place]:
        """The entries whose replacements a run may have changed."""
        scope, kinds = run.log.scope, run.columns.kinds
        if _BEARING_ON_CYCLES.isdisjoint(kinds) or not self._headers.has_kind(
            scope, EntryKind.RETIRE
        ):
            return []
        headers = (run.header(i) for i, kind in enumerate(kinds) if kind in _BEARING_ON_CYCLES)
        return [(scope, header.target.id) for header in headers if header.target]

    def _on_cycles(self) -> list[Ref]:
        places = self._table.places_on_cycles()
        return [Ref(self._runs.log_numbered(log)[0], seq, id) for log, seq, id in places]

    def _concerned(self, header: Header, payload: bytes) -> list[Ref]:
        """The entries on which an operation bears. For a link, this also records it."""
        if header.kind == EntryKind.LINK:
            link = sharing.link_in(header, payload, self._authority)
            before = self.lineage.link(header.ref.id)
            self.lineage.set_link(header.ref.id, link)
            return [either.source for either in (before, link) if either]
        if header.kind == Kind.FORGET and header.target:
            self.lineage.mark_due(header.target)
            sources = [link.source for link in self.lineage.links_of(header.target)]
            if not self._authority.is_authorized(header):
                sources += self._project_again(header.target)
            return [header.target, *sources]
        return [header.target or header.ref]

    def _project_again(self, target: Ref) -> list[Ref]:
        """A forget that does not count erases nothing, so `on_erase` is not told of its target."""
        for header, payload in self._runs.read([target]):
            if header.kind == EntryKind.ALIAS:
                return self.aliases.project()
            if header.kind == EntryKind.LINK:
                return self._concerned(header, payload)
        return []

    def _refresh(self, refs: Iterable[Ref]) -> None:
        """A forget may name an edit or a retirement. This then refreshes the entry of that."""
        edited: dict[Ref, None] = {}
        for _, run, found in self._runs.holding(dict.fromkeys(refs)):
            self._update(run, found)
            edits = (run.header(i) for i in found if run.columns.kinds[i] in _ABOUT_AN_ENTRY)
            edited |= {edit.target: None for edit in edits if edit.target}
        self.derivation.heads.discard(edited)
        for _, run, found in self._runs.holding(edited):
            self._update(run, found)

    def _update(self, run: Run, indexes: Collection[int]) -> None:
        rows, origins = self.derivation.rows(run, indexes, by_heads=True)
        if not rows:
            return
        rivals = self._settle_keys(run, rows)
        held = self._table.unchecked(list(rows))
        differing = (row for id, row in held.items() if row[1:] != rows[id])
        stale = {row.id: row for row in differing if not self._awaits_good_copy(run, row)}
        self._table.remove(list(stale.values()))
        fresh = (f for id, f in rows.items() if f and (id in stale or id not in held))
        first = self._table.position().number + 1
        self._table.add([Row(number, *fields) for number, fields in enumerate(fresh, first)])
        self.lineage.add_origins(origins)
        if rivals:
            self._refresh(rivals)

    def _settle_keys(self, run: Run, rows: dict[bytes, Fields | None]) -> list[Ref]:
        """Record these entries' claims, and blank the rows of those that have lost their keys.

        Returns the other entries that may have won or lost one by that.
        """
        before, now = self.keys.claims(rows), self._claims(run, rows)
        if not (before or now):
            return []
        changed = {
            id: now.get(id)
            for id in before | now
            if now.get(id) != before.get(id) and not (id in before and self._damage.concerning(id))
        }
        self.keys.set(changed)
        claimants = self.keys.claimants({c.content_key for c in (*before.values(), *now.values())})
        rows |= {ref.id: None for ref in losers(claimants) if ref.id in rows}
        at_stake = {c.content_key for id in changed for c in (before.get(id), now.get(id)) if c}
        return [ref for key in at_stake for ref in claimants.get(key, ()) if ref.id not in rows]

    def _claims(self, run: Run, rows: Mapping[bytes, Fields | None]) -> dict[bytes, KeyClaim]:
        claims = {}
        for fields in rows.values():
            if fields and fields[_METADATA] and key_in(fields[_METADATA]):
                row = Row(0, *fields)
                ref, scope = Ref(run.log_id, row.seq, row.id), run.log.scope
                content_key, written_us = row.content_key, row.changed_us
                # A retirement changes both of these in the row, but is no write of the key.
                if row.retired and (now := self.derivation.current_at(ref)):
                    content_key, written_us = duplicates.other_key(content_key), now.written_us
                claims[row.id] = KeyClaim(content_key, written_us, ref.encode(), scope)
        return claims

    def _awaits_good_copy(self, run: Run, row: Row) -> bool:
        """A damaged entry shows as it last was, unless a removal, forget or team copy hides it."""
        if not (damaged := self._damage.concerning(row.id)):
            return False
        header = next(run.header(i) for i in range(len(run)) if run.ref(i).id == row.id)
        if not self._authority.has_effect(header):
            return False
        revisions = self.derivation.revisions(header, b"")
        return not self.derivation.is_behind_copy(header.ref, revisions, damaged)


def _edited_in(run: Run) -> list[Ref]:
    kinds, targets, _, _ = run.columns
    pairs = zip(kinds, targets, strict=True) if EntryKind.EDIT in kinds else ()
    edited = dict.fromkeys(target for kind, target in pairs if kind == EntryKind.EDIT and target)
    return list(map(Ref.decode, edited))
