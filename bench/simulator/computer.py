"""One computer: a real home, and a service on it that is driven as the trio transport drives it."""

import math
import shutil
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, NoReturn
from unittest import mock

from bench.simulator import disk
from bench.simulator.checkers import conduct
from bench.simulator.history import TABOOS, Promise
from bench.simulator.storage import Server, View
from bench.simulator.world import Killed, World
from lorelog import Memory
from lorelog.base.home import Home
from lorelog.engine.log.operation import Ref
from lorelog.engine.log.run import Run
from lorelog.engine.replica import Replica
from lorelog.engine.roster.access import AccessState
from lorelog.entries.policy import SecretPolicy
from lorelog.errors import DamagedError
from lorelog.memory.parts import Parts
from lorelog_replication.archive import Archive
from lorelog_replication.offline_repair import mend_unattended
from lorelog_replication.protocol.neighbours import Neighbours
from lorelog_replication.protocol.swarm import Swarm

if TYPE_CHECKING:
    from bench.simulator.network import End, Network

BUSY_SECONDS = 0.03  # what happens within this time is taken in one step
_EPOCH_US = 1_800_000_000 * 10**6


@dataclass(frozen=True)
class Rules:
    """The product's secret rules, and perhaps one more."""

    taboo: str | None = None

    @property
    def version(self) -> int:
        return SecretPolicy.version + (None, *TABOOS).index(self.taboo)

    def refusals(self, run: Run) -> dict[int, str]:
        refusals = SecretPolicy().refusals(run)
        if self.taboo:
            bodies = enumerate(run.columns.bodies)
            refusals |= {i: self.taboo for i, body in bodies if self.taboo.encode() in body}
        return refusals


@dataclass(frozen=True)
class Image:
    """A copy of a home, and the promises that it must keep."""

    folder: Path
    promises: tuple[Promise, ...]
    at_risk: frozenset[Ref]
    has_flip: bool


