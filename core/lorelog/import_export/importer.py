"""Importing files and folders. Repeating an import adds no duplicate and revives nothing.

An import never shows anyone an entry unless it is told to. A record's `team` scope holds only while
the network has nobody else in it, since the file may come from another team.
"""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, TypedDict, cast

from msgspec import structs

from lorelog import limits
from lorelog.base.repo_names import repository_name
from lorelog.engine.log.operation import NewOperation, Ref
from lorelog.engine.roster.access import ME, TEAM
from lorelog.entries import lifecycle
from lorelog.entries.checks import checked_entry, checked_repo, utf8
from lorelog.entries.content import EVIDENCE, SOURCE, format_metadata, parse_metadata
from lorelog.entries.lineage_table import origin_of
from lorelog.entries.reader import Reader
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.entries.writer import Writer
from lorelog.errors import InvalidInputError, NotAllowedError, SecretError
from lorelog.import_export.dedupe import Arrival, DedupeResult, Deduplicator, essence
from lorelog.import_export.paths import Exclusions
from lorelog.import_export.reimport import FileHistory
from lorelog.import_export.results import Finding, ImportedRecord, ImportProblem, LeftOut, Remark
from lorelog.import_export.source_files import searched_in_place
from lorelog.import_export.sources import Part, Source, SourceReader
from lorelog.secrets import find_secret, mask_secrets

_NAMES_SHOWN = 3
_RETIRED_FOR_TEAM = (
    "Some of what the source no longer says was the team's. What it says now is personal; "
    "import it with --team to share that."
)

_Row = tuple[Arrival, FileHistory | None]


class ImportOptions(TypedDict, total=False):
    team: bool  # share every entry, but for those that their source kept private
    dry_run: bool  # count, and store nothing
    format: str | None  # in place of the one that is recognised
    repo: str | None  # the repository of every entry that names none
    current_repo: str | None  # where the import runs, for rows that are about that repository
    exclude: Iterable[str] | str | None  # patterns for the files and folders to leave out
    include_forgotten: bool  # also import the rows with no id that seem to have been forgotten
    part_of: str | os.PathLike[str] | None  # the file that a stream's text was taken from
    mask_secrets: bool  # store a text with its secrets masked, where it would be refused
    progress: Callable[[int, int], None] | None  # told how many rows are done, of how many


@dataclass
class ImportReport:
    formats: list[str] = field(default_factory=list)
    imported: int = 0
    duplicates: int = 0  # skipped, being here already
    forgotten: int = 0  # skipped, having been forgotten here
    retired: int = 0  # of what a file gave before, since it no longer says so
    masked: int = 0  # rows in which a secret was masked
    maybe_forgotten: int = 0  # imported with no id to tell whether they were forgotten here
    left_out: dict[str, int] = field(default_factory=dict)  # by what the source says of them
    kept_personal: int = 0  # imported, but not for the team as the file had them
    kept_private: int = 0  # imported, but not for the team as was asked: the source says private
    repos: dict[str, int] = field(default_factory=dict)  # how many were imported into each
    team: str | None = None  # the one that got them, on a computer that is in several
    remarks: list[str] = field(default_factory=list)
    problems: list[ImportProblem] = field(default_factory=list)


