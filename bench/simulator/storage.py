"""A storage that behaves like a folder under a sync service.

Each computer reads and writes a view of its own. Every put and deletion goes from there to the
server, and on to each other view, after a delay of its own, so changes arrive in any order. A
change that is dropped never reaches the server, and the writer's view goes back on it.

The archive's grace period is shrunk, but every change arrives or is taken back within half of it. A
storage that is slower than that period, or that loses an object once the server has had it, is
outside this model.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Protocol

from bench.simulator.world import World
from lorelog import ArchiveError
from lorelog_replication.storages import MissingError, Traits, Whereabouts

_DELAYS_SECONDS = (0.001, 0.001, 0.03, 0.15, 0.5)  # each way
MAX_DELAY_SECONDS = 2 * max(_DELAYS_SECONDS)  # from one view to another


class Observer(Protocol):
    def on_put(self, view: View, name: str, data: bytes) -> None: ...

    def on_delete(self, view: View, name: str) -> None: ...

    def on_server_change(self) -> None: ...


class Server:
    def __init__(self, world: World) -> None:
        self.world = world
        self.objects: dict[str, bytes] = {}
        self.arrived: set[str] = set()  # every object whose put has come, deleted since or not
        self.views: list[View] = []
        self.observer: Observer | None = None
        self.traits = Traits(world.rng.choice((1, 1, 4)), quiet_seconds=0.1, poll_seconds=1)
        self._drop_odds = world.rng.choice((0, 0, 0.03, 0.1))
        self._failure_odds = world.rng.choice((0, 0, 0.01))
        self._is_calm = False
        self._deleted: set[str] = set()

    def calm(self) -> None:
        """From now on nothing fails or is dropped, and new changes arrive at once."""
        self._is_calm = True

    def fails(self) -> bool:
        return not self._is_calm and self.world.odds(self._failure_odds)

    def send(self, sender: View, name: str, data: bytes | None) -> None:
        """No data stands for a deletion."""
        self._later(partial(self._take, sender, name, data))

    def _take(self, sender: View, name: str, data: bytes | None) -> None:
        what = "deletion" if data is None else "put"
        if not self._is_calm and self.world.odds(self._drop_odds):
            self.world.happened(f"storage: dropped {what}", name)
            sender.acknowledge(name)
            return
        self.world.happened(f"storage: {what}", name)
        if data is None:
            self._deleted.add(name)
            self.objects.pop(name, None)
        else:
            self.arrived.add(name)
            if name not in self._deleted:  # A deletion may overtake the put of the same object.
                self.objects[name] = data
        sender.acknowledge(name)
        for view in self.views:
            self._later(partial(view.refresh, name))
        if self.observer:
            self.observer.on_server_change()

    def _later(self, event: Callable[[], None]) -> None:
        delay = 0 if self._is_calm else self.world.rng.choice(_DELAYS_SECONDS)
        self.world.at(self.world.now + delay, event)


class View:
    """One computer's `Storage`. The sync service goes on while Lorelog is not running there."""

    name = "simulated"

    def __init__(self, server: Server, owner: str, after_change: Callable[[], None]) -> None:
        self.owner, self.traits = owner, server.traits
        self.objects = dict(server.objects)
        self._server = server
        self._after_change = after_change
        self._unsent = Counter[str]()
        server.views.append(self)

    def put(self, name: str, data: bytes) -> None:
        self._call()
        if self._server.observer:
            self._server.observer.on_put(self, name, data)
        self.objects[name] = data
        self._send(name, data)

    def get(self, name: str) -> bytes:
        self._call()
        if name not in self.objects:
            raise MissingError(f"{name} is not in {self.owner}'s view")
        return self.objects[name]

    def delete(self, name: str) -> None:
        self._call()
        if self.objects.pop(name, None) is not None:
            if self._server.observer:
                self._server.observer.on_delete(self, name)
            self._send(name, None)

    def list(self, folder: str) -> dict[str, int]:
        self._call()
        return {n: len(data) for n, data in self.objects.items() if n.startswith(f"{folder}/")}

    def whereabouts(self, name: str) -> Whereabouts:
        return Whereabouts()

    def acknowledge(self, name: str) -> None:
        self._unsent[name] -= 1
        self.refresh(name)

    def refresh(self, name: str) -> None:
        """Show an object as the server has it, unless a change to it from here is under way."""
        if self._unsent[name]:
            return
        if name in self._server.objects:
            self.objects[name] = self._server.objects[name]
        else:
            self.objects.pop(name, None)

    def _call(self) -> None:
        if self._server.fails():
            self._server.world.happened("storage: failed call", self.owner)
            raise ArchiveError("the simulated storage does not answer")

    def _send(self, name: str, data: bytes | None) -> None:
        self._server.world.tell(f"    {self.owner} {'deletes' if data is None else 'puts'} {name}")
        self._unsent[name] += 1
        self._server.send(self, name, data)
        self._after_change()
