"""Finds the entries nearest in meaning: by exact scan, or through the graph where that pays.

The graph only ever saves time. Whatever it lacks or cannot answer is scanned.
"""

import numpy as np

from lorelog.search.arrays import Floats, Ints, Mask, distinct, largest
from lorelog.search.graph import Graph, GraphFile
from lorelog.search.vectors import Vectors

MIN_GRAPH_POINTS = 2_000
_QUICK_POINTS = 4_000  # as many as a recall links by itself
_POINTS_PER_STEP = 500
_SCANNED_PER_WALKED = 16  # scanning this many points costs as much as one more from the graph
_SAVE_SHARE = 1 / 16  # of the graph unsaved, so that saving costs a constant per point
_MAX_DEAD_SHARE = 1 / 4


class Nearest:
    def __init__(self, vectors: Vectors, file: GraphFile) -> None:
        self._vectors = vectors
        self._file = file
        self._graph: Graph | None = None
        self._searches = 0

    def slots(self, query: Floats, eligible: Mask, count: int) -> Ints:
        """The eligible entries that own the nearest points: `count` of them, if there are."""
        vectors = self._vectors
        points = self._from_graph(query, eligible, count)
        if points is None:
            points = np.flatnonzero(eligible.take(vectors.slots.values))
        cosines, owners = vectors.cosines(points, query), vectors.slots.values[points]
        wanted = count
        while True:  # The passages of one long entry must not crowd out the other entries.
            slots = distinct(owners[largest(cosines, wanted)])
            if len(slots) >= count or wanted >= len(points):
                return slots
            wanted += 2 * (count - len(slots)) + wanted // 4

    def wants_preparing(self) -> bool:
        """Note that a search is coming, and say whether `prepare` has work to do before it."""
        self._searches += 1
        if self._graph is not None:
            waiting = len(self._graph.waiting())
            return 0 < waiting <= _QUICK_POINTS or (not waiting and self._file.was_touched())
        # Loading costs many scans, so a process that searches once only mends a small graph.
        size = len(self._vectors)
        is_worth_it = self._searches > 1 or size <= _QUICK_POINTS
        return size >= MIN_GRAPH_POINTS and is_worth_it

    def prepare(self, alive: Mask) -> None:
        """Load the graph, and link in what it lacks if that is quick. Not inside a transaction."""
        if self._graph is None and self._searches == 1 and self._file.read():
            return
        graph = self._opened()
        if len(graph.waiting()) <= _QUICK_POINTS:
            self._link(graph, _QUICK_POINTS, alive)

    def step(self, alive: Mask) -> bool:
        """Do a slice of the work of bringing the graph and its file up to date. True if more."""
        if len(self._vectors) < MIN_GRAPH_POINTS:
            return False
        graph = self._opened()
        # Counting entries is quick, and usually settles it.
        least_living = (1 - _MAX_DEAD_SHARE) * len(graph)
        if (
            np.count_nonzero(alive) < least_living
            and self._vectors.counts.values.sum(where=alive) < least_living
        ):
            graph = self._graph = Graph(self._vectors)
        return self._link(graph, _POINTS_PER_STEP, alive)

    def _opened(self) -> Graph:
        if self._graph is None:
            self._graph = Graph(self._vectors, self._file.read())
        return self._graph

    def _link(self, graph: Graph, count: int, alive: Mask) -> bool:
        graph.link(count, alive)
        if len(graph.waiting()):
            return True
        is_lost = self._file.was_touched() and self._file.read() is None
        if is_lost or graph.unsaved > _SAVE_SHARE * len(graph):
            self._file.write(graph)
        return False

    def _from_graph(self, query: Floats, eligible: Mask, count: int) -> Ints | None:
        """Eligible points among which the nearest are, or None if a scan is the better way."""
        graph, owners = self._graph, self._vectors.slots.values
        choices = int(np.count_nonzero(eligible))
        if graph is None or min(choices, len(graph)) < MIN_GRAPH_POINTS:
            return None
        # Walk far enough to expect `count` eligible points on the way.
        reach = count * max(len(graph), len(eligible)) // choices
        if reach * _SCANNED_PER_WALKED > choices:
            return None
        points = graph.nearest(query, reach)
        points = points[eligible[owners[points]]]
        if len(distinct(owners[points])) < count // 2:
            return None
        waiting = graph.waiting()
        return np.concatenate([points, waiting[eligible[owners[waiting]]]])
