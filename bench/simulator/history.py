"""What people tried and what they were promised, kept apart from anything the product stores.

Every text is made of words that occur nowhere else, so it can be found in any file or frame. An
entry's first word stays through its edits and copies, and names its family.
"""

import re
from dataclasses import dataclass, field
from itertools import count

TABOOS = ("taboo-x", "taboo-y")  # each is a secret by some computers' rules

_WORD = re.compile(rb"fact\d{4}end")


def words_in(data: bytes | str) -> set[bytes]:
    return set(_WORD.findall(data.encode() if isinstance(data, str) else data))


def family_of(text: str) -> bytes:
    return text.split(maxsplit=1)[0].encode()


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
    _numbers: "count[int]" = field(default_factory=count)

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