class Computer:
    def __init__(self, name: str, world: World, network: Network) -> None:
        self.name, self._world, self._network = name, world, network
        self.folder = world.folder / name
        self.address = network.plug_in(self)
        self.rules = Rules()
        self.skew_us = 0
        self.promises: list[Promise] = []
        self.at_risk = frozenset[Ref]()  # what flipped bits may have cost this home
        self.has_flip = False  # one that no repair has dealt with yet
        self.ever_had_flip = False  # even in a home that a backup has since replaced
        self.backup: Image | None = None
        self.ends: list[End] = []
        self.view: View | None = None  # of the storage, if it archives
        self.includes_me = False
        self.archive: Archive | None = None
        self.is_up = False
        self._lives = self._images = self._idle_steps = 0
        self._step_at = math.inf
        self._storage_fuse = 0

    def __str__(self) -> str:
        return self.name

    @property
    def access(self) -> AccessState:
        return self.replica.read_access()

    @property
    def device(self) -> bytes:
        return self.access.identity.device

    @property
    def operations(self) -> int:
        with self.replica.db.read():
            return self.replica.runs.count()

    def start(self) -> None:
        rng = Random(self._world.rng.getrandbits(64))
        self._surroundings: dict[str, Any] = {
            "clock": lambda: _EPOCH_US + self.skew_us + int(self._world.now * 10**6),
            "random": rng.randbytes,
            "policy": self.rules,
        }
        home = Home.open(self.folder)
        parts = Parts(home, name=self.name[0], device_name=self.name, **self._surroundings)
        self.memory = Memory(parts, embedder="keyword")
        self.store, self.replica = parts.store, parts.replica
        self.is_up, self._lives = True, self._lives + 1
        if self.at_risk:  # A node does this at every start.
            with suppress(DamagedError):
                self.replica.scrub()
        self.swarm = Swarm(self.replica, rng, service=True)
        self.swarm.known_addresses.own = [self.address]
        self.neighbours = Neighbours(self.swarm, rng, self._world.now)
        self._open_archive()
        self.wake()

    def start_archiving(self, server: Server, *, include_me: bool) -> None:
        self.view, self.includes_me = View(server, self.name, self._on_storage_change), include_me
        self._open_archive()

    def stop(self, image: Image | None = None) -> None:
        """End the process without a goodbye. The home is then the image, if one is given."""
        if self.is_up:
            self.is_up, self._step_at = False, math.inf
            for end in self.ends:
                end.vanish()
            self.ends, self._storage_fuse = [], 0
            if self.archive:
                self.archive.close()
            self.memory.close()
        if image:
            shutil.rmtree(self.folder, ignore_errors=True)
            image.folder.rename(self.folder)
            self.promises = list(image.promises)
            self.at_risk, self.has_flip = image.at_risk, image.has_flip

    def image(self) -> Image:
        self._images += 1
        to = self._world.folder / f"{self.name}-image-{self._images}"
        folder = disk.photograph(self.folder, to)
        return Image(folder, tuple(self.promises), self.at_risk, self.has_flip)

    @property
    def has_met_damage(self) -> bool:
        return bool(self.at_risk) and self.replica.home.damage_mark.exists()

    def mend(self) -> None:
        """As the service does once a day, and soon after any process has met damage."""
        # A repair opens the home for itself, and must find this computer's clock, dice and rules.
        with mock.patch.dict(Replica.__init__.__kwdefaults__ or {}, self._surroundings):
            mend_unattended(self.replica.home)
        self.has_flip = False
        self._world.happened("repair", self.name)
        self.wake()

    def die_after(self, changes: int) -> None:
        disk.set_fuse(self.replica.db, changes, self._die)

    def die_after_storage(self, changes: int) -> None:
        self._storage_fuse = changes

    def spare(self) -> None:
        disk.remove_fuse(self.replica.db)
        self._storage_fuse = 0

    def wake(self, delay_seconds: float = 0.0) -> None:
        """Something has happened that calls for a step."""
        self._idle_steps = 0
        self._step_by(self._world.now + delay_seconds)

    def _open_archive(self) -> None:
        if self.view:
            self.archive = Archive.open(self.memory, self.view, include_me=self.includes_me)

    def _on_storage_change(self) -> None:
        self._storage_fuse -= 1
        if self._storage_fuse == 0:
            self._die("within a flush")

    def _die(self, when: str) -> NoReturn:
        self._world.happened(f"crash {when}", self.name)
        raise Killed(partial(self.stop, self.image()))

    def _step_by(self, when: float) -> None:
        if self.is_up and when < self._step_at:
            self._step_at = when
            self._world.at(when, partial(self._step, when))

    def _step(self, due_at: float) -> None:
        if due_at != self._step_at:
            return
        world, swarm, self._step_at = self._world, self.swarm, math.inf
        self._idle_steps += 1
        was_fed = [end.feed() for end in self.ends]
        output = swarm.step(world.now, [end.session for end in self.ends if end.is_writable])
        for device, addresses in self.neighbours.to_dial(world.now):
            self._network.dial(self, addresses, device, partial(self._dialled, self._lives, device))
        for end in list(self.ends):
            end.hand_over(output.get(end.session, b""))
        # The service updates its views at some moment after each change.
        if any(was_fed) and world.odds(0.1) and self.store.advance():
            self.wake()
        if self.has_met_damage:
            self.mend()
        times = [t for t in (swarm.next_step_at, self.neighbours.next_look_at) if t is not None]
        if times and min(times) <= world.now:
            conduct.check_no_spin(self.name, self._idle_steps)
        else:
            self._idle_steps = 0
        self._step_by(max(world.now, min(times, default=math.inf)))

    def _dialled(self, life: int, device: bytes, worked: bool) -> None:
        if self.is_up and life == self._lives:
            self.neighbours.finished(device, self._world.now, worked=worked)
            self.wake(BUSY_SECONDS)
