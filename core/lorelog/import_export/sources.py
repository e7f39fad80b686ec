"""All that some files, streams and folders hold, read before anything is stored."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import TextIO

from lorelog import limits
from lorelog.errors import InvalidInputError
from lorelog.import_export import detect, documents
from lorelog.import_export.documents import DamagedFileError, Document
from lorelog.import_export.formats import codex, engram_chunks, lvis, markdown
from lorelog.import_export.paths import Exclusions, walk
from lorelog.import_export.results import Finding, ImportedRecord, ImportProblem, Remark
from lorelog.import_export.source_files import SourceFile, SourceFiles
from lorelog.secrets.pasted import APART, split_secrets

Source = str | os.PathLike[str] | TextIO

_PROSE_FORMATS = ("markdown", "claude-code", "codex", "gemini", "basic-memory", "lvis")
_ENDINGS = (*detect.NOTE_SUFFIXES, ".index.json", engram_chunks.ENDING)
_REMARKS = {
    "others": "Files that are not notes were not read: {:,}. Import any by name.",
    "excluded": "Files and folders that were excluded: {:,}.",
    "links": "Links that lead out of the folder were not followed: {:,}.",
}


class _TooMuchError(InvalidInputError):
    """It ends the import, whereas any other error costs only its file."""


@dataclass
class Part:
    """What one file holds."""

    findings: list[Finding]
    name: str | None = None  # for its problems, unless it is all that is imported
    file: SourceFile | None = None


@dataclass
class SourceContents:
    formats: list[str] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    memory_folders: int = 0  # of Claude Code or Gemini CLI, each about a repository of its own


class SourceReader:
    def __init__(self, format: str | None, exclusions: Exclusions, *, masks: bool) -> None:
        if format not in (None, *detect.FORMATS):
            raise InvalidInputError(f"the format must be one of {', '.join(detect.FORMATS)}")
        self._format, self._exclusions, self._masks = format, exclusions, masks
        self._contents, self._files = SourceContents(), SourceFiles()
        self._counts, self._rows = Counter[str](), 0
        self._read = set[Path]()

    def read(self, sources: list[Source], part_of: Path | None) -> SourceContents:
        """A bad file is refused if it is the only one, and is otherwise named and skipped."""
        if not sources:
            raise InvalidInputError("name a file or a folder to import")
        for source in sources:
            if len(sources) == 1:
                self._read_one(source, None, part_of)
                continue
            name = os.fspath(source) if isinstance(source, str | os.PathLike) else "-"
            with self._reporting(name):
                self._read_one(source, name, part_of)
        counted = (text.format(n) for key, text in _REMARKS.items() if (n := self._counts[key]))
        self._contents.parts.insert(0, Part(list(map(Remark, counted))))
        return self._contents

    def _read_one(self, source: Source, name: str | None, part_of: Path | None) -> None:
        if not isinstance(source, str | os.PathLike):
            if not hasattr(source, "read"):
                raise InvalidInputError("what is imported must be a path or an open text file")
            self._add(documents.read_stream(source), self._format, name, part_of)
        elif not os.fspath(source):
            raise InvalidInputError("the path is blank; name a file or a folder")
        elif self._exclusions.cover(path := Path(source), path):
            self._counts["excluded"] += 1
        elif os.path.isdir(source):  # noqa: PTH112  Unlike Path's, this never raises.
            self._read_folder(path, name or "")
        elif self._is_new(path):
            self._add(document := documents.read_file(path), self._format, name, path)
            if markdown.is_index(document) and not name:
                remark = Remark(
                    "Links to other notes were skipped; import the folder to get those."
                )
                self._contents.parts.append(Part([remark]))

    def _read_folder(self, folder: Path, prefix: str) -> None:
        """A note that does not show which tool wrote it is taken to be like those beside it."""
        found = walk(folder, self._exclusions)
        paths = [path for path in found.files if path.name.lower().endswith(_ENDINGS)]
        paths = codex.memories_among(lvis.memories_among(paths, folder), folder)
        if not (paths or found.excluded):
            raise next(map(documents.unreadable, found.unreadable), None) or InvalidInputError(
                f"{folder} holds no Markdown notes; name the file to import"
            )
        documents.require_room(paths)
        others = len(found.files) - len(paths)
        self._counts.update(others=others, excluded=found.excluded, links=found.links)

        def name_of(path: Path) -> str:
            return str(prefix / path.relative_to(folder))

        for error in found.unreadable:
            with self._reporting(name_of(Path(error.filename))):
                raise documents.unreadable(error)
        notes, chunks = list[tuple[Document, str | None]](), dict[Path, list[Path]]()
        for path in filter(self._is_new, paths):
            if path.name.lower().endswith(engram_chunks.ENDING):
                chunks.setdefault(path.parent, []).append(path)
                continue
            with self._reporting(name_of(path)):
                document = documents.read_file(path)
                notes.append((document, self._format or detect.note_format(document)))
        beside = {document.path.parent: shown for document, shown in notes if shown}
        for document, shown in notes:
            path = document.path
            likely = beside.get(path.parent) if document.suffix in detect.NOTE_SUFFIXES else None
            with self._reporting(name_of(path)):
                self._add(document, shown or likely, name_of(path), path)
        for parent, some in chunks.items():
            names = {path: name_of(path) for path in engram_chunks.in_order(some)}
            self._read_chunks(parent, names, is_partial=bool(found.excluded or found.links))
        self._counts["others"] -= sum((p.parent / "manifest.json") in found.files for p in chunks)

    def _read_chunks(self, folder: Path, names: dict[Path, str], *, is_partial: bool) -> None:
        chunks, parts, size = engram_chunks.Chunks(), self._contents.parts, 0
        start = len(parts)
        for path, name in names.items():
            with self._reporting(name):
                document = documents.read_file(path)
                if (size := size + len(document.verbatim)) > limits.MAX_IMPORT_BYTES:
                    most = limits.MAX_IMPORT_BYTES // limits.MIB
                    raise _TooMuchError(f"an import can have {most} MiB unpacked; split it")
                if problems := list[Finding](chunks.add(document)):
                    parts.append(Part(problems, name))
        folder = folder.parent if folder.name == "chunks" else folder
        if file := self._files.at(folder):
            file.is_partial = is_partial or len(parts) > start
        self._add_part("engram", chunks.findings(), folder.name, file)

    def _is_new(self, path: Path) -> bool:
        """Paths may overlap, as a folder and a file in it do."""
        is_new = (whole := path.absolute()) not in self._read
        self._read.add(whole)
        return is_new

    def _add(
        self, document: Document, format: str | None, name: str | None, path: Path | None
    ) -> None:
        format, findings = detect.read(document, format)
        self._add_part(format, findings, name, self._files.at(path) if path else None)
        is_projects = format in ("claude-code", "gemini") and markdown.is_index(document)
        self._contents.memory_folders += is_projects

    def _add_part(
        self, format: str, findings: Iterable[Finding], name: str | None, file: SourceFile | None
    ) -> None:
        found = list(islice(findings, limits.MAX_IMPORT_ROWS + 1))
        if self._rows + len(found) > limits.MAX_IMPORT_ROWS:
            raise _TooMuchError(f"an import can have {limits.MAX_IMPORT_ROWS:,} rows; split it")
        self._rows += len(found)
        if file:
            file.is_prose = format in _PROSE_FORMATS
        self._contents.parts.append(Part(_with_secrets_whole(found, self._masks), name, file))
        if format not in self._contents.formats:
            self._contents.formats.append(format)

    @contextmanager
    def _reporting(self, name: str) -> Iterator[None]:
        try:
            yield
        except _TooMuchError:
            raise
        except DamagedFileError as error:
            self._contents.parts.append(Part([ImportProblem(error.line, error.reason)], name))
        except InvalidInputError as error:
            self._contents.parts.append(Part([ImportProblem(1, str(error))], name))


def _with_secrets_whole(findings: list[Finding], masks: bool) -> list[Finding]:
    """The records that share a secret become one, which is refused or masked like any other."""
    records = [
        (place, one) for place, one in enumerate(findings) if isinstance(one, ImportedRecord)
    ]
    # In an export of ours each was an entry by itself, and must come back.
    texts = [APART if one.id else one.own_text or str(one.fields["text"]) for _, one in records]
    joined = set[int]()
    for start, stop, secret in split_secrets(texts):
        (place, first), (next_place, second), *rest = records[start:stop]
        findings[place] = replace(first, fields={"text": secret})
        lines = f"lines {first.line} to {records[stop - 1][1].line}"
        reason = f"it is part of a secret in {lines}; none of that was stored"
        findings[next_place] = ImportProblem(second.line, reason)
        joined.update([place for place, _ in rest] + [next_place] * masks)
    return [one for place, one in enumerate(findings) if place not in joined]
