"""Making `state.db` again from what is left of it. It needs no peer, and keeps the identity.

Only what passes a signature or a checksum goes into the new file. An entry whose operations are
lost keeps its row, and is listed as damaged until they come back or `settle` gives them up.
"""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, suppress

from lorelog.base.checksum import is_unchanged
from lorelog.base.encoding import decode, encode
from lorelog.base.home import Home
from lorelog.engine.log.missing_bodies import BodyState, MissingBody
from lorelog.engine.log.operation import Header, Kind, LogName, NewOperation, Ref
from lorelog.engine.log.run import Run
from lorelog.engine.roster import names
from lorelog.engine.roster.access import Identity
from lorelog.engine.roster.authority import IDENTITY
from lorelog.engine.store.database import passing_over_damage
from lorelog.engine.store.salvage import Salvage, Values, replacing
from lorelog.entries.content import Content, EntryKind, Link, read_body
from lorelog.entries.derivation import content_key_of
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.errors import DamagedError, StoreError
from lorelog.memory.parts import Parts
from lorelog.memory.verification import verify_state
from lorelog.memory_file import table as file_table
from lorelog.repair.report import Repaired
from lorelog.repair.runs import MALFORMED, FoundRuns, authentic_runs, headers_in
from lorelog.search.audit import is_well_formed
from lorelog.search.index import Embedded, SearchIndex

UNKNOWN_KIND = 0  # of the last operation of a log whose end is lost
_MAX_ROW_NUMBER = 2**40  # far more rows than a home ever adds

# No log holds what these tables do, and no checksum covers it.
_COPIED_TABLES = (
    "clones",
    "clone_names",
    "clone_entries",
    "file_lines",
    "file_saves",
    "rewritten",
    "imported",
)
_DERIVED_META = ("entries ", "erasure ", "checksum of ", "identity", "standing ", "verdicts")


def rebuild_if_damaged(home: Home, report: Repaired, *, may_start_over: Callable[[], bool]) -> None:
    """`may_start_over` is asked before a home that has lost its identity becomes a new device."""
    if _is_sound(home):
        return
    report.was_rebuilt = True
    with (
        closing(Parts(home, in_memory=True)) as new,
        replacing(new.store.db, keep_old=False) as old,
    ):
        _Rebuilding(new.store, old, report).run(may_start_over=may_start_over)
    shutil.rmtree(home.views, ignore_errors=True)
    with closing(Parts(home)) as parts:
        with parts.store.writing():  # This wakes the home's other processes too.
            parts.store.db.mark_erasure()
        parts.replica.save_identity()


def _is_sound(home: Home) -> bool:
    with passing_over_damage(), closing(Parts(home)) as parts:
        parts.replica.scrub()
        return not verify_state(parts.store)
    return False


