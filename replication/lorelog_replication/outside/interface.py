"""What a mirror needs of an outside memory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from lorelog.errors import LorelogError


class OutsideError(LorelogError):
    """An outside memory cannot be used now. Nothing on this computer is lost."""


class ThrottledError(OutsideError):
    """The service did nothing, and asks to be left alone for a while."""

    def __init__(self, message: str, wait_seconds: float) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


@dataclass(frozen=True)
class Traits:
    batch_size: int  # of a put, a delete or a settle
    max_text_bytes: int
    deletes: bool  # whether it can delete, and list
    queues: bool = False  # whether `put` gives tickets, which `settle` turns into ids
    batch_pause_seconds: float = 0  # after a full batch, so that a backlog leaves room for searches


@dataclass(frozen=True)
class Item:
    key: str  # the same whenever this write is tried again; it says nothing of the text
    text: str


@dataclass(frozen=True)
class Record:
    id: str
    text: str
    distance: float = 0.0  # from a query; 0 is the same meaning


class OutsideMemory(Protocol):
    """Every call ends within a deadline, and fails only with `OutsideError`."""

    name: str  # tells this service, account and namespace from any other
    traits: Traits

    def put(self, items: Sequence[Item]) -> Sequence[str | None]:
        """An id or a ticket for each item, or None for one that failed."""

    def settle(self, tickets: Sequence[str]) -> Mapping[str, str | None]:
        """The id that each finished write got, or None if it failed."""

    def delete(self, ids: Sequence[str]) -> set[str]:
        """Those that are gone now, whether or not they were there."""

    def list(self) -> Iterator[Record]:
        """All that was put."""

    def search(self, query: str, limit: int) -> Sequence[Record]:
        """The nearest first."""


def pieces(text: str, max_bytes: int) -> list[str]:
    """A text in parts that fit, cut between words where it can be. None is blank."""
    found, rest = [], text
    while rest:
        piece = rest[:max_bytes].encode()[:max_bytes].decode(errors="ignore")
        if piece != rest and (gap := max(map(piece.rfind, " \n"))) > len(piece) // 2:
            piece = piece[: gap + 1]
        found.append(piece)
        rest = rest[len(piece) :]
    return [piece for piece in found if not piece.isspace()]
