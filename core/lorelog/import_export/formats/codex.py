"""Codex's memory folder: the lessons in MEMORY.md, and the user's profile in memory_summary.md.

One folder serves every project, so each group of tasks names the folder in which it was learnt.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path, PureWindowsPath

from lorelog.base import git
from lorelog.import_export.documents import Document
from lorelog.import_export.formats import markdown
from lorelog.import_export.notes import read_note
from lorelog.import_export.pieces import Piece
from lorelog.import_export.results import Finding

GROUP = "Task Group:"
SUMMARY = "memory_summary.md"

_INDEX_HEADING = re.compile(r"(?i)rollout_summary_files|keywords|what.s in memory")
_TASK = re.compile(r"Task \d+\b")
_FIELDS = re.compile(r"(?:scope|applies_to|task|task_outcome):|v\d+$")
_FOLDER = re.compile(r"(?m)^applies_to:.*?cwd=`?([^;`\n]+)")
_CITATION = re.compile(r" ?\[Task \d+\]")


def memories_among(paths: list[Path], folder: Path) -> list[Path]:
    """The rest of the folder is the raw material of these two files."""
    made = {folder / "MEMORY.md", folder / SUMMARY}
    is_codex = any((folder / name).exists() for name in (SUMMARY, "raw_memories.md"))
    return [path for path in paths if path in made] if is_codex else paths


def read(document: Document) -> Iterator[Finding]:
    folders, repository_at = dict[str, str](), cache(git.repository_at)
    for piece in read_note(document).pieces():
        if not isinstance(piece, Piece):
            continue
        group = next(iter(piece.headings), "")
        if named := _FOLDER.search(f"{piece.lead}\n{piece.text}"):
            folders[group] = named[1].strip()
        is_index = any(map(_INDEX_HEADING.fullmatch, piece.headings))
        if is_index or _FIELDS.match(piece.text) or _TASK.match(piece.text):
            continue
        titles = (h.removeprefix(GROUP).strip() for h in piece.headings if not _TASK.match(h))
        lead = "" if _FIELDS.match(piece.lead) else piece.lead
        piece = replace(piece, text=_CITATION.sub("", piece.text), lead=lead)
        folder = folders.get(group, "")
        repo = repository_at(folder) if folder.startswith("/") and Path(folder).is_dir() else None
        details = {"agent": "codex", "repo": repo}
        record = markdown.record(piece, " > ".join(titles), details)
        yield record if repo else replace(record, project=PureWindowsPath(folder).name)
