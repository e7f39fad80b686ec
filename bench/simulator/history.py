"""What people tried and what they were promised, kept apart from anything the product stores.

Every text is made of words that occur nowhere else, so it can be found in any file or frame. An
entry's first word stays through its edits and copies, and names its family.
"""

import re
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from lorelog.engine.log.operation import Header, Kind, Ref
from lorelog.entries import lifecycle

TABOOS = ("taboo-x", "taboo-y")  # each is a secret by some computers' rules

LINKS = b"links"  # stands for a family where the body is a link's, and so has no words
STATES = b"states"  # the same for the operations that retire or confirm without a reason

_WORD = re.compile(rb"fact\d{4}end")


def words_in(data: bytes | str) -> set[bytes]:
    return set(_WORD.findall(data.encode() if isinstance(data, str) else data))


def family_of(text: str) -> bytes:
    return text.split(maxsplit=1)[0].encode()


def family_in(payload: bytes) -> bytes:
    first = _WORD.search(payload)
    return first[0] if first else LINKS


class Item(NamedTuple):
    """An operation's header, or its body."""

    ref: Ref
    family: bytes = b""  # for a body; a link's is `LINKS`

    def __str__(self) -> str:
        place = f"operation {self.ref.log.hex()[:4]}:{self.ref.seq}"
        return f"the body of {place} ({self.family.decode()})" if self.family else place


def items_of(header: Header, payload: bytes) -> list[Item]:
    has_text = payload and header.kind != Kind.GOVERN
    family = family_in(payload)
    family = STATES if family == LINKS and header.kind in lifecycle.SHAPES else family
    return [Item(header.ref), *([Item(header.ref, family)] if has_text else [])]


@dataclass(frozen=True)
class Share:
    """One entry and the team's copy of it."""

    source: bytes
    copy: bytes
    scope: bytes  # the copy's
    person: bytes
    seen: frozenset[bytes]  # the words of every version that the sharer held


@dataclass(frozen=True)
class Promise:
    """An acknowledged write: a word that was stored, or else the id of an entry forgotten."""

    family: bytes
    word: bytes | None = None
    forgotten: bytes | None = None
    team: bool = False
    until_return: bool = False  # a change to an entry of a team that the computer has left


@dataclass
class History:
    """Attempts are noted beforehand, since one that ends in a crash may still have committed."""

    network: bytes = b""  # the team's
    recovery_keys: dict[bytes, str] = field(default_factory=dict)  # by person
    owners: dict[bytes, set[bytes]] = field(default_factory=dict)  # whose each device has been
    private: dict[bytes, bytes] = field(default_factory=dict)  # the family of each personal word
    shared: set[bytes] = field(default_factory=set)  # families
    doomed: set[bytes] = field(default_factory=set)  # families that someone tried to erase
    tainted: set[bytes] = field(default_factory=set)  # families with a version that has a taboo
    accepted: set[bytes] = field(default_factory=set)  # operation ids
    rejected: set[bytes] = field(default_factory=set)
    families: dict[str, bytes] = field(default_factory=dict)  # by entry id
    removals: list[bytes] = field(default_factory=list)  # operation ids, in the order of signing
    removals_before: dict[bytes, int] = field(default_factory=dict)  # each team entry, by its id
    ousted: set[bytes] = field(default_factory=set)  # devices that left, or were to be removed
    resigned: set[bytes] = field(default_factory=set)  # devices
    sponsors: dict[bytes, set[bytes]] = field(default_factory=dict)  # who let each device in
    returned: set[bytes] = field(default_factory=set)  # people who came back to the team
    shares: dict[bytes, Share] = field(default_factory=dict)  # by the id of the link operation
    unrecorded_shares: int = 0  # those that were cut short, and may have been committed
    forgets: set[tuple[bytes, bytes]] = field(default_factory=set)  # a device, and an entry's id
    # Those among them that are of a team copy, by a device that did not have its link yet.
    forgets_before_link: set[tuple[bytes, bytes]] = field(default_factory=set)
    edits: dict[bytes, set[bytes]] = field(default_factory=dict)  # the new words, by entry id
    with_rejected_edits: set[bytes] = field(default_factory=set)  # entry ids
    lines: set[str] = field(default_factory=set)  # every line that anyone has typed
    # The operations that a flipped bit may have cost some computer, with their payloads.
    damaged: dict[Header, bytes] = field(default_factory=dict)
    wrong: set[bytes] = field(default_factory=set)  # bodies as a flipped bit has left them
    _numbers: count[int] = field(default_factory=count)

    def new_word(self) -> str:
        return f"fact{next(self._numbers):04}end"

    def writing(self, text: str, scope: str) -> None:
        family = family_of(text)
        if scope == "me":
            self.private |= dict.fromkeys(words_in(text), family)
        if any(taboo in text for taboo in TABOOS):
            self.tainted.add(family)

    def is_private(self, word: bytes) -> bool:
        return word in self.private and self.private[word] not in self.shared

    def is_edited_apart(self, share: Share) -> bool:
        """Whether the original may have a version that its copy does not take in."""
        unseen = self.edits.get(share.source, set()) - share.seen
        # An edit made on top of a rejected one is written again, as a new version.
        return bool(unseen) or share.source in self.with_rejected_edits

    def may_unlink(self, share: Share) -> bool:
        """A link is forgotten on returning to a team, or to spare a second copy of the original."""
        copies = {other.copy for other in self.shares.values() if other.source == share.source}
        return share.person in self.returned or len(copies) > 1

    def forgettable(self) -> set[bytes]:
        """The families whose bodies may have been erased."""
        may_go = (self.is_edited_apart(s) or self.may_unlink(s) for s in self.shares.values())
        links = {LINKS} if self.unrecorded_shares or any(may_go) else set()
        return self.doomed | links | ({STATES} if self.doomed or self.rejected else set())

    def owed(self, items: set[Item]) -> set[Item]:
        """Without the bodies that may have been erased, or that some computers refuse."""
        excused = self.forgettable() | self.tainted
        return {item for item in items if item.family not in excused}

    def may_be_out(self, device: bytes) -> bool:
        """Whether anyone tried to remove it, or a device through which it came in."""
        found, waiting = {device}, [device]
        while waiting:
            sponsors = self.sponsors.get(waiting.pop(), set()) - found
            found |= sponsors
            waiting += sponsors
        return not found.isdisjoint(self.ousted)
