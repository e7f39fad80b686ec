"""Importing a file or a folder. Repeating an import adds no duplicate and revives nothing.

An import never shows anyone an entry unless it is told to. A record's `team` scope holds only while
the network has nobody else in it, since the file may come from another team.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, TypedDict

from msgspec import structs

from lorelog import limits
from lorelog.base.repo_names import repository_name
from lorelog.engine.log.operation import NewOperation, Ref
from lorelog.engine.roster.access import ME, TEAM
from lorelog.entries import lifecycle
from lorelog.entries.checks import checked_entry, checked_repo, utf8
from lorelog.entries.content import EVIDENCE, Content, parse_metadata
from lorelog.entries.lineage_table import origin_of
from lorelog.entries.reader import Reader
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.entries.writer import Writer
from lorelog.errors import InvalidInputError, NotAllowedError, SecretError
from lorelog.import_export.dedupe import Arrival, DedupeResult, Deduplicator
from lorelog.import_export.results import Finding, ImportedRecord, ImportProblem, LeftOut, Remark
from lorelog.import_export.sources import Source, read_source
from lorelog.secrets import find_secret, mask_secrets


class ImportOptions(TypedDict, total=False):
    team: bool  # share every entry, but for those that their source kept private
    dry_run: bool  # count, and store nothing
    format: str | None  # in place of the one that is recognised
    repo: str | None  # the repository of every entry that names none
    current_repo: str | None  # where the import runs, for rows that are about that repository
    mask_secrets: bool  # store a text with its secrets masked, where it would be refused
    progress: Callable[[int, int], None] | None  # told how many rows are done, of how many


@dataclass
class ImportReport:
    formats: list[str] = field(default_factory=list)
    imported: int = 0
    duplicates: int = 0  # skipped, being here already
    forgotten: int = 0  # skipped, having been forgotten here
    maybe_forgotten: int = 0  # imported with no id to tell whether they were forgotten here
    left_out: dict[str, int] = field(default_factory=dict)  # by what the source says of them
    kept_personal: int = 0  # imported, but not for the team as the file had them
    kept_private: int = 0  # imported, but not for the team as was asked: the source says private
    repos: dict[str, int] = field(default_factory=dict)  # how many were imported into each
    remarks: list[str] = field(default_factory=list)
    problems: list[ImportProblem] = field(default_factory=list)


class Importer:
    def __init__(
        self, store: EntryStore, reader: Reader, writer: Writer, options: ImportOptions
    ) -> None:
        if unknown := options.keys() - ImportOptions.__annotations__.keys():
            raise InvalidInputError(f"an import has no option {min(unknown)!r}; remove it")
        self._store = store
        self._reader = reader
        self._writer = writer
        self._options = options
        self._team = options.get("team", False)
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

    def run(self, source: Source) -> ImportReport:
        if self._team:
            self._require_sharing(self._repo, None)
        contents = read_source(source, self._options.get("format"))
        if contents.memory_folders > 1 and self._current_repo and not self._repo:
            raise InvalidInputError(
                "this holds Claude Code's memory of several projects; "
                "import each project's folder from within its repository"
            )
        self._report.formats, findings = contents.formats, contents.findings
        progress = self._options.get("progress") or (lambda done, total: None)
        for start in range(0, len(findings), limits.VIEW_BATCH_OPERATIONS):
            progress(start, len(findings))
            batch = findings[start : start + limits.VIEW_BATCH_OPERATIONS]
            self._write_rows(list(self._checked(batch)))
        progress(len(findings), len(findings))
        return self._report

    def _checked(self, findings: list[tuple[str | None, Finding]]) -> Iterator[Arrival]:
        report, now = self._report, self._store.clock()
        is_alone = len(self._store.replica.read_access().roster.members) <= 1
        is_barred = not self._settings.team or self._writer.repos.is_never_share()
        may_keep_team = is_alone and not is_barred
        for file, finding in findings:
            match finding:
                case ImportedRecord():
                    try:
                        yield self._arrival(finding, now, may_keep_team)
                    except (InvalidInputError, NotAllowedError) as error:
                        report.problems.append(ImportProblem(finding.line, str(error), file))
                case ImportProblem():
                    report.problems.append(replace(finding, file=file))
                case LeftOut(reason):
                    report.left_out[reason] = report.left_out.get(reason, 0) + 1
                case Remark(text) if text not in report.remarks:
                    report.remarks.append(text)

    def _arrival(self, record: ImportedRecord, now_us: int, may_keep_team: bool) -> Arrival:
        is_for_team = self._team or (may_keep_team and _was_shared(record))
        if record.state and record.state.retired:
            is_for_team &= _was_shared(record) or not record.id  # as `share` leaves those out
            if rule := find_secret(utf8("reason", record.state.reason).decode()):
                raise SecretError(rule)
        scope = TEAM if is_for_team and not record.is_private else ME
        fields: dict[str, Any] = record.fields | {"scope": scope, "repo": self._repo_of(record)}
        if not record.id and isinstance(text := fields["text"], str):
            fields["text"] = unicodedata.normalize("NFC", text)  # macOS may store accents apart.
            if self._options.get("mask_secrets"):
                fields["text"] = mask_secrets(fields["text"])
        if record.project:
            fields["metadata"] = fields.get("metadata", {}) | {"project": record.project}
        # An export of ours is a backup, and must come back whole whatever rules were added since.
        stored = bool(record.id and record.origin) and not self._team
        _, content = checked_entry(fields, now_us, self._reader.namespace, stored=stored)
        if content.repo:
            content = structs.replace(content, repo=self._current_name(content.repo))
        if scope == TEAM:
            self._require_sharing(content.repo, content.session)
        if record.origin:
            content = structs.replace(content, origin=record.origin)
        return Arrival(record, scope, content)

    def _repo_of(self, record: ImportedRecord) -> str | None:
        """A project's name alone is no repository: under it, no recall would find the entry."""
        if record.project:
            ending = f"/{record.project.lower()}"
            if named := next((r for r in self._known_repos if r.endswith(ending)), None):
                return named
        given: str | None = record.fields.get("repo")
        return given or self._repo or (self._current_repo if record.is_local else None)

    def _write_rows(self, batch: list[Arrival]) -> None:
        """Each batch is one transaction, so that other writers get a turn."""
        report, dry_run = self._report, self._options.get("dry_run")
        with self._store.reading() if dry_run else self._store.writing():
            results = self._deduplicator.judge(batch)
            new = [one for one, r in zip(batch, results, strict=True) if r is DedupeResult.NEW]
            if not dry_run:
                self._write(new)
            report.maybe_forgotten += self._deduplicator.count_maybe_forgotten(new)
        report.imported += len(new)
        report.duplicates += results.count(DedupeResult.HERE)
        report.forgotten += results.count(DedupeResult.FORGOTTEN)
        for one in new:
            report.kept_personal += one.scope == ME and _was_shared(one.record)
            report.kept_private += self._team and one.record.is_private
            if repo := one.content.repo:
                report.repos[repo] = report.repos.get(repo, 0) + 1

    def _write(self, new: list[Arrival]) -> None:
        personal, quoting, plain = list[Row](), list[Content](), list[Arrival]()
        for one in new:
            if row := self._deduplicator.personal_copy(one):
                personal.append(row)
            elif one.scope == TEAM and _quotes_a_prompt(one):
                quoting.append(one.content)
            else:
                plain.append(one)
        self._give_states(plain, self._writer.remember([(one.scope, one.content) for one in plain]))
        if quoting:  # Sharing keeps the quotation from the team.
            refs = self._writer.remember([(ME, content) for content in quoting])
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


def _quotes_a_prompt(one: Arrival) -> bool:
    """Whether it was personal where it was exported, and quotes a prompt as extracted facts do."""
    was_personal = bool(one.record.id) and not _was_shared(one.record)
    return was_personal and EVIDENCE in parse_metadata(one.content.metadata)


def _was_shared(record: ImportedRecord) -> bool:
    return record.fields.get("scope") in (TEAM, "workspace")
