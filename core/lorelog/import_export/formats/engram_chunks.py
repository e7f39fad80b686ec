"""engram's `.engram` folder: compressed chunks, each with the changes since the one before.

A chunk is one JSON object, despite its name. Later chunks reword and delete what earlier ones hold,
so the folder is read as one file.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from lorelog.errors import InvalidInputError
from lorelog.import_export import documents
from lorelog.import_export.documents import Document
from lorelog.import_export.formats import engram
from lorelog.import_export.json_rows import JSON_ERRORS, JSON_OBJECT, JsonRows
from lorelog.import_export.results import Finding, ImportProblem
from lorelog.import_export.rows import SourceRow, each

ENDING = ".jsonl.gz"


class Chunks:
    def __init__(self) -> None:
        self._latest: dict[object, SourceRow] = {}

    def add(self, document: Document) -> Iterator[ImportProblem]:
        file = JsonRows(document)
        if not any(map(file.has, ("observations", "sessions", "mutations"))):
            raise InvalidInputError(
                "it is damaged, or is not engram's; to import another tool's file, name it"
            )
        for name in (name for name in ("observations", "mutations") if name in file.lists):
            for row in file.rows(name):
                try:
                    if isinstance(row, ImportProblem):
                        yield row
                    elif name == "observations":
                        self._apply(row)
                    elif row.keyword("entity") == "observation":
                        self._apply(_changed(row))
                except InvalidInputError as error:
                    yield ImportProblem(1, str(error))

    def findings(self) -> Iterator[Finding]:
        return each(self._latest.values(), engram.record)

    def _apply(self, row: SourceRow) -> None:
        key = row.text("sync_id") or tuple(map(row.text, ("id", "session_id", "created_at")))
        earlier = self._latest.get(key)
        if earlier is None:
            self._latest[key] = row
        elif not "" < _changed_at(row) < _changed_at(earlier):  # A teammate's chunk may be late.
            self._latest[key] = row.over(earlier, "id", "session_id", "created_at", "scope")


def in_order(paths: list[Path]) -> list[Path]:
    """As the manifest lists them. A chunk's name is a hash, and says nothing of its age."""
    places = dict[str, tuple[str, int]]()
    manifest = paths[0].parent.parent / "manifest.json"
    with suppress(InvalidInputError):  # Each row has its own time too.
        listed = (
            () if manifest.is_symlink() else JsonRows(documents.read_file(manifest)).rows("chunks")
        )
        for place, row in enumerate(listed):
            if isinstance(row, SourceRow):
                places[row.text("id") + ENDING] = row.text("created_at"), place
    return sorted(paths, key=lambda path: places.get(path.name, ("~", 0)))


def _changed(mutation: SourceRow) -> SourceRow:
    """The observation as a mutation leaves it. Its payload is JSON in a string, or in two."""
    payload = mutation.get("payload") or {}
    try:
        if isinstance(payload, str) and payload.lstrip().startswith('"'):
            payload = msgspec.json.decode(payload)
        values = JSON_OBJECT.decode(payload) if isinstance(payload, str) else dict(payload)
    except (*JSON_ERRORS, TypeError, ValueError):
        raise InvalidInputError("the payload of one of its mutations is damaged") from None
    if mutation.keyword("op") == "delete":
        values = {"deleted": True, "updated_at": values.get("deleted_at")}
    return SourceRow(1, {"sync_id": mutation.get("entity_key")} | values)


def _changed_at(row: SourceRow) -> str:
    return max(row.text(name).replace("T", " ")[:19] for name in ("updated_at", "deleted_at"))
