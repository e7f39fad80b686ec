"""The kinds of operation that make up a memory, and what their bodies hold."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from lorelog import limits
from lorelog.base.encoding import Bytes32, MalformedError, Record, decode, prepared
from lorelog.base.times import MAX_US, MIN_US
from lorelog.engine.log.operation import Ref
from lorelog.entries.file_paths import KEY_PREFIX, given
from lorelog.secrets import find_secret_in

EVIDENCE = "evidence"  # the key in the metadata of an extracted fact for the words that show it
SOURCE = "lorelog.source"  # the key for the name of the file that an entry was imported from
# The key for the entry's own key. With that word in it, the secret rules would refuse many values.
KEY = "lorelog.name"

Label = Annotated[str, Meta(min_length=1, max_length=limits.MAX_LABEL_CHARS)]
Moment = Annotated[int, Meta(ge=MIN_US, le=MAX_US)]


class EntryKind(IntEnum):
    """The numbers are signed into headers. The engine's `Kind` has those that are missing here."""

    ENTRY = 1  # Its body is a `Content`.
    EDIT = 2  # Its body is an `Edit`, and its target is the entry.
    LINK = 4  # Its body is a `Link`.
    # Records in `me` that we forgot an original only because its team copy, the target, was
    # forgotten, so that our forget is not cascaded back to the copy. It has no body.
    FORGET_CASCADED = 6
    ALIAS = 7  # Its body is an `aliases.Alias`.
    # These three have the entry as their target, and their bodies are in `lifecycle`.
    RETIRE = 8
    UNRETIRE = 9
    CONFIRM = 10
    FORGET_NOTE = 11  # Its body is a `forget_notes.ForgetNote`.
    ASSIGNMENTS = 12  # It is in `me`, and its body is an `own_devices.Assigned`.


class Content(Record, frozen=True, omit_defaults=True):
    """A whole entry, but for what its header says: its id, scope and device."""

    text: str
    created_us: Moment
    tags: Annotated[tuple[Label, ...], Meta(max_length=limits.MAX_TAGS)] = ()
    metadata: str = ""  # a JSON object, or empty
    agent: Label | None = None
    repo: Label | None = None
    session: Label | None = None
    namespace: Label | None = None
    pinned: bool = False
    expires_us: Moment | None = None
    origin: Bytes32 | None = None  # a hash of the id that an imported entry had in its export

    def __post_init__(self) -> None:
        if self.metadata and nesting(parse_metadata(self.metadata)) > limits.MAX_METADATA_DEPTH:
            raise ValueError("metadata is nested too deeply")

    @property
    def key(self) -> str | None:
        return key_in(self.metadata)

    def secret(self, *, stored: bool = False) -> str | None:
        labels = (self.agent, self.repo, self.session, self.namespace)
        parts = (self.text, self.tags, parse_metadata(self.metadata), labels)
        return find_secret_in(parts, stored=stored)


class Delta(Record, frozen=True):
    """Which parts of an edit's content its author wrote, as opposed to kept. See `delta.py`."""

    lines: bytes  # a bit for each line of the text, set if the line is new
    keys: bytes  # a bit for each tag, metadata key, pin and expiry, set if its value is new
    removes_lines: bool
    removes_keys: bool


class Edit(Record, frozen=True):
    """A new version. It holds the whole result, so a missing edit blocks no later one."""

    parents: tuple[Bytes32, ...]
    content: Content
    edited_us: Moment
    agent: Label | None
    session: Label | None
    delta: Delta | None = None  # absent from the edits of the first release

    def secret(self, *, stored: bool = False) -> str | None:
        labels = (self.agent, self.session)
        return self.content.secret(stored=stored) or find_secret_in(labels, stored=stored)


class Link(Record, frozen=True):
    """In `me`: an entry and the team entry that sharing it made. They are forgotten together."""

    source_scope: Bytes32
    source: Ref
    copy_scope: Bytes32
    copy: Ref
    edits: tuple[Bytes32, ...]  # the source's, that the copy takes in


def read_body[Body: Record](payload: bytes, shape: type[Body]) -> Body | None:
    """None for a body that is absent, or that its author wrote wrongly."""
    try:
        return decode(payload, shape) if payload else None
    except MalformedError:
        return None


def parse_metadata(text: str) -> dict[str, Any]:
    return msgspec.json.decode(text, type=dict[str, Any]) if text else {}


def metadata_and_paths(text: str) -> tuple[dict[str, Any], list[str]]:
    """The metadata that callers see, and the paths that are stored with it."""
    stored = parse_metadata(text)
    stored.pop(SOURCE, None)
    stored.pop(KEY, None)
    if KEY_PREFIX not in text:
        return stored, []
    return {k: v for k, v in stored.items() if not k.startswith(KEY_PREFIX)}, given(stored)


def source_in(metadata: str) -> str | None:
    name = parse_metadata(metadata).get(SOURCE) if SOURCE in metadata else None
    return name if isinstance(name, str) else None


class _Keyed(msgspec.Struct):
    key: Any = msgspec.field(default=None, name=KEY)


def key_in(metadata: str) -> str | None:
    """A key is kept in the metadata, where an edit by the first release leaves it."""
    key = msgspec.json.decode(metadata, type=prepared(_Keyed)).key if KEY in metadata else None
    return key if key and isinstance(key, str) else None


def format_metadata(metadata: Mapping[str, Any]) -> str:
    return msgspec.json.encode(dict(metadata), order="sorted").decode() if metadata else ""


def nesting(value: object) -> int:
    depth, level = 0, [value]
    while nested := [v for v in level if isinstance(v, dict | list)]:
        depth += 1
        level = [item for v in nested for item in (v.values() if isinstance(v, dict) else v)]
    return depth
