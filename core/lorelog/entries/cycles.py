"""Finding the entries whose replacements lead back to them.

A fact may have been replaced thousands of times, and each of those entries asks whether it is on a
cycle. So what one search learns is kept for the next. One `Cycles` is therefore good only for as
long as the log stays as it is.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from graphlib import CycleError, TopologicalSorter

from lorelog.engine.log.operation import Header, Ref
from lorelog.entries.lifecycle import Retire

Place = tuple[bytes, bytes]  # a scope and an entry's id; no cycle leaves its scope


class Cycles:
    def __init__(self, open_retirements: Callable[[Place], list[tuple[Header, Retire]]]) -> None:
        self._retirements = cache(open_retirements)
        self._clear: set[Place] = set()  # those from which no cycle can be reached

    def leads_back(self, scope: bytes, successor: bytes, entry: bytes) -> bool:
        start = scope, successor
        return bool(self._before_cycles([start])) and (scope, entry) in self._reached([start])

    def near(self, starts: Iterable[Place]) -> list[Ref]:
        """Of these entries and all that replace them, those on a cycle or on the way to one."""
        places = sorted(self._before_cycles(starts))
        return [h.target for one in places for h, _ in self._retirements(one) if h.target]

    def _before_cycles(self, starts: Iterable[Place]) -> set[Place]:
        """Sorting takes away the entries that lead to an end, and leaves the others."""
        reached = self._reached(starts)
        sorter = TopologicalSorter({place: self._successors(place) for place in reached})
        with suppress(CycleError):
            sorter.prepare()
        while ready := sorter.get_ready():
            self._clear.update(ready)
            sorter.done(*ready)
        return reached - self._clear

    def _reached(self, starts: Iterable[Place]) -> set[Place]:
        found, waiting = set[Place](), list(starts)
        while waiting:
            if (place := waiting.pop()) not in found and place not in self._clear:
                found.add(place)
                waiting += self._successors(place)
        return found

    def _successors(self, place: Place) -> list[Place]:
        return [
            (place[0], body.successor) for _, body in self._retirements(place) if body.successor
        ]
