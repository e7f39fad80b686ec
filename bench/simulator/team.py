"""The computers of one run, and all that an action or a checker needs beside them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bench.simulator.checkers.privacy import Wiretap
from bench.simulator.checkers.restoring import Auditor
from bench.simulator.computer import Computer
from bench.simulator.history import History
from bench.simulator.links import Links
from bench.simulator.network import Network
from bench.simulator.world import World
from lorelog.errors import DamagedError, NotAllowedError

_LINKS = Links(latencies_seconds=(0.002, 0.01, 0.01, 0.04, 0.3), windows_bytes=(0, 1024, 65536))


class Team:
    def __init__(self, world: World) -> None:
        self.world, self.rng = world, world.rng
        self.history = History()
        self.network = Network(world, Wiretap(world, self.history), _LINKS)
        self.computers: list[Computer] = []
        self.auditor: Auditor | None = None  # in the seeds that have an archive
        self.is_calm = False
        world.on_damage = self._repair

    def add(self, letter: str) -> Computer:
        """A computer that is not started yet. `b2` is the second that the person `b` has."""
        number = 1 + sum(computer.name[0] == letter for computer in self.computers)
        self.computers.append(Computer(f"{letter}{number}", self.world, self.network))
        return self.computers[-1]

    @property
    def running(self) -> list[Computer]:
        return [computer for computer in self.computers if computer.is_up]

    def soon(self, action: Action, computer: Computer, seconds: float) -> None:
        """Unless the computer is down by then, or the faults have stopped."""

        def event() -> None:
            if computer.is_up and not self.is_calm:
                action(self, computer)

        self.world.at(self.world.now + seconds, event)

    def is_outcast(self, computer: Computer) -> bool:
        """Whether another computer knows it to be removed, or its admission to be void."""
        views = (other.swarm.holdings.access.roster for other in self.running)
        device = computer.swarm.holdings.access.identity.device
        return any(device in view.devices and not view.is_active(device) for view in views)

    def knows_its_removal(self, computer: Computer) -> bool:
        return self.history.may_be_out(computer.device) and computer.memory.network.is_removed()

    def archives_as_member(self, computer: Computer) -> bool:
        is_in_team = computer.access.identity.network == self.history.network
        return bool(computer.archive) and is_in_team and not self.is_outcast(computer)

    @contextmanager
    def acting(self, computer: Computer, what: str, detail: str = "") -> Iterator[None]:
        """A person's command. It is counted once it has returned, and the service hears of it."""
        is_outcast = self.is_outcast(computer)
        try:
            yield
        except NotAllowedError as refusal:
            self.world.happened("refused command", f"{computer} {what} {detail}: {refusal}")
        else:
            self.world.happened(what, f"{computer} {detail}")
            if is_outcast:
                self.world.tally[f"by a removed device: {what.split()[0]}"] += 1
        computer.wake()

    def _repair(self, error: DamagedError) -> bool:
        """Do as the message says. No computer may report damage that it never had."""
        damaged = [computer for computer in self.computers if computer.has_met_damage]
        for computer in damaged:
            self.world.happened("damage reported", computer.name)
            self.world.tell(error.problem.replace(str(self.world.folder), ""))
            computer.stop()
            computer.mend()
            computer.start()
        return bool(damaged)


Action = Callable[[Team, Computer], None]
