"""python -m bench.workspace [--devices N] [--facts N] [--embedder local|keyword]"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bench.results import WrongResultError, hardware
from bench.workspace import devices
from bench.workspace.server import Server, seconds_until, serving

_RECALLS = 200
_PUSHES = 5
_IDLE_SECONDS = 20  # longer than between two reconciliations
_CONNECTED, _CPU = "lorelog_connected_devices", "process_cpu_seconds_total"


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--devices", type=int, default=200)
    parser.add_argument("--facts", type=int, default=5_000)
    parser.add_argument("--embedder", default="local")
    given = parser.parse_args()
    os.environ["LORELOG_MDNS"] = "off"
    print(hardware())
    with tempfile.TemporaryDirectory() as folder:
        workspace, *homes = (Path(folder, f"p{number}") for number in range(given.devices + 2))
        started = time.monotonic()
        token, members = devices.admit(workspace, homes), homes[1:]
        _show("admitting", f"{time.monotonic() - started:.0f} s")
        with serving(workspace, token, given.embedder) as server:
            with _timed(server, "signing in, one after another"):
                for home in members:
                    devices.sign_in(home, server.address)
            _extract(server, given.facts, members[-1])
            _show("recall, with no device", _recalls(server, given.facts))
            _hold(server, given.facts, members)
    _show("load averages", " ".join(f"{load:.1f}" for load in os.getloadavg()))


def _extract(server: Server, facts: int, home: Path) -> None:
    with _timed(server, f"posting and extracting {facts:,} facts"):
        server.say([f"The svc{n} service runs on port {10_000 + n}." for n in range(facts)])
        seconds_until(lambda: server.metric("lorelog_entries") == facts)
    with _timed(server, "a member's first sync of them"):
        moved = devices.sync(home, server.address)
    if moved < facts or devices.sync(home, server.address):
        raise WrongResultError("the first sync must bring every fact, and the second nothing")
    with _timed(server, "embedding the rest"):
        seconds_until(lambda: "not embedded yet" not in server.recall("port"))


def _hold(server: Server, facts: int, members: Sequence[Path]) -> None:
    with devices.connected(members) as arrivals:

        def push(number: int) -> float:
            started = time.time()
            server.say([f"The {devices.PUSHED} service runs on port {number + 1_000}."])
            return max(arrivals.get(timeout=900) for _ in members) - started

        with _timed(server, f"{len(members)} devices connecting at once, and catching up"):
            seconds_until(lambda: server.metric(_CONNECTED) == len(members))
            push(0)
        with _timed(server, "idling"):
            time.sleep(_IDLE_SECONDS)
        _show(f"recall, with {len(members)} devices", _recalls(server, facts))
        with _timed(server, f"{_PUSHES} pushes"):
            seconds = [push(number + 1) for number in range(_PUSHES)]
        _show("from a post to the last device", f"median {statistics.median(seconds):.2f} s")
        _show("still connected", f"{server.metric(_CONNECTED):.0f}")
        _show("memory", f"{server.metric('process_resident_memory_bytes') / 2**20:.0f} MiB")


def _recalls(server: Server, facts: int) -> str:
    times_ms = []
    for number in (turn * facts // _RECALLS for turn in range(_RECALLS)):
        started = time.monotonic()
        reply = server.recall(f"which port does svc{number} use?")
        times_ms.append(1_000 * (time.monotonic() - started))
        if f"port {10_000 + number}" not in reply:
            raise WrongResultError(f"recall missed svc{number}")
    cuts = statistics.quantiles(times_ms, n=100)
    return f"median {cuts[49]:.0f} ms, 99th percentile {cuts[98]:.0f} ms"


@contextmanager
def _timed(server: Server, what: str) -> Iterator[None]:
    started, cpu = time.monotonic(), server.metric(_CPU)
    yield
    seconds, cpu = time.monotonic() - started, server.metric(_CPU) - cpu
    _show(what, f"{seconds:.1f} s, with {cpu:.1f} s of the workspace's CPU")


def _show(what: str, figure: str) -> None:
    print(f"{what}: {figure}", flush=True)


if __name__ == "__main__":
    main()
