"""LVIS notes: comments that hold the details, then a title and a body. One entry a note."""

import base64
import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from lorelog.import_export.documents import DamagedFileError, Document
from lorelog.import_export.formats import markdown
from lorelog.import_export.json_rows import JSON_ERRORS, JSON_OBJECT
from lorelog.import_export.results import (
    CANDIDATE,
    GENERATED,
    Finding,
    ImportedRecord,
    origin_in,
    titled,
)
from lorelog.import_export.rows import SourceRow

MARK = "<!-- lvis:"

_COMMENT = re.compile(r"^<!-- lvis:([\w-]+)[:=](.*)-->[ \t]*$", re.MULTILINE)
_TITLE = re.compile(r"# (.*)")


def memories_among(paths: list[Path], folder: Path) -> list[Path]:
    """A whole LVIS home also holds instructions, and whatever else the program keeps there."""
    home = {folder / "memories" / "MEMORY.md", folder / "user-preferences.md"}
    if not (home.issubset(paths) or folder.resolve().name == ".lvis"):
        return paths
    return [path for path in paths if path in home or path.parent == folder / "memories"]


def read(document: Document) -> Iterator[Finding]:
    text = document.prose()
    comments = {name: value.strip() for name, value in _COMMENT.findall(text)}
    if not comments:
        yield from markdown.read(document)
        return
    details = _details(comments.get("memory-meta"))
    if details.get("derivation"):
        yield GENERATED
    elif details.keyword("state") == "candidate":
        yield CANDIDATE
    else:
        body = _COMMENT.sub("", text).strip()
        title = _TITLE.match(body)
        scope = details.part("scope")
        root = scope.text("project_root") or comments.get("project-root", "")
        name = scope.text("project_name") or comments.get("project-name")
        fields = details.some("created_at", "expires_at", "pinned") | {
            "text": titled(title[1].strip(), body[title.end() :].strip()) if title else body,
            "tags": [details.text("kind")],
        }
        origin = origin_in("lvis", details.random_id())
        yield ImportedRecord(1, fields, origin=origin, project=name or PureWindowsPath(root).name)


def _details(data: str | None) -> SourceRow:
    if data is None:  # an older note
        return SourceRow(1, {})
    try:
        return SourceRow(2, JSON_OBJECT.decode(base64.urlsafe_b64decode(data + "==")))
    except (ValueError, *JSON_ERRORS):
        raise DamagedFileError(2, "the memory-meta comment is damaged; remove that line") from None