class Importer:
    def __init__(
        self,
        store: EntryStore,
        reader: Reader,
        writer: Writer,
        options: ImportOptions,
        personal: Importer | None = None,
    ) -> None:
        """A second team's home has no personal entries, so `personal` takes the rows that are."""
        if unknown := options.keys() - ImportOptions.__annotations__.keys():
            raise InvalidInputError(f"an import has no option {min(unknown)!r}; remove it")
        self._store = store
        self._reader = reader
        self._writer = writer
        self._options = options
        self._personal = personal
        self._passed_on: set[int] = set()
        self._stores: Callable[[Finding], bool] = lambda _: True
        self._team = options.get("team", False)
        self._is_asked_for_team = self._team
        self._dry_run = options.get("dry_run", False)
        self._masks = options.get("mask_secrets", False)
        self._repo = checked_repo(options.get("repo"))
        self._current_repo = checked_repo(options.get("current_repo"))
        self._settings = store.settings.read()
        # A project that is marked never-share must be known as such wherever the import runs.
        known = (self._current_repo, *map(repository_name, self._settings.never_share))
        self._known_repos = [repo for repo in known if repo]
        self._deduplicator = Deduplicator(store, writer, team=self._team)
        self._report = ImportReport()
        self._current_name = cache(reader.current_name)
        self._require_sharing = cache(lambda *origin: writer.repos.require_sharing([origin]))

    def run(self, first: Source | Iterable[Source], *more: Source) -> ImportReport:
        is_one = isinstance(first, str | os.PathLike) or hasattr(first, "read")
        sources = cast(list[Source], [first, *more] if is_one else [*cast(Any, first), *more])
        options = self._options
        if self._team:
            self._require_sharing(self._repo, None)
        exclusions, part_of = Exclusions(options.get("exclude")), options.get("part_of")
        reader = SourceReader(options.get("format"), exclusions, masks=self._masks)
        contents = reader.read(sources, Path(part_of) if part_of else None)
        if contents.memory_folders > 1 and self._current_repo and not self._repo:
            raise InvalidInputError(
                "this holds an agent's memory of several projects; "
                "import each project's folder from within its repository"
            )
        self._report.formats = contents.formats
        if names := searched_in_place([part.file for part in contents.parts if part.file]):
            self._remark(
                f"{_some(names)} need not be imported: a repository's instructions and decision "
                "records are searched where they are."
            )
        self._import(contents.parts, options.get("progress") or _no_progress)
        if self._personal:
            self._personal.take_over(contents.parts, self._passed_on, self._report)
        return self._report

    def take_over(self, parts: list[Part], records: set[int], report: ImportReport) -> None:
        """Store the records, known by their `id()`, that an import for a team has passed on.

        It reads the others too, or it would retire those of them that it has from before.
        """
        self._report, self._stores = report, lambda finding: id(finding) in records
        self._is_asked_for_team = True
        self._import(parts, _no_progress)

    def _import(self, parts: list[Part], progress: Callable[[int, int], None]) -> None:
        with self._store.reading():
            histories = [self._history_of(part) for part in parts]
        rows = [(p, h, f) for p, h in zip(parts, histories, strict=True) for f in p.findings]
        for start in range(0, len(rows), limits.VIEW_BATCH_OPERATIONS):
            progress(start, len(rows))
            batch = list(self._checked(rows[start : start + limits.VIEW_BATCH_OPERATIONS]))
            with self._transaction():  # One for each batch, so that other writers get a turn.
                self._write_rows(self._new_among(batch))
        if known := [history for history in histories if history]:
            self._follow(known)
        progress(len(rows), len(rows))

    def _transaction(self) -> AbstractContextManager[object]:
        return self._store.reading() if self._dry_run else self._store.writing()

    def _remark(self, text: str) -> None:
        if text not in self._report.remarks:
            self._report.remarks.append(text)

    def _history_of(self, part: Part) -> FileHistory | None:
        """An export of ours has none. Its rows have ids, and say themselves what is retired."""
        records = [one for one in part.findings if isinstance(one, ImportedRecord)]
        if not part.file or any(record.id and record.origin for record in records):
            return None
        repo = self._default_repo(part, is_local=any(record.is_local for record in records))
        repo = repo and self._current_name(repo)
        # A file with nothing in it is more often a failed save than a change of mind.
        part.file.is_partial |= not (records or any(isinstance(f, LeftOut) for f in part.findings))
        return FileHistory(part.file, repo, self._store, self._reader, self._deduplicator)

    def _checked(self, rows: list[tuple[Part, FileHistory | None, Finding]]) -> Iterator[_Row]:
        report, now = self._report, self._store.clock()
        is_alone = len(self._store.replica.read_access().roster.members) <= 1
        is_barred = not self._settings.team or self._writer.repos.is_never_share()
        may_keep_team = is_alone and not is_barred and self._reader.sees_scope(TEAM)
        for part, history, finding in rows:
            is_reported = self._stores(finding)
            if isinstance(finding, ImportedRecord):
                try:
                    if arrival := self._arrival(finding, part, now, may_keep_team):
                        yield arrival, history
                    continue
                except (InvalidInputError, NotAllowedError) as error:
                    finding = ImportProblem(finding.line, str(error))
            match finding:
                case _ if not is_reported:
                    pass  # The import for the team has told of it.
                case ImportProblem():
                    report.problems.append(replace(finding, file=part.name))
                case LeftOut(reason):
                    report.left_out[reason] = report.left_out.get(reason, 0) + 1
                case Remark(text):
                    self._remark(text)
            if part.file and not isinstance(finding, LeftOut):
                part.file.is_partial |= isinstance(finding, ImportProblem) or finding.is_partial

    def _arrival(
        self, record: ImportedRecord, part: Part, now_us: int, may_keep_team: bool
    ) -> Arrival | None:
        is_for_team = self._team or (may_keep_team and _was_shared(record))
        if record.state and record.state.retired:
            is_for_team &= _was_shared(record) or not record.id  # as `share` leaves those out
            if rule := find_secret(utf8("reason", record.state.reason).decode()):
                raise SecretError(rule)
        scope = TEAM if is_for_team and not record.is_private else ME
        if scope == ME and self._personal:
            self._passed_on.add(id(record))
            return None
        if not self._reader.sees_scope(scope):
            raise NotAllowedError("it is not for the team; import it without --team")
        fields: dict[str, Any] = record.fields | {
            "scope": scope,
            "repo": self._repo_of(record, part),
        }
        if scope == TEAM and not _was_shared(record):
            fields.pop("key", None)  # A personal key stays behind, as it does in `share`.
        if not record.id and isinstance(text := fields["text"], str):
            fields["text"] = unicodedata.normalize("NFC", text)  # macOS may store accents apart.
        if self._masks:
            said = {name: fields.get(name) for name in ("text", "tags", "metadata")}
            fields |= (masked := _masked(said))
            self._report.masked += masked != said and self._stores(record)
        if record.project:
            fields["metadata"] = fields.get("metadata", {}) | {"project": record.project}
        # An export of ours is a backup, and must come back whole whatever rules were added since.
        stored = bool(record.id and record.origin) and not self._team
        _, content = checked_entry(fields, now_us, self._reader.namespace, stored=stored)
        if content.repo:
            content = structs.replace(content, repo=self._current_name(content.repo))
        if scope == TEAM:
            self._require_sharing(content.repo, content.session)
        if not self._reader.sees_scope(ME) and EVIDENCE in (
            kept := parse_metadata(content.metadata)
        ):
            del kept[EVIDENCE]  # It quotes a prompt, and no personal original can keep it.
            content = structs.replace(content, metadata=format_metadata(kept))
        if record.origin:
            content = structs.replace(content, origin=record.origin)
        is_retired = bool(record.state and record.state.retired)
        return Arrival(record, scope, content, (essence(scope, content), is_retired))

    def _repo_of(self, record: ImportedRecord, part: Part) -> str | None:
        """A project's name alone is no repository: under it, no recall would find the entry."""
        if record.project:
            ending = f"/{record.project.lower()}"
            if named := next((r for r in self._known_repos if r.endswith(ending)), None):
                return named
        given: str | None = record.fields.get("repo")
        return given or self._default_repo(part, is_local=record.is_local)

    def _default_repo(self, part: Part, *, is_local: bool) -> str | None:
        own = part.file.repo if part.file and part.file.is_instructions else None
        return self._repo or own or (self._current_repo if is_local else None)

    def _new_among(self, batch: list[_Row]) -> list[_Row]:
        """A row that may be a forgotten one waits until all of its file has been seen."""
        new, results = list[_Row](), self._deduplicator.judge([one for one, _ in batch])
        for (one, history), result in zip(batch, results, strict=True):
            if history:
                history.said.append(one)
            if not self._stores(one.record):
                continue
            if result is DedupeResult.FORGOTTEN:
                self._report.forgotten += 1
            elif result is DedupeResult.HERE:
                self._report.duplicates += 1
            elif history and (id := history.retired_as(one)):
                self._deduplicator.note_id(one, id)
                self._report.duplicates += 1
            elif (
                history
                and history.may_be_forgotten(one)
                and not self._options.get("include_forgotten")
            ):
                history.doubtful.append(one)
            else:
                new.append((one, history))
        return new

    def _follow(self, histories: list[FileHistory]) -> None:
        """Settle what was forgotten of each file, and retire what it no longer says."""
        places, unread, others = list[str](), list[str](), list[str]()
        for history in histories:
            with self._store.reading():
                forgotten, new = history.settle_doubts()
            self._report.forgotten += len(forgotten)
            places += (f"{history.file.name} line {one.record.line}" for one in forgotten)
            for start in range(0, len(new), limits.VIEW_BATCH_OPERATIONS):
                with self._transaction():
                    self._write_rows(
                        [
                            (one, history)
                            for one in new[start : start + limits.VIEW_BATCH_OPERATIONS]
                        ]
                    )
        with self._store.reading():
            said = {id for h in histories for a in h.said if (id := self._deduplicator.id_of(a))}
        for history in histories:
            with self._store.reading():
                changes, name = history.changes(said), history.file.name
            is_compared = not (history.file.is_partial or changes.is_other_file)
            others += [name] * changes.is_other_file
            unread += [name] * bool(changes.stale and history.file.is_partial)
            try:
                if is_compared and self._dry_run:
                    self._report.retired += len(changes.stale)
                elif is_compared:
                    self._report.retired += history.retire(changes.stale, self._writer)
                if is_compared and not self._team and any(r.scope != ME for r, _ in changes.stale):
                    self._remark(_RETIRED_FOR_TEAM)
            except NotAllowedError as error:
                self._report.problems.append(ImportProblem(1, str(error), name))
                is_compared = False
            if not self._dry_run:
                with self._store.db.write():
                    history.keep(replaces=is_compared or changes.is_other_file)
        for names, text in (
            (
                places,
                "Taken for what was forgotten, and skipped: {}. --include-forgotten imports those.",
            ),
            (unread, "Nothing was retired from {}, which was empty or was not imported whole."),
            (
                others,
                "Nothing was retired from {}, which has no row in common with its last import.",
            ),
        ):
            if names:
                self._remark(text.format(_some(names)))

    def _write_rows(self, rows: list[_Row]) -> None:
        report, new = self._report, [one for one, _ in rows]
        for one, history in rows:
            if history:
                history.new.append(one)
        if not self._dry_run:
            self._write([_with_source(one, history) if history else one for one, history in rows])
        report.maybe_forgotten += self._deduplicator.count_maybe_forgotten(new)
        report.imported += len(new)
        for one in new:
            report.kept_personal += one.scope == ME and _was_shared(one.record)
            report.kept_private += self._is_asked_for_team and one.record.is_private
            if repo := one.content.repo:
                report.repos[repo] = report.repos.get(repo, 0) + 1

    def _write(self, new: list[Arrival]) -> None:
        personal, quoting, plain = list[Row](), list[Arrival](), list[Arrival]()
        for one in new:
            if row := self._deduplicator.personal_copy(one):
                personal.append(row)
                self._deduplicator.note_id(one, row.id)
            elif one.scope == TEAM and _quotes_a_prompt(one):
                quoting.append(one)
            else:
                plain.append(one)
        refs = self._writer.remember([(one.scope, one.content) for one in plain])
        for one, ref in zip(plain, refs, strict=True):
            self._deduplicator.note_id(one, ref.id)
        self._give_states(plain, refs)
        if quoting:  # Sharing keeps the quotation from the team.
            refs = self._writer.remember([(ME, one.content) for one in quoting])
            self._store.catch_up()
            personal += self._store.entries.with_ids([ref.id for ref in refs]).values()
        if personal:
            self._writer.share(personal)
        self._deduplicator.keep_matches()

    def _give_states(self, written: list[Arrival], refs: list[Ref]) -> None:
        """A successor is named by its origin, since it gets a new id and may come further down."""
        now, by_scope = self._store.clock(), defaultdict[str, list[NewOperation]](list)
        for one, ref in zip(written, refs, strict=True):
            if state := one.record.state:
                bodies: list[lifecycle.Body] = [
                    lifecycle.Retire(now, successor=id and origin_of(id), reason=state.reason)
                    for id in (state.replaced_by[: limits.MAX_REPLACED] or [None])
                    if state.retired
                ]
                bodies += [lifecycle.confirmation(one.content.text, now)] * state.confirmed
                by_scope[one.scope] += (lifecycle.operation(body, ref) for body in bodies)
        for scope, operations in by_scope.items():
            self._store.replica.append(self._store.access().scopes[scope], operations)


