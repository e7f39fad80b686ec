"""What reading a document gives. Only a record holds any of the document's text."""

from dataclasses import dataclass
from typing import Any

from lorelog import limits
from lorelog.entries.lineage_table import origin_of


@dataclass(frozen=True, slots=True)
class EntryState:
    """What an export of ours says of an entry beyond its content."""

    confirmed: bool
    retired: bool
    reason: str
    replaced_by: tuple[bytes, ...]  # ids in the home that exported it


@dataclass(frozen=True, slots=True)
class ImportedRecord:
    """One entry as a file gives it, not yet checked."""

    line: int
    fields: dict[str, Any]  # as `remember` takes them
    id: bytes | None = None  # in the home that exported it
    origin: bytes | None = None  # names the row even after a forget, so it never hashes the text
    project: str | None = None  # another tool's name for a repository: `name` or `owner/name`
    is_local: bool = False  # about the repository in which the import runs
    is_private: bool = False  # its source would never have shown it to a team
    state: EntryState | None = None
    own_text: str = ""  # without the headings and lines that lead it, if it may have any
    is_whole_file: bool = False


@dataclass(frozen=True, slots=True)
class ImportProblem:
    line: int
    reason: str
    file: str | None = None  # when a folder or several paths are imported

    def __str__(self) -> str:
        return f"{f'{self.file}, ' if self.file else ''}line {self.line}: {self.reason}"


@dataclass(frozen=True, slots=True)
class LeftOut:
    """A row that its source does not count as a memory."""

    reason: str


@dataclass(frozen=True, slots=True)
class Remark:
    """Something that whoever imports should know about the file as a whole."""

    text: str
    is_partial: bool = False  # It says that rows may be missing from the file.


Finding = ImportedRecord | ImportProblem | LeftOut | Remark

DELETED = LeftOut("deleted")
REPLACED = LeftOut("replaced")
SUPERSEDED = LeftOut("superseded")
CANDIDATE = LeftOut("unconfirmed")
GENERATED = LeftOut("generated")


def origin_in(tool: str, *key: str) -> bytes | None:
    """The origin of the row that a tool knows by this key, if the key is whole."""
    return origin_of("\0".join((tool, *key)).encode(errors="replace")) if all(key) else None


def titled(title: str, text: str) -> str:
    """A text that makes sense away from its title."""
    follows = text[len(title) : len(title) + 1]  # "Annual leave" does not start with "Ann".
    if not (text and title) or (text.startswith(title) and not follows.isalnum()):
        return text or title
    if len(title) > limits.MAX_TITLE_CHARS:  # Its end is nearest to the text, and may matter most.
        half = limits.MAX_TITLE_CHARS // 2
        title = f"{title[:half]} ... {title[-half:]}"
    return f"{title}{' ' if title.endswith(':') else ': '}{text}"
