"""What is done to the workspace, in order. A figure's name ends in its unit."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bench.results import WrongResultError, percentile, progress
from bench.workspace import CONNECTING, devices
from bench.workspace.server import Server, seconds_until, serving

_RECALLS = 200
_PUSHES = 5
_IDLE_SECONDS = 20  # longer than between two reconciliations
_CONNECTED, _CPU = "lorelog_connected_devices", "process_cpu_seconds_total"


def scenario(folder: Path, device_count: int, facts: int, embedder: str) -> dict[str, float]:
    workspace, *homes = (folder / f"p{number}" for number in range(device_count + 2))
    folder.mkdir()
    progress(f"Admitting {device_count} devices")
    token, members = devices.admit(workspace, homes), homes[1:]
    with serving(workspace, token, embedder) as server:
        trials = _Trials(server, facts)
        with trials.timed("Signing in, one after another"):
            for home in members:
                devices.sign_in(home, server.address)
        trials.extract(members[-1])
        trials.recall("Recall with no device")
        trials.hold(members)
    return trials.figures


class _Trials:
    def __init__(self, server: Server, facts: int) -> None:
        self._server, self._facts = server, facts
        self.figures: dict[str, float] = {}

    def extract(self, home: Path) -> None:
        server, facts = self._server, self._facts
        with self.timed("Posting and extracting"):
            server.say([f"The svc{n} service runs on port {10_000 + n}." for n in range(facts)])
            seconds_until(lambda: server.metric("lorelog_entries") == facts)
        with self.timed("A member's first sync"):
            moved = devices.sync(home, server.address)
        if moved < facts or devices.sync(home, server.address):
            raise WrongResultError("the first sync must bring every fact, and the second nothing")
        with self.timed("Embedding the rest"):
            seconds_until(lambda: "not embedded yet" not in server.recall("port"))

    def hold(self, members: Sequence[Path]) -> None:
        server = self._server
        with devices.connected(members) as arrivals:

            def push(number: int) -> float:
                started = time.time()
                server.say([f"The {devices.PUSHED} service runs on port {number + 1_000}."])
                return max(arrivals.get(timeout=900) for _ in members) - started

            with self.timed(CONNECTING):
                seconds_until(lambda: server.metric(_CONNECTED) == len(members))
                push(0)
            with self.timed("Idling"):
                time.sleep(_IDLE_SECONDS)
            self.recall("Recall with all connected")
            seconds = [push(number + 1) for number in range(_PUSHES)]
            self.figures["From a post to the last device, median s"] = percentile(seconds, 50)
            self.figures["Memory, MiB"] = server.metric("process_resident_memory_bytes") / 2**20
            if server.metric(_CONNECTED) != len(members):
                raise WrongResultError("the workspace did not hold every device")

    def recall(self, what: str) -> None:
        times_ms = []
        for number in (turn * self._facts // _RECALLS for turn in range(_RECALLS)):
            started = time.monotonic()
            reply = self._server.recall(f"which port does svc{number} use?")
            times_ms.append(1_000 * (time.monotonic() - started))
            if f"port {10_000 + number}" not in reply:
                raise WrongResultError(f"recall missed svc{number}")
        self.figures[f"{what}, median ms"] = percentile(times_ms, 50)
        self.figures[f"{what}, 99th percentile ms"] = percentile(times_ms, 99)

    @contextmanager
    def timed(self, what: str) -> Iterator[None]:
        progress(what)
        started, cpu = time.monotonic(), self._server.metric(_CPU)
        yield
        self.figures[f"{what}, s"] = time.monotonic() - started
        self.figures[f"{what}, s of the workspace's CPU"] = self._server.metric(_CPU) - cpu
