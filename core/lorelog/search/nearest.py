"""Finds the entries nearest in meaning to a query.

A point is the vector of one passage. There are three ways to search them:

- The exact scan (`vectors.py`) serves for few points, and scores what the other two propose. Over
  100,000 points it takes about ten times as long as the quantized scan.
- The quantized scan (`quantized_scan.py`) comes first among many points. It looks at every point,
  so it finds the one entry on its subject among thousands on another, and it works under a filter.
  But it is too coarse to rank entries that are much alike.
- The HNSW graph (`graph.py`) proposes more points when the quantized scan proves too coarse. It
  cannot serve alone, since a search follows links between similar points and often misses an entry
  that is like no other. While it is missing or behind, the quantized scan proposes more instead.
  So it does for a part of a home, such as a namespace, which has no graph.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lorelog.search.arrays import NONE, Floats, Ints, Mask, distinct, largest, locate
from lorelog.search.graph import Graph, GraphFile
from lorelog.search.quantized_scan import QuantizedScan
from lorelog.search.vectors import Vectors

MIN_GRAPH_POINTS = 2_000
_QUICK_POINTS = 4_000  # the most that a recall links into the graph by itself
_POINTS_PER_STEP = 500
_MAX_UNLINKED_POINTS = 31  # These are scored exactly, so that few writes wait for the graph.
_PROPOSED_PER_ENTRY = 8  # points proposed for each entry wanted
# If more than this share of the nearest were in the scan's worse half, it has likely missed others.
_MAX_LATE_SHARE = 1 / 8
_SAVE_SHARE = 1 / 16  # of the graph unsaved, so that saving costs a constant per point
_MAX_DEAD_SHARE = 1 / 4
_MAX_KEPT_ANSWERS = 32


class Nearest:
    def __init__(self, vectors: Vectors, file: GraphFile | None) -> None:
        """Without a file there is no graph."""
        self._vectors = vectors
        self._file = file
        self._quantized = QuantizedScan(vectors)
        self._graph: Graph | None = None
        self._is_reused = False  # whether it has searched, or been kept up, before
        self._answers = dict[tuple[bytes, int, int], tuple[Mask, Ints]]()  # the oldest first

    def slots(self, query: Floats, eligible: Mask, count: int) -> Ints:
        """The eligible entries that own the nearest points: `count` or more, if there are.

        The ways to search differ a little in what they find. So a recent query gets the answer that
        it got before, while nothing has changed, and its next page follows on from the last.
        """
        key = query.tobytes(), count, len(self._vectors)
        if (known := self._answers.get(key)) and known[0] is eligible:
            return known[1]
        found = self._search(query, eligible, count)
        if len(self._vectors) >= MIN_GRAPH_POINTS:
            self._answers[key] = eligible, found
            if len(self._answers) > _MAX_KEPT_ANSWERS:
                del self._answers[next(iter(self._answers))]
        return found

    def _search(self, query: Floats, eligible: Mask, count: int) -> Ints:
        vectors, owners = self._vectors, self._vectors.slots.values
        # Quantizing costs many exact scans, so a process that searches once does without.
        may_quantize = len(vectors) >= MIN_GRAPH_POINTS and self._is_reused
        self._is_reused = True
        is_broad = may_quantize and 2 * np.count_nonzero(eligible) > len(eligible)
        among = None if is_broad else np.flatnonzero(eligible.take(owners))

        def nearest_of(points: Ints) -> Ints:
            return self._best(points, vectors.cosines(points, query), eligible, count, count)

        if among is not None and (len(among) < MIN_GRAPH_POINTS or not may_quantize):
            return distinct(owners[nearest_of(among)])
        scores, least = self._quantized.closeness(query, among), count * _PROPOSED_PER_ENTRY
        proposed = self._best(among, scores, eligible, count, least)
        found = nearest_of(proposed)
        late = locate(np.sort(proposed[: len(proposed) // 2]), found) != NONE
        if np.count_nonzero(late) > _MAX_LATE_SHARE * count:
            more = self._walked(query, count) if is_broad else owners[:0]
            more = more if len(more) else self._best(among, scores, eligible, count, 3 * least)
            found = nearest_of(distinct(np.append(found, more)))
        return distinct(owners[found])

    def is_unprepared(self) -> bool:
        """Whether `prepare` has work to do before the next search."""
        if self._file is None:
            return False
        if self._graph is not None:
            waiting = len(self._graph.waiting())
            is_due = waiting > _MAX_UNLINKED_POINTS or self._file.was_touched()
            return is_due and waiting <= _QUICK_POINTS
        # Loading costs many searches, so a process that searches once only mends a small graph.
        size = len(self._vectors)
        return size >= MIN_GRAPH_POINTS and (self._is_reused or size <= _QUICK_POINTS)

    def prepare(self, alive: Mask) -> None:
        """Load the graph, and link in what it lacks if that is quick. Not inside a transaction."""
        if not (file := self._file) or (
            self._graph is None and not self._is_reused and file.read()
        ):
            return
        graph = self._opened(file)
        if len(graph.waiting()) <= _QUICK_POINTS:
            self._link(graph, file, _QUICK_POINTS, alive)

    def step(self, alive: Mask) -> bool:
        """Do a slice of the work of bringing the graph and its file up to date. True if more."""
        if not (file := self._file) or len(self._vectors) < MIN_GRAPH_POINTS:
            return False
        self._is_reused = True
        self._quantized.catch_up()
        graph = self._opened(file)
        # A graph with many removed points is built again. Entries are quicker to count than
        # points, and each has at least one, so they are counted first.
        least_living = (1 - _MAX_DEAD_SHARE) * len(graph)
        if (
            np.count_nonzero(alive) < least_living
            and self._vectors.counts.values.sum(where=alive) < least_living
        ):
            graph = self._graph = Graph(self._vectors)
        return self._link(graph, file, _POINTS_PER_STEP, alive)

    def _walked(self, query: Floats, count: int) -> Ints:
        """The points that the graph proposes, or none if it cannot tell."""
        if not self._graph or not len(walked := self._graph.nearest(query, count)):
            return np.empty(0, np.intp)
        return np.append(walked, self._graph.waiting()[-_MAX_UNLINKED_POINTS:])

    def _opened(self, file: GraphFile) -> Graph:
        if self._graph is None:
            self._graph = Graph(self._vectors, file.read())
        return self._graph

    def _link(self, graph: Graph, file: GraphFile, count: int, alive: Mask) -> bool:
        if len(graph.waiting()) > _MAX_UNLINKED_POINTS:
            graph.link(count, alive)
        if len(graph.waiting()) > _MAX_UNLINKED_POINTS:
            return True
        is_lost = file.was_touched() and file.read() is None
        if is_lost or graph.unsaved > _SAVE_SHARE * len(graph):
            file.write(graph)
        return False

    def _best(
        self, points: Ints | None, scores: NDArray[Any], eligible: Mask, count: int, least: int
    ) -> Ints:
        """The best of these points, or of all: `least` eligible ones or so, of `count` entries.

        The very best comes last.
        """
        wanted = least
        while True:  # Neither ineligible points nor one long entry's may crowd out the others.
            best = largest(scores, wanted)
            best = best if points is None else points[best]
            owners = self._vectors.slots.values[best]
            kept = eligible[owners]
            is_enough = 2 * kept.sum() >= least and len(set(owners[kept].tolist())) >= count
            if is_enough or wanted >= len(scores):
                return np.compress(kept, best)
            wanted += wanted // 2 + 1
