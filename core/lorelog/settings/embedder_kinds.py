"""The kinds of embedder that the `embedder` setting may name: ours, and those of plugins."""

from typing import TYPE_CHECKING

from lorelog.errors import EmbedderError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINT_GROUP = "lorelog.embedders"


def check_kind(spec: str) -> None:
    """Refuse a spec that names no embedder at all, without loading anything."""
    if spec != "keyword" and (kind := spec.partition(":")[0]) not in ("local", "remote"):
        entry_point(kind)


def entry_point(kind: str) -> EntryPoint:
    from importlib.metadata import entry_points  # slow to import

    points = entry_points(group=ENTRY_POINT_GROUP)
    if kind not in points.names:
        known = ", ".join(["local", "keyword", "remote:MODEL@URL", *sorted(points.names)])
        raise EmbedderError(f"there is no embedder called {kind!r}; choose one of {known}")
    return points[kind]
