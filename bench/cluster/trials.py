"""What is timed on a team. Writes and reads go through `Memory`, beside the services.

An entry is readable on a node when that home's change feed has handed it over.
"""

import multiprocessing
import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from threading import Barrier
from time import perf_counter
from typing import Any

from bench.cluster.figures import Visibility
from bench.cluster.members import Member
from bench.cluster.team import PATIENCE_SECONDS, Team
from bench.results import WrongResultError
from lorelog import Memory
from lorelog.entries.changes import ChangeFeed
from lorelog.memory.internals import replica_of

_MAX_PAUSE_SECONDS = 0.06  # before each timed call, so that it meets the services' timers anywhere


def catch_up(team: Team, entries: int) -> float:
    """The last member joins the others, who hold the entries. Until it has read one."""
    *others, joiner = team.members
    team.found(others, entries)
    code = team.invite()
    with joiner.node() as node:
        start = perf_counter()
        node.join(code)
        joiner.memory.list(limit=1)
        seconds = perf_counter() - start
    if (held := joiner.memory.status().entries) != entries:
        raise WrongResultError(f"the joiner has {held:,} of {entries:,} entries")
    team.serve([joiner])
    team.settle(team.members)
    return seconds


def write_to_visible(
    team: Team, writes: int, baseline: Callable[[str], float] | None
) -> Visibility:
    """The members write in turn. Each one's first write, which opens its way, is not counted."""
    members, on_one, on_all, bare = team.members, [], [], []
    with team.watching() as feeds:
        for number, entry in enumerate(team.entries(len(members) + writes)):
            writer = members[number % len(members)]
            readers = [member for member in members if member is not writer]
            team.rng.shuffle(readers)
            _pause(team)
            start = perf_counter()
            writer.memory.remember(**entry)
            _read(feeds, readers[:1], [entry["text"]])
            on_one.append(perf_counter() - start)
            _read(feeds, readers[1:], [entry["text"]])
            on_all.append(perf_counter() - start)
            _read(feeds, [writer], [entry["text"]])
            if baseline:
                _pause(team)
                bare.append(baseline(entry["text"]))
    return Visibility(*(tuple(seconds[len(members) :]) for seconds in (on_one, on_all, bare)))


def forget(team: Team) -> float:
    """Any member forgets a recent entry. Until every home has erased it, as a search then shows."""
    forgetter = team.rng.choice(team.members)
    entry = team.rng.choice(forgetter.memory.list(limit=100))
    word = entry.text.split()[-1]
    if not all(member.has_on_disk(word) for member in team.members):
        raise WrongResultError("the search of the disks misses an entry that is there")
    with team.watching() as feeds:
        start = perf_counter()
        forgetter.memory.forget(entry.id)
        for member, feed in feeds.items():
            if not (change := feed.get(PATIENCE_SECONDS)) or change.id != entry.id:
                raise WrongResultError(f"a forget did not reach {member.name}")
        replicas = [replica_of(member.memory) for member in team.members]
        team.wait("the erasure", lambda: not any(r.db.erasure_pending for r in replicas), 0.001)
        seconds = perf_counter() - start
    team.forgotten.add(word)
    if holders := [member.name for member in team.members if member.has_on_disk(word)]:
        raise WrongResultError(f"forgotten text is on the disk of {', '.join(holders)}")
    return seconds


def heal(team: Team, each: int) -> float:
    """Half of the services are frozen while every home is written to. From the thaw to the end."""
    frozen, written = team.members[len(team.members) // 2 :], []
    with team.watching() as feeds:
        for member in frozen:
            member.freeze()
        due = {member: member.memory.status().entries + each for member in frozen}
        for member in team.members:
            written += [member.memory.remember(**entry).text for entry in team.entries(each)]
        if any(member.memory.status().entries != count for member, count in due.items()):
            raise WrongResultError("a write crossed the partition")
        start = perf_counter()
        for member in frozen:
            member.thaw()
        _read(feeds, team.members, written)
        return perf_counter() - start


def burst(team: Team, each: int) -> float:
    """A process on each home writes as fast as it can. Until all can read all."""
    context, size = multiprocessing.get_context("spawn"), len(team.members)
    shares = {member: team.entries(each) for member in team.members}
    with (
        context.Manager() as shared,
        ProcessPoolExecutor(size, context) as pool,
        team.watching() as feeds,
    ):
        ready = shared.Barrier(size + 1, timeout=PATIENCE_SECONDS)
        writers = [pool.submit(_write, m.home, share, ready) for m, share in shares.items()]
        ready.wait()
        start = perf_counter()
        for writer in writers:
            writer.result()
        _read(feeds, team.members, [entry["text"] for share in shares.values() for entry in share])
        return perf_counter() - start


def _write(home: Path, entries: list[dict[str, Any]], ready: Barrier) -> None:
    with Memory.open(home, embedder="keyword") as memory:
        ready.wait()
        for entry in entries:
            memory.remember(**entry)


def _read(
    feeds: Mapping[Member, ChangeFeed], readers: Collection[Member], texts: Collection[str]
) -> None:
    for reader in readers:
        awaited = set(texts)
        while awaited:
            if not (change := feeds[reader].get(PATIENCE_SECONDS)):
                reader.service.is_up()
                raise WrongResultError(f"{len(awaited):,} entries did not reach {reader.name}")
            if change.entry:
                awaited.discard(change.entry.text)


def _pause(team: Team) -> None:
    time.sleep(team.rng.uniform(0, _MAX_PAUSE_SECONDS))
