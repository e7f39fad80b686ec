"""A Markdown note: its YAML header, and its body."""

import re
from dataclasses import dataclass
from typing import Any

from lorelog import limits
from lorelog.base.note_headers import is_superseded, split_header
from lorelog.base.times import now_us, to_us
from lorelog.errors import InvalidInputError
from lorelog.import_export.documents import DamagedFileError, Document
from lorelog.import_export.pieces import Cutter, Piece
from lorelog.import_export.results import LeftOut, Remark
from lorelog.import_export.rows import SourceRow

_PLACEHOLDER = re.compile(r"\{\{.*\}\}|<%.*%>")  # what a template has yet to fill in
_NO_DATE = Remark("A date in a YAML header could not be read, so those entries have today's.")


@dataclass(frozen=True)
class Note:
    """A value of the header that cannot be used is passed over, and never costs the note."""

    header: dict[str, Any]
    body: str  # with empty lines in place of the header, so that lines keep their numbers

    @property
    def is_superseded(self) -> bool:
        return is_superseded(self.header, self.body)

    def pieces(self) -> list[Piece | Remark | LeftOut]:
        return Cutter(self.body).pieces()

    def values(self, *names: str) -> list[str]:
        """The strings under the first of these names that has any. `metadata:` may hold them."""
        nested = self.header.get("metadata")
        for header in (nested if isinstance(nested, dict) else {}, self.header):
            row = SourceRow(1, header)
            for name in names:
                if found := [v for v in _strings(row.get(name)) if not _PLACEHOLDER.search(v)]:
                    return found
        return []

    def text(self, *names: str) -> str:
        return ", ".join(self.values(*names))

    def tags(self) -> list[str]:
        """Obsidian also writes them as `#one #two` and as `[[links]]`."""
        parts = (part for one in self.values("tags", "tag") for part in re.split(r",|\s#|\n", one))
        tags = (part.strip(" []\"'").removeprefix("#") for part in parts)
        return [tag for tag in tags if 0 < len(tag) <= limits.MAX_LABEL_CHARS][: limits.MAX_TAGS]

    def date(self, *names: str) -> tuple[str | None, list[Remark]]:
        written = self.text(*names).strip("[]")
        try:
            if written:
                to_us(written, now_us())
        except InvalidInputError:
            return None, [_NO_DATE]
        return written or None, []


def read_note(document: Document) -> Note:
    text = document.prose()
    if len(text) > limits.MAX_NOTE_CHARS or text.count("\n") > limits.MAX_NOTE_LINES:
        most = f"{limits.MAX_NOTE_CHARS // limits.MIB} MiB and {limits.MAX_NOTE_LINES:,} lines"
        raise DamagedFileError(1, f"a Markdown file can have {most} at most; split it")
    return Note(*split_header(text))


def header_of(document: Document) -> Note:
    """A quick look, without the body."""
    return Note(split_header(document.text[: limits.MAX_NOTE_HEADER_CHARS])[0], "")


def _strings(value: object) -> list[str]:
    """A link is a list in a list. YAML's aliases can nest those without end, hence the bound."""
    found = value if isinstance(value, list) else [value]
    for _ in range(2):
        found = [one[0] if one and isinstance(one, list) else one for one in found]
    return [one.strip() for one in found if isinstance(one, str) and one.strip()]
