"""All that a file, a stream or a folder holds, read before anything is stored."""

import os
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import TextIO

from lorelog import limits
from lorelog.errors import InvalidInputError
from lorelog.import_export import detect, documents
from lorelog.import_export.documents import DamagedFileError, Document
from lorelog.import_export.formats import lvis, markdown
from lorelog.import_export.results import Finding, ImportedRecord, ImportProblem, Remark
from lorelog.secrets.pasted import APART, split_secrets

Source = str | os.PathLike[str] | TextIO


@dataclass
class SourceContents:
    formats: list[str] = field(default_factory=list)
    # Each finding with the name of its file, if it is one of a folder's.
    findings: list[tuple[str | None, Finding]] = field(default_factory=list)
    memory_folders: int = 0  # of Claude Code, each about a repository of its own

    def add(self, document: Document, format: str | None, name: str | None = None) -> None:
        format, findings = detect.read(document, format)
        found = list(islice(findings, limits.MAX_IMPORT_ROWS + 1))
        if len(self.findings) + len(found) > limits.MAX_IMPORT_ROWS:
            raise InvalidInputError(f"an import can have {limits.MAX_IMPORT_ROWS:,} rows; split it")
        self.findings += ((name, finding) for finding in _with_secrets_whole(found))
        self.memory_folders += format == "claude-code" and markdown.is_index(document)
        if format not in self.formats:
            self.formats.append(format)


def read_source(source: Source, format: str | None) -> SourceContents:
    if format not in (None, *detect.FORMATS):
        raise InvalidInputError(f"the format must be one of {', '.join(detect.FORMATS)}")
    contents = SourceContents()
    if not isinstance(source, str | os.PathLike):
        contents.add(documents.read_stream(source), format)
    elif not os.fspath(source):
        raise InvalidInputError("the path is blank; name a file or a folder")
    elif os.path.isdir(source):  # noqa: PTH112  Unlike Path's, this never raises.
        _read_folder(Path(source), format, contents)
    else:
        contents.add(document := documents.read_file(Path(source)), format)
        if markdown.is_index(document):
            remark = Remark("Links to other notes were skipped; import the folder to get those.")
            contents.findings.append((None, remark))
    return contents


def _with_secrets_whole(findings: list[Finding]) -> list[Finding]:
    """The records that share a secret become one, which is then refused like any other."""
    records = [
        (place, one) for place, one in enumerate(findings) if isinstance(one, ImportedRecord)
    ]
    # In an export of ours each was an entry by itself, and must come back.
    texts = [APART if one.id else str(one.fields["text"]) for _, one in records]
    joined = set[int]()
    for start, stop, secret in split_secrets(texts):
        (place, first), (next_place, second), *rest = records[start:stop]
        findings[place] = replace(first, fields={"text": secret})
        lines = f"lines {first.line} to {records[stop - 1][1].line}"
        reason = f"it is part of a secret in {lines}; none of that was stored"
        findings[next_place] = ImportProblem(second.line, reason)
        joined.update(place for place, _ in rest)
    return [one for place, one in enumerate(findings) if place not in joined]


def _read_folder(folder: Path, format: str | None, contents: SourceContents) -> None:
    """A note that does not show which tool wrote it is taken to be like those beside it."""
    files = documents.files_in(folder)
    endings = (*detect.NOTE_SUFFIXES, ".index.json")
    paths = lvis.memories_among([p for p in files if p.name.lower().endswith(endings)], folder)
    if not paths:
        raise InvalidInputError(f"{folder} holds no Markdown notes; name the file to import")
    documents.require_room(paths)
    if others := len(files) - len(paths):
        remark = Remark(f"Files that are not notes were not read: {others:,}. Import any by name.")
        contents.findings.append((None, remark))

    def report(path: Path, error: InvalidInputError) -> None:
        problem = ImportProblem(1, str(error))
        if isinstance(error, DamagedFileError):
            problem = ImportProblem(error.line, error.reason)
        contents.findings.append((str(path.relative_to(folder)), problem))

    notes: list[tuple[Document, str | None]] = []
    for path in paths:
        try:
            document = documents.read_file(path)
            notes.append((document, format or detect.note_format(document)))
        except InvalidInputError as error:
            report(path, error)
    beside = {document.path.parent: shown for document, shown in notes if shown}
    for document, shown in notes:
        path = document.path
        likely = beside.get(path.parent) if document.suffix in detect.NOTE_SUFFIXES else None
        try:
            contents.add(document, shown or likely, str(path.relative_to(folder)))
        except InvalidInputError as error:
            report(path, error)
