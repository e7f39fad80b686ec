"""Importing records. It can be repeated: it doubles nothing and revives nothing.

An import never shows anyone an entry unless it is told to. A record's `team` scope holds only while
the network has nobody else in it, since the file may come from another team.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from msgspec.structs import replace

from lorelog import limits
from lorelog.entries.checks import checked_entry
from lorelog.entries.content import Content
from lorelog.entries.derivation import twin_of
from lorelog.entries.lineage_table import GONE, origin_of
from lorelog.entries.reader import Reader
from lorelog.entries.writer import Writer, require_sharing
from lorelog.errors import InvalidInputError, NotAllowedError
from lorelog.exchange.jsonl import Problem, Record
from lorelog.replica import Replica
from lorelog.roster.standing import ME, TEAM


@dataclass
class ImportReport:
    imported: int = 0
    duplicates: int = 0  # skipped, being here already
    forgotten: int = 0  # skipped, having been forgotten since the export
    kept_personal: int = 0  # imported, but not for the team as the file had them
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class _Checked:
    scope: str
    content: Content
    id: bytes | None
    narrowed: bool


def essence(scope: str, content: Content) -> tuple[object, ...]:
    """What a person set. Entries that agree in it are copies, whenever they were written."""
    c = content
    return (twin_of(scope, c), frozenset(c.tags), c.metadata, c.pinned, c.expires_us)


class Importer:
    def __init__(self, replica: Replica, reader: Reader, writer: Writer, *, team: bool) -> None:
        self._replica = replica
        self._reader = reader
        self._writer = writer
        self._team = team
        self._report = ImportReport()
        self._seen: set[tuple[object, ...]] = set()

    def run(self, records: Iterable[Record | Problem], *, dry_run: bool) -> ImportReport:
        """Each batch is one transaction, so that other writers get a turn."""
        checked = self._checked(records)
        while batch := list(islice(checked, limits.VIEW_BATCH_OPERATIONS)):
            with self._replica.reading() if dry_run else self._replica.writing():
                new = [one for one in batch if self._is_new(one)]
                if not dry_run:
                    self._writer.remember([(one.scope, one.content) for one in new])
            self._report.imported += len(new)
            self._report.kept_personal += sum(one.narrowed for one in new)
        return self._report

    def _checked(self, records: Iterable[Record | Problem]) -> Iterator[_Checked]:
        settings, now = self._replica.settings.read(), self._replica.clock()
        if self._team:
            require_sharing(settings, ())
        may_keep_team = settings.team and len(self._replica.read_standing().roster.members) <= 1
        for record in records:
            if isinstance(record, Problem):
                self._report.problems.append(record)
                continue
            asked = record.fields.get("scope")
            for_team = asked in (TEAM, "workspace")
            scope = TEAM if self._team or (for_team and may_keep_team) else ME
            try:
                fields = record.fields | {"scope": scope}
                _, content = checked_entry(fields, now, self._reader.namespace)
                if scope == TEAM:
                    require_sharing(settings, [content.repo])
            except (InvalidInputError, NotAllowedError) as error:
                self._report.problems.append(Problem(record.line, str(error)))
                continue
            content = replace(content, origin=record.id and origin_of(record.id))
            yield _Checked(scope, content, record.id, narrowed=for_team and scope == ME)

    def _is_new(self, one: _Checked) -> bool:
        replica = self._replica
        ids = (
            [one.id, *replica.projection.lineage.imported_from(origin_of(one.id))] if one.id else []
        )
        forgets = (header for id in ids for header in replica.ledger.headers.naming_id(id))
        if GONE in ids or any(map(replica.projection.derivation.withdraws, forgets)):
            self._report.forgotten += 1
            return False
        own = essence(one.scope, one.content)
        twins = replica.entries.with_twin(twin_of(one.scope, one.content))
        if (
            own in self._seen
            or any(essence(twin.scope, twin.content()) == own for twin in twins)
            or any(self._still_here(id, one.scope) for id in ids)
        ):
            self._report.duplicates += 1
            return False
        self._seen.add(own)
        return True

    def _still_here(self, id: bytes, scope: str) -> bool:
        """The entry may have been edited or shared since, which an old export must not undo."""
        row = self._replica.entries.with_id(id)
        if row is None:
            return bool(self._replica.projection.lineage.links_from_ids_between(id, id))
        return scope == ME or not self._team or self._writer.is_shared(row)
