"""The index of one working tree's documents and the user's AGENTS.md, kept in step with them."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple

from lorelog import limits
from lorelog.documents import document, kinds, records
from lorelog.documents.document import Document, Part
from lorelog.documents.layers import PERSONAL, PROJECT
from lorelog.documents.listing import Stamp
from lorelog.documents.table import PartTable, Summary
from lorelog.engine.store.database import Database
from lorelog.entries import file_paths
from lorelog.entries.table import EntryTable
from lorelog.errors import StoreError

if TYPE_CHECKING:
    from lorelog.search.searcher import Searcher

_FILES_PER_TRANSACTION = 50  # A hook that runs out of time leaves the next one less to do.


class ChangedError(StoreError):
    """A document has changed since the index last followed it."""


class Source(NamedTuple):
    """A document in the index."""

    path: str  # from the top of the repository; the user's own file has a whole one
    file: str  # its whole path
    summary: Summary

    @property
    def layer(self) -> str:
        return _layer_of(self.path)

    @property
    def name(self) -> str:
        return _name_of(self.path)


class DocumentIndex:
    def __init__(
        self, db: Database, top: str, searcher_of: Callable[[Database, EntryTable], Searcher]
    ) -> None:
        self.db = db
        self._top = os.path.join(top, "")
        self._table = PartTable(db, lambda id: self.part(id).whole)
        self.searcher = searcher_of(db, self._table)
        self._lock = threading.Lock()
        self._read = dict[str, tuple[Stamp, Document]]()
        self._summaries = dict[str, Summary]()
        self._sources = dict[bytes, Source]()  # by the id of each part
        self.sources = list[Source]()
        self.superseded = set[str]()  # paths

    def follow(self, stamps: dict[str, Stamp]) -> None:
        """Take in the files that have changed. Drop those that are not given."""
        with self._lock:
            with self.db.read():
                known = self._table.summaries()
            changed = [file for file in known if file not in stamps]
            changed += (f for f, now in stamps.items() if f not in known or known[f].stamp != now)
            batch, chars = [], 0
            for file in changed:
                summary, parts = self._prepared(file, stamps.get(file))
                batch.append((file, summary, _layer_of(file), parts))
                chars += sum(len(text) for text, _ in parts)
                is_full = len(batch) == _FILES_PER_TRANSACTION or chars >= limits.TERMS_BATCH_CHARS
                if is_full or file == changed[-1]:
                    with self.db.write(durable=False):
                        for one in batch:
                            self._table.put(*one)
                    batch, chars = [], 0
            with self.db.read():
                self._take(self._table.summaries())

    def source_of(self, id: bytes) -> Source:
        if (source := self._sources.get(id)) is None:
            raise ChangedError("the documents are changing")
        return source

    def part(self, id: bytes) -> Part:
        source = self.source_of(id)
        if (part := self._document(source.path, source.summary.stamp).parts.get(id)) is None:
            raise ChangedError(f"{source.path} is changing")
        return part

    def copies_of(self, id: bytes) -> list[bytes]:
        """The parts that say the same, as where a CLAUDE.md is a copy of an AGENTS.md."""
        with self.db.read():
            row = self._table.with_id(id)
            return [one.id for one in self._table.with_content_key(row.content_key)] if row else []

    def tied_to(self, path: str) -> Iterator[tuple[bytes, bool]]:
        """The parts that name a file, then those of the documents that govern it, nearest first.

        Each comes with whether its document governs the file.
        """
        current = [s for s in self.sources if s.layer == PROJECT and s.path not in self.superseded]
        current = [one for one in current if one.path != path]  # The agent has just read that.
        governing = [one for one in current if one.summary.patterns and _governs(one, path)]
        for source in current:
            for named, ids in source.summary.named.items():
                if f"/{path}".endswith(f"/{named}"):
                    yield from ((id, source in governing) for id in ids)
        for source in sorted(governing, key=lambda one: -len(kinds.folder_governed(one.path))):
            yield from ((id, True) for id in source.summary.ids)

    def _take(self, summaries: dict[str, Summary]) -> None:
        if summaries is self._summaries:
            return
        sources = [Source(p, os.path.join(self._top, p), summaries[p]) for p in sorted(summaries)]
        ended = set[object]()
        for one in sources:
            named = {
                (os.path.dirname(one.path), to) if isinstance(to, int) else to
                for to in one.summary.supersedes
            }
            ended |= named - {*_names_of(one.path)}
        self.superseded = {
            one.path
            for one in sources
            if one.summary.is_superseded
            or (
                not ended.isdisjoint(_names_of(one.path))
                and kinds.kind_of(one.path) == kinds.DECISION
            )
        }
        self._sources = {id: source for source in sources for id in source.summary.ids}
        self._summaries, self.sources = summaries, sources

    def _document(self, path: str, stamp: Stamp) -> Document:
        read, file = self._read.get(path), os.path.join(self._top, path)
        if read is None or read[0] != stamp:
            # The listing has checked this too, but a link may have taken the file's place since.
            if _layer_of(path) == PROJECT and not os.path.realpath(file).startswith(self._top):
                return Document({}, "it links to a file outside the repository")
            read = self._read[path] = stamp, document.read(file, _name_of(path), _layer_of(path))
        return read[1]

    def _prepared(
        self, file: str, stamp: Stamp | None
    ) -> tuple[Summary | None, list[tuple[str, int]]]:
        if stamp is None:
            self._read.pop(file, None)
            return None, []
        read, named = self._document(file, stamp), dict[str, list[bytes]]()
        for part in read.parts.values():
            for path in filter(file_paths.is_certain, file_paths.candidates(part.text)):
                named.setdefault(path, []).append(part.id)
        kind = kinds.kind_of(_name_of(file))
        parts = [(part.whole, _importance(kind, part)) for part in read.parts.values()]
        return Summary(stamp, list(read.parts), named, *read[1:]), parts


def _governs(source: Source, path: str) -> bool:
    folder, patterns = kinds.folder_governed(source.path), source.summary.patterns
    within = path.removeprefix(folder)
    return path.startswith(folder) and any(_matches(one, within) for one in patterns)


def _matches(pattern: str, path: str) -> bool:
    """As in `.gitignore`, only a pattern without a slash matches at any depth."""
    wanted, names = pattern.rstrip("/").replace("[", "[[]").split("/"), path.split("/")
    reached = {0}  # how many of the names the pattern can have matched so far
    for part in ["**"] * (len(wanted) == 1) + wanted:
        if part == "**":
            reached = set(range(min(reached, default=len(names) + 1), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and fnmatchcase(names[n], part)}
    return bool(reached)


def _names_of(path: str) -> tuple[str, tuple[str, int | None]]:
    """The two ways in which one record refers to another."""
    return path, (os.path.dirname(path), records.number_of(path))


def _layer_of(path: str) -> str:
    return PERSONAL if os.path.isabs(path) else PROJECT


def _name_of(path: str) -> str:
    return os.path.basename(path) if os.path.isabs(path) else path


def _importance(kind: str | None, part: Part) -> int:
    """Instructions are embedded first, and what a record decides before the rest of it."""
    if kind != kinds.DECISION:
        return 3 if kind == kinds.INSTRUCTIONS else 2
    return int(bool(re.search(r"(?i)decision[^>]*$", part.heading)))