class _Rebuilding:
    """Needs a write transaction on the new database."""

    def __init__(self, new: EntryStore, old: Salvage, report: Repaired) -> None:
        self._new, self._old, self._report = new, old, report
        self._ledger, self._runs = new.replica.ledger, new.replica.runs
        self._saved = new.replica.identity_file.read()
        self._own: set[LogName] = set()  # the logs that this home alone has written
        self._facts = old.facts()
        self._rows = {row.id: row for row in map(_sound_row, old.rows("entries")) if row}
        self._headers = headers_in(old, "headers")
        self._has_new_numbers = False

    def run(self, *, may_start_over: Callable[[], bool]) -> None:
        """The order matters.

        The logs come first, since the roster among them says what counts. The old rows come before
        the forgets, which must reach them too. Then the projection checks the rows that are left.
        """
        new, identity = self._new, self._identity()
        if identity is None and not may_start_over():
            raise StoreError(
                f"nothing in {new.home.folder} says who this computer was; put back a backup, or "
                "run `lorelog repair --yes` to make it a new device"
            )
        for name, value in self._facts.items():
            if not name.startswith(_DERIVED_META):
                new.db.set_meta(name, value)
        new.replica.note_repair(now_us := new.clock())
        new.entries.start_generation(now_us)
        new.db.rows(file_table.SCHEMA)
        if identity is None:
            self._start_over()
            return
        logs = self._logs(identity)
        found = self._restore_logs(logs, identity)
        new.replica.authority.become(self._ledger, identity)
        self._keep_rows(logs, found)
        self._forget_again()
        self._link_again(found, identity)
        while new.projection.behind:
            new.projection.advance()
        self._keep_the_rest()
        self._tell(found)

    def _identity(self) -> Identity | None:
        with suppress(KeyError, DamagedError, *MALFORMED):
            identity = decode(self._facts[IDENTITY], Identity)
            # An older file has no checksum for the identity, so a matching key must vouch for it.
            self._new.replica.keyring.device_key(identity.device)
            return identity
        return self._saved.identity if self._saved else None

    def _start_over(self) -> None:
        """In the old archive, a new network of the same person would hide the one to restore."""
        new, report = self._new, self._report
        if archive := new.settings.read().archive:
            report.left_archive = archive
            new.settings.set("archive", None)
        recovery = new.replica.keyring.any_recovery_key()
        new.replica.admission.begin(*names.first_names(None, None), recovery)
        who = "still yours" if recovery else "under a new recovery key"
        report.not_saved.append(
            f"{new.db.path} was lost, and with it who this computer was. It is now a new device, "
            f"{who}. `lorelog restore` or `lorelog join --recovery-key` gets the entries back."
        )

    def _logs(self, identity: Identity) -> dict[int, LogName]:
        """By their old numbers. They are added in the order in which they once came."""
        logs, own = dict(self._saved.logs if self._saved else {}), self._own
        for row in self._old.rows("logs"):
            with suppress(*MALFORMED):
                number, id, *name, is_own = row
                if (log := LogName._make(name)).id == id:
                    logs[number] = log
                    own |= {log} if is_own == 1 and log.device == identity.device else set()
        for _, log in sorted(logs.items()):
            self._runs.add_log(log, own=log in own)
        return logs

    def _restore_logs(self, logs: Mapping[int, LogName], identity: Identity) -> FoundRuns:
        key = None
        with suppress(DamagedError):
            key = self._new.replica.keyring.device_key(identity.device)
        found = authentic_runs(self._old, logs, self._headers, self._rows, key)
        missing_bodies = dict(self._missing_bodies())
        runs = [*found.runs.values(), *(self._saved.runs() if self._saved else ())]
        for run in sorted(runs, key=lambda run: run.first_seq):
            held = self._runs.held_count(run)
            if held < len(run) and (run.first_seq == 1 or self._runs.holds(run.parent)):
                self._ledger.restore(run.from_index(held), missing_bodies, own=run.log in self._own)
        for run in found.shortened:
            absent = (run.header(i) for i, one in enumerate(run.columns.body_hashes) if one)
            self._ledger.damage.add(header for header in absent if header.ref not in missing_bodies)
        self._ledger.damage.add(filter(self._is_lacking, headers_in(self._old, "damage")))
        self._note_lost_ends(logs, found)
        return found

    def _missing_bodies(self) -> Iterator[tuple[Ref, MissingBody]]:
        for row in self._old.rows("absences"):
            with suppress(*MALFORMED):
                ref, _, state, rule, version = row
                yield Ref.decode(ref), MissingBody(BodyState(state), rule and str(rule), version)

    def _note_lost_ends(self, logs: Mapping[int, LogName], found: FoundRuns) -> None:
        """A peer may hold more of such a log, so this computer goes on in a new one."""
        ends = [(run.log, run.tip) for run in found.runs.values()]
        for number, seq, id in self._old.rows("tips") if found.has_lost_some else ():
            if number in logs and isinstance(seq, int) and isinstance(id, bytes) and seq > 0:
                ends.append((logs[number], Ref(logs[number].id, seq, id)))
        lost = {log: end for log, end in sorted(ends) if not self._runs.holds(end)}
        self._ledger.damage.add(Header(log, end, UNKNOWN_KIND, None) for log, end in lost.items())
        for log in self._own:
            if found.has_lost_some or log in lost or not self._runs.tips(log.id):
                self._runs.disown(log.scope)

    def _keep_rows(self, logs: Mapping[int, LogName], found: FoundRuns) -> None:
        """Good rows keep their numbers, and so their vectors. The projection then checks them."""
        new, rows = self._new, dict[bytes, Row]()
        for row in self._rows.values():
            if log := logs.get(row.log):
                rows[row.id] = row._replace(log=self._runs.number_of(log.id))
        kept = self._numbered(list(rows.values()))
        # A run that no longer links to its log may hold an entry whose row is lost too.
        shared = {link.source.id for link in _links_in(found.runs.values()).values()}
        for run in (run for run in found.runs.values() if not self._runs.holds(run.tip)):
            derived, _ = new.projection.derivation.rows(run, range(len(run)))
            for fields in (fields for id, fields in derived.items() if fields and id not in rows):
                if fields[0] in shared:
                    continue  # It had no row because its team copy shows in its place.
                kept.append(Row(kept[-1].number + 1 if kept else 1, *fields))
        new.entries.add(kept)
        numbered = self._runs.names()
        entries = (_header_of(row, numbered[row.log]) for row in kept)
        edits = (header for header in self._lost_headers() if header.kind == EntryKind.EDIT)
        self._ledger.damage.add(h for h in (*entries, *edits) if not self._runs.holds(h.ref))

    def _numbered(self, rows: list[Row]) -> list[Row]:
        """No checksum covers a row's number. If one is damaged, all rows get new numbers."""
        numbers = {row.number for row in rows if isinstance(row.number, int)}
        if len(numbers) == len(rows) and all(0 < number < _MAX_ROW_NUMBER for number in numbers):
            return sorted(rows)
        self._has_new_numbers = True
        return [row._replace(number=number) for number, row in enumerate(rows, 1)]

    def _forget_again(self) -> None:
        """Carry out the forgets that are held, and write again those of ours that are lost."""
        new, ledger = self._new, self._ledger
        for scope, device in {(log.scope, log.device) for log in self._runs.names().values()}:
            ledger.reconsider(scope, device)
        device = new.access().identity.device
        for header in self._lost_headers():
            scope, target = header.log.scope, header.target
            is_ours = header.kind == Kind.FORGET and header.log.device == device
            if is_ours and target and not ledger.is_forgotten(scope, target):
                self._append(scope, NewOperation(Kind.FORGET, target=target))

    def _link_again(self, found: FoundRuns, identity: Identity) -> None:
        """Without its link, a shared entry's personal original would show again and outlive it."""
        for header, link in _links_in(found.runs.values()).items():
            if header.log.device == identity.device and not self._runs.holds(header.ref):
                self._append(header.log.scope, NewOperation(EntryKind.LINK, encode(link)))

    def _append(self, scope: bytes, operation: NewOperation) -> None:
        with suppress(DamagedError):  # Without its key this computer can sign nothing.
            self._ledger.append(self._new.replica.membership.key, scope, [operation])

    def _lost_headers(self) -> list[Header]:
        """Where the log has another operation in its place, it is the index that was damaged."""
        return [h for h in self._headers if not self._runs.any_at(h.ref.log, h.ref.seq)]

    def _keep_the_rest(self) -> None:
        new, old = self._new, self._old
        words = {row[0]: row[1] for row in old.rows("search_words")}
        widths: dict[str, int] = {}
        # If rows were lost or numbered again, a vector's number may have gone to another entry.
        if "entries" not in old.incomplete and not self._has_new_numbers:
            for change_seq, number, model, passages, vectors, *rest in old.rows("search_vectors"):
                embedded = Embedded(number, passages, vectors, words.get(change_seq, b""))
                sender = next((one for one in rest if isinstance(one, bytes)), None)
                if is_well_formed(model, embedded, widths):
                    SearchIndex(new.db).add_vectors(model, [embedded], sender)
        new.projection.lineage.add_origins(
            [row for row in old.rows("origins") if all(isinstance(id, bytes) for id in row)]
        )
        for device, addresses in self._addresses().items():
            new.replica.peers.add_addresses(device, addresses, first_hand=True)
        for table in _COPIED_TABLES:
            old.copy(table)

    def _addresses(self) -> dict[bytes, list[str]]:
        if self._saved:
            return self._saved.addresses
        rows = (row[:2] for row in self._old.rows("peers"))
        return {device: listed.split() for device, listed in rows if isinstance(listed, str)}

    def _tell(self, found: FoundRuns) -> None:
        new, report, lacking = self._new, self._report, self._old.incomplete
        report.mended.append(
            f"{new.db.path} was lost or damaged, and was made again for the same device. "
            f"Entries that it still had: {new.entries.count():,}."
        )
        report.has_unread_part = found.has_lost_some and bool(lacking & {"tips", "entries"})
        if "absences" in lacking and new.access().is_workspace(new.access().identity.device):
            report.not_saved.append(
                "The record of which team entries were wiped is lost, so members may send those "
                "again. If this workspace was ever wiped, run `lorelog workspace wipe` again."
            )

    def _is_lacking(self, header: Header) -> bool:
        held = self._runs.read([header.ref])
        return not held or self._ledger.missing_bodies.state(header.ref) is BodyState.WANTED


def _links_in(runs: Iterable[Run]) -> dict[Header, Link]:
    return {
        run.header(index): link
        for run in runs
        if EntryKind.LINK in run.columns.kinds
        for index, kind in enumerate(run.columns.kinds)
        if kind == EntryKind.LINK and (link := read_body(run.payload(index), Link))
    }


def _header_of(row: Row, log: LogName) -> Header:
    return Header(log, Ref(log.id, row.seq, row.id), EntryKind.ENTRY, None)


def _sound_row(stored: Values) -> Row | None:
    """A row of the first version has no checksum, but its key for duplicates hashes its text."""
    with suppress(AttributeError, *MALFORMED):
        row = Row(*stored[: len(Row._fields)])
        if len(stored) > len(Row._fields) and stored[-1] is not None:
            return row if is_unchanged(stored) else None
        content = decode(encode(row.content()), Content)
        if row.content_key == content_key_of(row.scope, content):
            return row._replace(editors=b"", last_agent=row.agent)
    return None
