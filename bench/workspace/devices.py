"""The members' computers. Each has its own home, keys and TLS connection; they share processes."""

import math
import multiprocessing
import resource
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from multiprocessing.queues import Queue
from multiprocessing.synchronize import Barrier
from pathlib import Path

import trio

from lorelog import Memory
from lorelog.base.times import now_us
from lorelog.memory.internals import replica_of, store_of
from lorelog.workspace.host import WorkspaceHost
from lorelog.workspace.membership import WorkspaceMembership
from lorelog_replication import BackgroundNode, Node

# With more, their threads' contest for the interpreter is much of what is measured.
_DEVICES_PER_PROCESS = 10
PUSHED = "beacon"  # in the text of each fact whose arrival is timed


def admit(workspace: Path, homes: Sequence[Path]) -> str:
    """Make each home a person in one network, and a member of its workspace. Returns a token."""
    with ExitStack() as stack:
        founder = stack.enter_context(_opened(homes[0]))
        inviter = stack.enter_context(
            BackgroundNode.open(founder, listen="127.0.0.1:0", gossip=False)
        )
        people = []
        for home in (*homes[1:], workspace):
            with _opened(home) as memory, _dialling(memory) as node:
                node.join(inviter.invite(workspace=home == workspace))
                people.append(replica_of(memory).read_access().identity.person)
    with _opened(workspace) as memory, WorkspaceHost(memory) as workspace_host:
        with store_of(memory).writing():
            for person in people[:-1]:
                workspace_host.set_role(person, "member")
        own = replica_of(memory).read_access().identity
        return workspace_host.tokens.issue("bench", own.person, own.device, False, now_us())[1]


def sign_in(home: Path, address: str) -> None:
    with _opened(home) as memory, _dialling(memory) as node:
        node.sync(address)
        WorkspaceMembership(memory).sign_in()
        node.sync(address)


def sync(home: Path, address: str) -> int:
    """Returns how many operations moved."""
    with _opened(home) as memory, _dialling(memory) as node:
        report = node.sync(address)
    return report.received + report.sent


@contextmanager
def connected(homes: Sequence[Path]) -> Iterator[Queue[float]]:
    """Yields, as all start to open their homes, a queue of the times at which a push showed."""
    context = multiprocessing.get_context("spawn")
    arrivals: Queue[float] = context.Queue()
    count = math.ceil(len(homes) / _DEVICES_PER_PROCESS)
    ready = context.Barrier(count + 1, timeout=600)
    processes = [
        context.Process(target=_hold, args=(homes[first::count], arrivals, ready))
        for first in range(count)
    ]
    with ExitStack() as stack:
        for process in processes:
            process.start()
            stack.callback(process.join)
            stack.callback(process.kill)
        ready.wait()
        yield arrivals


def _hold(homes: Sequence[Path], arrivals: Queue[float], ready: Barrier) -> None:
    async def stay(home: Path) -> None:
        with _opened(home) as memory:
            async with Node.open(memory, listen=False) as node, node.changes() as changes:
                async for change in changes:
                    if change.entry and PUSHED in change.entry.text:
                        arrivals.put(time.time())

    async def stay_all() -> None:
        async with trio.open_nursery() as nursery:
            for home in homes:
                nursery.start_soon(stay, home)

    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8_192), most))
    ready.wait()
    trio.run(stay_all)


def _opened(home: Path) -> Memory:
    return Memory.open(home, embedder="keyword", name=home.name, device_name=f"{home.name}-pc")


def _dialling(memory: Memory) -> BackgroundNode:
    return BackgroundNode.open(memory, listen=False, gossip=False)
