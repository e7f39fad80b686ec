"""The faults, in order, and what must be seen after each. No step calls `lorelog sync`."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from random import Random

from bench.faults.audit import Promises, broken_promises, crashes, digests_agree
from bench.faults.hosts import FailedError, Host
from bench.faults.lan import Lan

_PATIENCE_SECONDS = 120
_LOSS_PERCENT = 10


@dataclass(frozen=True)
class Plan:
    hosts: tuple[str, ...]
    partition_seconds: float
    kills: int
    search_seconds: float  # the least that hosts without mDNS get to find each other
    blackout_seconds: float  # after a move, in which announcements are lost; 0 leaves that out


# Its partition outlasts a connection, and its search the longest back-off.
FULL = Plan(("a1", "b1", "c1", "d1", "a2"), 50, 100, 40, 25)
SHORT = Plan(("a1", "b1", "a2"), 1, 6, 4, 0)


def run(plan: Plan, folder: Path, seed: int, say: Callable[[str], None]) -> None:
    """Raises `FailedError`. Either way, no process or namespace is left."""
    with ExitStack() as stack:
        lan = stack.enter_context(Lan(plan.hosts))
        hosts = [Host(name, folder, lan.inside(name)) for name in plan.hosts]
        for host in hosts:
            stack.callback(host.stop)
        trial = _Trial(plan, lan, hosts, Random(seed), say)
        trial.found_team()
        trial.partition()
        trial.lose_packets_and_kill()
        trial.converge()
        trial.move()
        if crashed := crashes(hosts):
            raise FailedError(f"there is a traceback in the log of {', '.join(crashed)}")


@dataclass(frozen=True)
class _Trial:
    plan: Plan
    lan: Lan
    hosts: Sequence[Host]
    rng: Random
    say: Callable[[str], None]

    def found_team(self) -> None:
        founder = self.hosts[0]
        self._serve([founder])
        for host in self.hosts[1:]:
            kind = "--device" if host.person == founder.person else "--teammate"
            host.run("join", founder.run("invite", kind)["code"], "--yes")
            host.serve()
        for host in self.hosts:
            host.write(self.rng.getrandbits(64))
        self._wait("all to start", lambda: all(h.writer.is_up() for h in self.hosts))
        self._deliver(self.hosts, self._notes(self.hosts))
        self.say(f"{len(self.hosts)} services are in step, each with a process writing beside it")

    def partition(self) -> None:
        half = len(self.hosts) // 2
        sides = self.hosts[:half], self.hosts[half:]
        self.lan.partition([host.name for host in sides[0]])
        notes = [self._notes(side) for side in sides]
        time.sleep(self.plan.partition_seconds)
        for side, own, others in zip(sides, notes, reversed(notes), strict=True):
            self._deliver(side, own)
            if any(_held(host, others) for host in side):
                raise FailedError("a write crossed the partition")
        self.lan.partition([])
        took = self._deliver(self.hosts, notes[0] | notes[1])
        self.say(
            f"partition of {self.plan.partition_seconds} s: each side synced within itself only; "
            f"writes had crossed {took:.1f} s after it healed"
        )

    def lose_packets_and_kill(self) -> None:
        self.lan.lose(_LOSS_PERCENT)
        rng, started, kills = self.rng, time.monotonic(), Counter[str]()
        for number in range(self.plan.kills):
            if number % 20 == 10:
                self.lan.partition([host.name for host in rng.sample(self.hosts, 2)])
            elif number % 20 == 15:
                self.lan.partition([])
            host, of_service = rng.choice(self.hosts), number % 3 != 2
            program = host.service if of_service else host.writer
            if rng.random() < 0.9:  # The rest may come while it starts.
                self._wait(f"{program.name} to start", program.is_up)
            time.sleep(rng.uniform(0, 1.5))
            kills[("services" if of_service else "writers") if program.is_up() else "starting"] += 1
            if of_service:
                host.serve()
            else:
                host.write(rng.getrandbits(64))
        self.lan.partition([])
        self.lan.lose(0)
        arrived, lost = self.lan.packets("arrived"), self.lan.packets("lost")
        if not lost:
            raise FailedError("no packet was lost")
        self.say(
            f"{kills.total()} SIGKILLs in {time.monotonic() - started:.0f} s "
            f"({kills['services']} of services, {kills['writers']} of writers, "
            f"{kills['starting']} of either as it started), "
            f"with {lost:,} of {arrived:,} packets lost ({lost / arrived:.1%})"
        )

    def converge(self) -> None:
        for host in self.hosts:
            host.writer.kill()
        self._wait("all to start", lambda: all(host.service.is_up() for host in self.hosts))
        took = self._wait("equal digests", lambda: digests_agree(self.hosts))
        promises = Promises.read(self.hosts)
        if not (promises.written and promises.forgotten):
            raise FailedError("the writers did too little to show anything")
        if faults := broken_promises(self.hosts, promises):
            raise FailedError("; ".join(faults))
        self.say(
            f"digests equal {took:.1f} s later; "
            f"of {len(promises.written):,} acknowledged writes none is lost; "
            f"of {len(promises.forgotten):,} acknowledged forgets none is back or on disk; "
            "personal entries stayed with their people; verify passes everywhere"
        )

    def move(self) -> None:
        pair = self.hosts[:2]
        for host in self.hosts[2:]:
            host.stop()
        found_in = self._deliver(pair, self._moved(pair))
        self.say(f"two hosts, alone, changed address: with mDNS they synced in {found_in:.1f} s")
        if seconds := self.plan.blackout_seconds:
            self.lan.lose(100)
            notes = self._moved(pair)
            time.sleep(seconds)
            self.lan.lose(0)
            took = self._deliver(pair, notes)
            self.say(f"the same with all packets lost for {seconds} s: synced {took:.1f} s after")
        self._serve(pair, mdns=False)
        notes = self._moved(pair)
        time.sleep(seconds := max(self.plan.search_seconds, 1.5 * found_in))
        if not all(h.service.is_up() and len(_held(h, notes)) == 1 for h in pair):
            raise FailedError("they found each other without mDNS, so the move shows nothing")
        self.say(f"the same with mDNS off: no sync in {seconds:.0f} s")

    def _moved(self, pair: Sequence[Host]) -> set[str]:
        """Move two hosts that are in touch. Returns a note that each wrote afterwards."""
        self.lan.readdress([host.name for host in pair])
        return self._notes(pair)

    def _serve(self, hosts: Sequence[Host], *, mdns: bool = True) -> None:
        for host in hosts:
            host.serve(mdns=mdns)
        self._wait("services to start", lambda: all(host.service.is_up() for host in hosts))
        self._deliver(hosts, self._notes(hosts))

    def _notes(self, hosts: Sequence[Host]) -> set[str]:
        """Have each host write a team entry that no writer will forget. Returns their ids."""
        ids = set()
        for host in hosts:
            with host.open() as memory:
                text = f"Note {self.rng.randrange(10**9)} from {host.name}"
                ids.add(memory.remember(text, scope="team", tags=["note"]).id)
        return ids

    def _deliver(self, hosts: Sequence[Host], notes: set[str]) -> float:
        return self._wait("notes to arrive", lambda: all(_held(h, notes) == notes for h in hosts))

    def _wait(self, what: str, condition: Callable[[], bool]) -> float:
        started = time.monotonic()
        while not condition():
            for host in self.hosts:  # One that has ended is the better explanation.
                host.service.is_up()
                host.writer.is_up()
            if time.monotonic() - started > _PATIENCE_SECONDS:
                raise FailedError(f"waited {_PATIENCE_SECONDS} s for {what}")
            time.sleep(0.1)
        return time.monotonic() - started


def _held(host: Host, notes: set[str]) -> set[str]:
    with host.open() as memory:
        return notes & {entry.id for entry in memory.list(tags="note")}
