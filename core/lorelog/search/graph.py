"""The hnswlib graph over one model's vectors, and the file that saves building it again.

The file holds links and no vectors: those are put back from the database on loading, so a forget
never has to touch it. hnswlib trusts what it loads, so the file must first match a checksum that is
kept in the database.
"""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import hnswlib
import msgpack
import numpy as np

from lorelog.base import system
from lorelog.engine.store.database import Database
from lorelog.errors import StoreError
from lorelog.search.arrays import NONE, Floats, Ints, Mask
from lorelog.search.vectors import Vectors

_LINKS_PER_POINT = 16
_BUILD_BREADTH = 100
_SEARCH_BREADTH = 32
_POINTS_PER_COPY = 4_096


class Graph:
    """Finds near points. Those of removed entries stay in it, since their links lead to others."""

    def __init__(self, vectors: Vectors, saved: bytes | None = None) -> None:
        self._vectors = vectors
        self._waiting = np.empty(0, np.intp)
        self._seen = 0
        if saved is None:
            self._index = hnswlib.Index("ip", vectors.width)
            self._index.init_index(len(vectors), _LINKS_PER_POINT, _BUILD_BREADTH)
        else:
            self._restore(saved)
        self._index.set_ef(_SEARCH_BREADTH)
        self.unsaved = 0

    def __len__(self) -> int:
        return int(self._index.element_count)

    def waiting(self) -> Ints:
        """The points that are not linked in yet."""
        if self._seen < len(self._vectors):
            self._waiting = np.append(self._waiting, np.arange(self._seen, len(self._vectors)))
            self._seen = len(self._vectors)
        return self._waiting

    def link(self, count: int, alive: Mask) -> None:
        """Link in up to `count` waiting points, leaving out those of entries that are gone."""
        points, self._waiting = self.waiting()[:count], self.waiting()[count:]
        points = points[alive[self._vectors.slots.values[points]]]
        if not len(points):
            return
        if len(self) + len(points) > self._index.max_elements:
            self._index.resize_index((len(self) + len(points) + len(self._waiting)) * 5 // 4)
        self._index.add_items(self._vectors.unit(points), self._vectors.labels(points))
        self.unsaved += len(points)

    def nearest(self, query: Floats, count: int) -> Ints:
        """About the `count` nearest linked points, nearest first, or none if it cannot tell."""
        try:
            [labels], _ = self._index.knn_query(query, count, num_threads=1)
        except RuntimeError:  # Fewer than that can be reached, as among many equal vectors.
            return np.empty(0, np.intp)
        points = self._vectors.labelled(labels.astype(np.intp))
        held: Ints = points[points != NONE]
        return held

    def without_vectors(self) -> bytes:
        [state] = self._index.__getstate__()
        nodes = state["data_level0"].reshape(len(self), -1)
        state["data_level0"] = np.delete(nodes, _vector_bytes(state), axis=1)
        packed: bytes = msgpack.packb(state, default=_packed_array)
        return packed

    def _restore(self, saved: bytes) -> None:
        state = msgpack.unpackb(saved, object_hook=_unpacked_array)
        span = _vector_bytes(state)
        bare = state["data_level0"].reshape(state["cur_element_count"], -1)
        nodes = np.zeros((len(bare), state["size_data_per_element"]), np.int8)
        nodes[:, : span.start], nodes[:, span.stop :] = np.hsplit(bare, [span.start])
        points = self._vectors.labelled(nodes[:, span.stop :].copy().view(np.intp).ravel())
        held = np.flatnonzero(points != NONE)
        for start in range(0, len(held), _POINTS_PER_COPY):
            some = held[start : start + _POINTS_PER_COPY]
            nodes[some, span] = self._vectors.unit(points[some]).view(np.int8)
        self._index = hnswlib.Index(state | {"data_level0": nodes.ravel()})
        self._seen = len(self._vectors)
        self._waiting = np.setdiff1d(np.arange(self._seen), points[held], assume_unique=True)


class GraphFile:
    """The saved graph of one model, for one generation of the table."""

    def __init__(self, db: Database, folder: Path, model: str, generation: int) -> None:
        self._db = db
        self._path = folder / f"{hashlib.sha256(model.encode()).hexdigest()[:16]}.graph"
        self._meta_key = f"checksum of {self._path.name}"
        self._owner = f"{generation} {model}\n".encode()
        self._stamp_seen = self._stamp()

    def read(self) -> bytes | None:
        """What was last written, or None if that is lost, damaged or of other vectors."""
        self._stamp_seen = self._stamp()
        with self._db.read():
            checksum = self._db.get_meta(self._meta_key)
        try:
            saved = self._path.read_bytes()
        except OSError:
            return None
        return saved if self._checksum(saved) == checksum else None

    def was_touched(self) -> bool:
        """Whether the file has changed since this process last read or wrote it."""
        return self._stamp() != self._stamp_seen

    def write(self, graph: Graph) -> None:
        """Save the graph, unless the home is read-only or full: it can always be built again."""
        if not len(graph):
            return
        saved = graph.without_vectors()
        graph.unsaved = 0
        folder = self._path.parent
        with suppress(StoreError, OSError):
            system.make_private_folder(folder)
            with system.locked(folder):
                for draft in folder.glob(f".{self._path.name}.*"):  # of a writer that was killed
                    draft.unlink()
                system.write_private_file(self._path, saved)
                with self._db.write(durable=False):
                    self._db.set_meta(self._meta_key, self._checksum(saved))
        self._stamp_seen = self._stamp()

    def delete(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def _stamp(self) -> tuple[int, int] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_size, status.st_mtime_ns

    def _checksum(self, saved: bytes) -> bytes:
        digest = hashlib.sha256(self._owner)
        digest.update(saved)
        return digest.digest()


def _vector_bytes(state: dict[str, Any]) -> slice:
    """Where the vector lies in a node: after its links and before its label."""
    return slice(state["offset_data"], state["label_offset"])


def _packed_array(array: np.ndarray[Any, Any]) -> dict[str, Any]:
    return {"dtype": array.dtype.str, "bytes": array.tobytes()}


def _unpacked_array(fields: dict[str, Any]) -> Any:
    return np.frombuffer(fields["bytes"], fields["dtype"]) if "dtype" in fields else fields