def _no_progress(done: int, total: int) -> None:
    pass


def _with_source(one: Arrival, history: FileHistory) -> Arrival:
    metadata = format_metadata(parse_metadata(one.content.metadata) | {SOURCE: history.file.name})
    if len(metadata.encode()) > limits.MAX_METADATA_BYTES:
        return one
    origin = one.content.origin or history.origin
    content = structs.replace(one.content, metadata=metadata, origin=origin)
    return Arrival(one.record, one.scope, content, one.key)


def _masked(value: Any, depth: int = 0) -> Any:
    if isinstance(value, str):
        return mask_secrets(value)
    if depth > limits.MAX_METADATA_DEPTH:
        return value  # It is refused for its depth.
    if isinstance(value, dict):
        return {name: _masked(one, depth + 1) for name, one in value.items()}
    is_list = isinstance(value, list | tuple)
    return type(value)(_masked(one, depth + 1) for one in value) if is_list else value


def _some(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + f" and {more:,} more" * (more > 0)


def _quotes_a_prompt(one: Arrival) -> bool:
    """Whether it was personal where it was exported, and quotes a prompt as extracted facts do."""
    was_personal = bool(one.record.id) and not _was_shared(one.record)
    return was_personal and EVIDENCE in parse_metadata(one.content.metadata)


def _was_shared(record: ImportedRecord) -> bool:
    return record.fields.get("scope") in (TEAM, "workspace")
