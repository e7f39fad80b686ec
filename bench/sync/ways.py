"""The ways of catching up that are raced, and what the two ends of each must do.

A peer's entries are opaque bytes, which none of them was slower with than with structured values.
A list is their fastest layout. A map gives each entry an id to be found by, as Lorelog's have.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from bench.facts import Fact
from bench.sync.sample import Sample

LORELOG, HYPERCORE = "lorelog", "hypercore"
LIST, MAP = "list", "map"
IN_BULK, ONE_AT_A_TIME = "written in bulk", "written one at a time"


@dataclass(frozen=True)
class Way:
    package: str
    form: str  # what is sent
    layout: str = ""

    @property
    def name(self) -> str:
        return ", ".join(filter(None, (self.package, self.form, self.layout)))

    def ends(self) -> Ends:
        """Imported on demand, so that a receiver's memory holds no other way's libraries."""
        module = f"{self.package}_ends" if self.package in (LORELOG, HYPERCORE) else "peer_ends"
        return cast(Ends, import_module(f"bench.sync.{module}"))


class Ends(Protocol):
    """Each runs in a process of its own."""

    async def serve(
        self, way: Way, facts: Sequence[Fact], folder: Path, ready: Callable[[str], None]
    ) -> None:
        """Load the facts, make `folder / "receiver"`, tell `ready` the address, and serve."""

    async def receive(self, way: Way, address: str, folder: Path) -> Sample:
        """Catch up once, in a fresh copy of the folder that `serve` made."""

    def restart(self, way: Way, folder: Path) -> float:
        """Open what a receiver left and read one entry. Returns the seconds that it took."""


WAYS = (
    Way(LORELOG, IN_BULK),
    Way(LORELOG, ONE_AT_A_TIME),
    *(
        Way(package, form, layout)
        for package, form in (
            ("automerge", "changes"),
            ("automerge", "document"),
            ("loro", "updates"),
            ("loro", "snapshot"),
            ("pycrdt", "update"),
        )
        for layout in (LIST, MAP)
    ),
    Way(HYPERCORE, "blocks"),
)
