"""How soon `lorelog sync` gives up on what has frozen, and that it keeps to a slow link."""

import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bench import results

if TYPE_CHECKING:
    from bench.cluster.members import Member

_HOST = "127.0.0.1"
_MANY_ENTRIES, _FREEZE_AFTER_BYTES = 50_000, 100_000
_FEW_ENTRIES, _SLOW_BYTES_PER_SECOND = 500, 8_000
FROZEN_PEER = "A peer frozen"


@click.command("frozen")
@results.output_option
def command(output: Path) -> None:
    """The time until a whole `lorelog sync` gives up on a frozen peer.

    The peer is a real service on loopback, stopped with SIGSTOP. One that is stopped in the middle
    of a sync is timed from that moment. A relay then limits the link to 8 kB/s, over which an
    upload and a download must both finish. Each case is timed once.
    """
    with results.scratch(output) as folder:
        figures = _measure(folder / "team")
    rows = [[case, results.figure(seconds)] for case, seconds in figures.items()]
    click.echo(f"\n{results.table([['Case', 'Seconds'], *rows])}")
    results.finish(output, "frozen", {"lorelog", "trio"}, figures)


def _measure(folder: Path) -> dict[str, float]:
    from bench.cluster.team import new_team

    figures = {}
    with new_team(2, folder) as team:
        peer, own = team.members
        team.found(team.members, 2)
        (address, *_) = own.memory.status().peers[0].addresses
        with _frozen(peer):
            figures[f"{FROZEN_PEER} before the sync, with a service here"] = _failing(own)
            own.stop()
            figures[f"{FROZEN_PEER} before the sync"] = _failing(own)

        def slowly(count: int) -> None:
            time.sleep(count / _SLOW_BYTES_PER_SECOND)

        for writer, case in ((own, "An upload"), (peer, "A download")):
            writer.memory.remember_many(team.entries(_FEW_ENTRIES))
            with _relay(address, slowly) as slow:
                start = time.monotonic()
                own.run("sync", slow)
                figures[f"{case} on a slow link, which finishes"] = time.monotonic() - start
            if own.memory.status().entries != peer.memory.status().entries:
                raise results.WrongResultError("the sync on a slow link left entries behind")

        passed, frozen_at = 0, 0.0

        def freeze_midway(count: int) -> None:
            nonlocal passed, frozen_at
            passed += count
            if passed > _FREEZE_AFTER_BYTES and not frozen_at:
                os.kill(peer.service.pid, signal.SIGSTOP)
                frozen_at = time.monotonic()

        peer.memory.remember_many(team.entries(_MANY_ENTRIES))
        with _relay(address, freeze_midway) as watched:
            _failing(own, watched)
        figures[f"{FROZEN_PEER} in the middle of the sync"] = time.monotonic() - frozen_at
    return figures


def _failing(member: Member, *address: str) -> float:
    from bench.faults.hosts import FailedError

    start = time.monotonic()
    try:
        said = str(member.run("sync", *address))
    except FailedError as error:
        said = str(error)
    if "stopped answering" not in said:
        raise results.WrongResultError(f"the sync did not say what went wrong: {said}")
    return time.monotonic() - start


@contextmanager
def _frozen(member: Member) -> Iterator[None]:
    member.freeze()
    try:
        yield
    finally:
        member.thaw()


@contextmanager
def _relay(target: str, on_bytes: Callable[[int], None]) -> Iterator[str]:
    """Yields an address that leads to the target once. `on_bytes` comes before each piece."""

    def copy(source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while data := source.recv(1_400):
                on_bytes(len(data))
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def serve() -> None:
        host, _, port = target.rpartition(":")
        with listener.accept()[0] as near, socket.create_connection((host, int(port))) as far:
            threading.Thread(target=copy, args=(near, far), daemon=True).start()
            copy(far, near)

    with socket.create_server((_HOST, 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"{_HOST}:{listener.getsockname()[1]}"
