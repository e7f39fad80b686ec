"""The members of one run, all that they were promised, and the check that it was kept."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, count
from pathlib import Path
from random import Random
from string import ascii_lowercase
from typing import Any

from bench.cluster.members import Member
from bench.facts import facts
from bench.faults.audit import Promises, broken_promises, digests_agree
from bench.faults.hosts import FailedError
from bench.results import WrongResultError
from lorelog.entries.changes import ChangeFeed

PATIENCE_SECONDS = 120

_DIGITS_TO_LETTERS = str.maketrans("0123456789", "bcdfghjkmn")


class Team:
    def __init__(self, size: int, folder: Path, embedder: str, stack: ExitStack) -> None:
        self.members: list[Member] = []
        for number in range(size):
            self.members.append(Member(f"{ascii_lowercase[number % 26]}{number}", folder, embedder))
            stack.callback(self.members[-1].close)
        self.rng = Random(size)
        self.written: set[str] = set()  # each entry's own word
        self.forgotten: set[str] = set()
        self._facts = chain.from_iterable(facts(1_000, seed) for seed in count())

    def entries(self, how_many: int) -> list[dict[str, Any]]:
        """New ones, which must then be written. Each ends in a word to look for on disk."""
        entries = []
        for _, fact in zip(range(how_many), self._facts, strict=False):
            word = f"zq{len(self.written):014}x".translate(_DIGITS_TO_LETTERS)
            self.written.add(word)
            entries.append(fact.for_lorelog() | {"text": f"{fact.text} {word}"})
        return entries

    def found(self, members: list[Member], entries: int) -> None:
        """These join the first of them and start their services. Each writes a share."""
        self.serve(members[:1])
        for member in members[1:]:
            with member.node() as node:
                node.join(self.invite())
        self.serve(members[1:])
        for number, member in enumerate(members):
            member.memory.remember_many(self.entries(len(range(number, entries, len(members)))))
        self.settle(members)

    def invite(self) -> str:
        with self.members[0].node() as node:
            return node.invite()

    def serve(self, members: Collection[Member]) -> None:
        for member in members:
            member.serve(mdns=False)
        self.wait("the services to start", lambda: all(m.service.is_up() for m in members))

    def settle(self, members: Collection[Member]) -> None:
        """Return once they are connected and in step, with no work left on their views."""

        def in_step() -> bool:
            statuses = [member.memory.status() for member in members]
            connected = all(any(peer.connected for peer in s.peers) for s in statuses)
            agreed = len({status.digests["team"] for status in statuses}) == 1
            return len(members) == 1 or (connected and agreed)

        self.wait("equal digests", in_step)
        for member in members:
            member.memory.update_views()

    @contextmanager
    def watching(self) -> Iterator[dict[Member, ChangeFeed]]:
        with ExitStack() as stack:
            yield {member: stack.enter_context(member.memory.changes()) for member in self.members}

    def wait(self, what: str, condition: Callable[[], bool], pause_seconds: float = 0.1) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            for member in self.members:  # One that has ended is the better explanation.
                member.service.is_up()
            if time.monotonic() > deadline:
                raise WrongResultError(f"waited {PATIENCE_SECONDS} s for {what}")
            time.sleep(pause_seconds)

    def check(self) -> None:
        """Ends the team, since it reads the homes' files."""
        for member in self.members:
            if not member.service.is_up() or "Traceback" in member.service.errors.read_text():
                raise WrongResultError(f"{member.name}: {member.service.errors.read_text()}")
            member.close()
        personal = {member.person: set[str]() for member in self.members}
        promises = Promises(self.written, personal, self.forgotten, in_doubt=set())
        if faults := broken_promises(self.members, promises):
            raise WrongResultError("; ".join(faults))
        if not digests_agree(self.members):
            raise WrongResultError("the digests differ")


@contextmanager
def new_team(size: int, folder: Path, embedder: str = "keyword") -> Iterator[Team]:
    """Homes that have not met yet. No service outlives the block."""
    folder.mkdir(parents=True)
    try:
        with ExitStack() as stack:
            yield Team(size, folder, embedder, stack)
    except FailedError as error:
        raise WrongResultError(str(error)) from error
