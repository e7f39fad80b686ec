"""An entry as the table holds it: its current content, and where it is in the log."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from lorelog.base.encoding import prepared
from lorelog.entries.content import Content, key_in

TAG_SEPARATOR = "\n"
_KEY_BYTES = 32


class OpenRetirement(msgspec.Struct, frozen=True):
    """A retirement or dispute that nobody has undone. Ids and keys are in hexadecimal."""

    id: str
    device: str
    agent: str | None
    at_us: int
    reason: str
    successor: str | None
    on_cycle: bool  # and the entry shows


class Row(NamedTuple):
    number: int  # local to this home
    id: bytes
    log: int  # the log's local number
    seq: int
    device: bytes
    scope: str
    content_key: int  # equal for duplicates; see `duplicates`
    created_us: int
    expires_us: int | None
    pinned: bool
    contested: bool
    namespace: str | None
    agent: str | None
    repo: str | None
    session: str | None
    tags: str  # joined by TAG_SEPARATOR
    metadata: str  # JSON, or empty
    text: str
    changed_us: int  # when it was created, last edited or retired, by the clock of who did so
    editors: bytes = b""  # the keys, joined, of the devices that have changed its text
    last_agent: str | None = None  # the agent that wrote its present text, unless a person did
    confirmed_us: int | None = None
    retired: bool = False
    retirements: str = ""  # as JSON, or empty. If it is not retired, they are disputes.

    def retirement_list(self) -> list[OpenRetirement]:
        return msgspec.json.decode(self.retirements or "[]", type=prepared(list[OpenRetirement]))

    def tag_list(self) -> list[str]:
        return self.tags.split(TAG_SEPARATOR) if self.tags else []

    def editor_list(self) -> list[bytes]:
        return [
            self.editors[at : at + _KEY_BYTES] for at in range(0, len(self.editors), _KEY_BYTES)
        ]

    def content(self) -> Content:
        """What a copy of this entry would hold."""
        return Content(
            self.text,
            self.created_us,
            tuple(self.tag_list()),
            self.metadata,
            self.agent or self.last_agent,
            self.repo,
            self.session,
            self.namespace,
            bool(self.pinned),
            self.expires_us,
        )

    def with_content(self, content: Content) -> Row:
        """The reverse of `content`."""
        fields = {name: getattr(content, name) for name in self._fields if hasattr(content, name)}
        return self._replace(**fields).with_tags(content.tags)

    def with_tags(self, tags: Iterable[str]) -> Row:
        return self._replace(tags=TAG_SEPARATOR.join(tags))

    @property
    def key(self) -> str | None:
        return key_in(self.metadata)

    @property
    def worded_us(self) -> int:
        """When it got its text. For one that was reworded, this may be a later edit's time."""
        return self.changed_us if self.editors else self.created_us

    def has_expired(self, now_us: int) -> bool:
        return self.expires_us is not None and self.expires_us <= now_us

    def is_current(self, now_us: int) -> bool:
        return not (self.retired or self.has_expired(now_us))
