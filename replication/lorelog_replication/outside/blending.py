"""One ranking from MemWal's hits and the local ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from lorelog.entries.duplicates import identity
from lorelog.entries.entry import Entry, Hit, Hits
from lorelog_replication.outside.mirror import MirrorHit


class EngineHits(Hits):
    distances: Mapping[str, float] = {}  # by id, for the entries that MemWal found


def blend(
    local: Hits,
    found: Sequence[MirrorHit],
    limit: int,
    max_distance: float | None,
    is_mirrored: Callable[[Entry], bool],
) -> EngineHits:
    """An entry gets the better of its two scores, both of which are close to a cosine.

    `max_distance` binds every entry that MemWal has. The others are ranked as they are locally.
    """
    distances = {identity(one.entry.scope, one.entry): one.distance for one in found}

    def is_near(entry: Entry) -> bool:
        if max_distance is None:
            return True
        distance = distances.get(identity(entry.scope, entry))
        return not is_mirrored(entry) if distance is None else distance < max_distance

    ours = {identity(hit.entry.scope, hit.entry): hit for hit in local}

    def as_hit(one: MirrorHit) -> Hit:
        """Where only MemWal found it, its similarity is all that there is to call a confidence."""
        score = 1 - one.distance
        alone = Hit(one.entry, score, confidence=min(max(score, 0), 1))
        known = ours.get(identity(one.entry.scope, one.entry), alone)
        return replace(known, entry=one.entry, score=score, parts={"memwal": score})

    best: dict[str, Hit] = {}
    for hit in sorted([*map(as_hit, found), *local], key=lambda hit: -hit.score):
        if is_near(hit.entry):
            best.setdefault(identity(hit.entry.scope, hit.entry), hit)
    hits = EngineHits(best.values())
    hits.notice = local.notice
    hits.excerpts = local.excerpts[: max(limit - len(hits), limit // 5)]
    del hits[limit - len(hits.excerpts) :]
    hits.distances = {hit.entry.id: distances[key] for key, hit in best.items() if key in distances}
    return hits
