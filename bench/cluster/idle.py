"""What a service costs with its peers connected, the model used, and nothing to do."""

import os
import time
from pathlib import Path

from bench.cluster.figures import Idle
from bench.cluster.members import Member
from bench.cluster.team import new_team
from bench.results import WrongResultError
from lorelog import Memory

NODES = 3

_MAX_ENTRIES = 1_000  # Every service embeds them all first.
_PROCESSES = Path("/proc")


def can_measure() -> bool:
    return (_PROCESSES / "self" / "stat").exists()


def idle(seconds: float, entries: int, folder: Path) -> Idle:
    entries = min(entries, _MAX_ENTRIES)
    with new_team(NODES, folder, embedder="local") as team:
        _fetch_model(folder / "fetcher")
        team.found(team.members, entries)
        team.wait("the services to embed", lambda: all(map(_has_embedded, team.members)))
        start, before = time.monotonic(), [_usage(member) for member in team.members]
        time.sleep(seconds)
        took, after = time.monotonic() - start, [_usage(member) for member in team.members]
        for member in team.members:
            if not any(peer.connected for peer in member.memory.status().peers):
                raise WrongResultError(f"{member.name} lost its peers while idle")
        team.check()
    shares = ((end - begin) / took for (begin, _), (end, _) in zip(before, after, strict=True))
    return Idle(took, entries, tuple(shares), tuple(resident for _, resident in after))


def _fetch_model(home: Path) -> None:
    """A service never downloads it."""
    with Memory.open(home, embedder="local", name="a", device_name="a1") as memory:
        memory.remember("The model is at hand")
        if reason := memory.update_views():
            raise WrongResultError(f"{reason}; `--idle-seconds 0` goes without the model")


def _has_embedded(member: Member) -> bool:
    status = member.run("status")
    return bool(status["embedder"] != "keyword" and not status["unembedded"])


def _usage(member: Member) -> tuple[float, int]:
    """The service's seconds of CPU, on all its threads, and its resident bytes."""
    fields = (_PROCESSES / str(member.service.pid) / "stat").read_text().rpartition(")")[2].split()
    user_ticks, system_ticks, resident_pages = (int(fields[index]) for index in (11, 12, 21))
    seconds = (user_ticks + system_ticks) / os.sysconf("SC_CLK_TCK")
    return seconds, resident_pages * os.sysconf("SC_PAGE_SIZE")
