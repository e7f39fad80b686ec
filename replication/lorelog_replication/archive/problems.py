"""What can be wrong in an archive, in words that name the next step."""

from collections import defaultdict
from collections.abc import Mapping

from lorelog_replication.archive.sealing import NO_KEY, LockedError, UnreadableError

_IF_LOCKED = (
    "a new computer gets its keys when one that has them syncs, or by `lorelog restore`; "
    "a removed one gets none, and needs an invite"
)
_IF_DAMAGED = (
    "run `lorelog archive verify` and then `flush` on a computer that has read it, "
    "or delete it if none has"
)
DAMAGED_LOG = "some operations on this computer fail their check, so they were not archived"
NO_HEAD = (
    "this computer's keys cannot be read back from the storage, so no blob was written; try again"
)


def of_objects(unread: Mapping[str, UnreadableError]) -> list[str]:
    """One line for each cause. It starts with an object's name."""
    by_cause = defaultdict[str, list[str]](list)
    for name, error in sorted(unread.items()):
        if_locked = _IF_LOCKED if str(error) == NO_KEY else "upgrade this one"
        advice = if_locked if isinstance(error, LockedError) else _IF_DAMAGED
        by_cause[f"{error}; {advice}"].append(name)
    return [
        f"{names[0]}{f' (and {len(names) - 1:,} more)' * (len(names) > 1)} {cause}"
        for cause, names in by_cause.items()
    ]


def of_gap(scope: str) -> str:
    return (
        f"a blob of {scope} operations is missing or has not arrived yet, and those after it wait; "
        "`lorelog archive flush` on a computer that has them puts them back"
    )


def of_forgotten(name: str) -> str:
    return f"{name} still holds forgotten text; `lorelog archive flush` rewrites it"


def of_stuck(name: str) -> str:
    return (
        f"{name} holds forgotten text and is damaged, and this computer lacks some of the rest; "
        "run `lorelog archive verify` and then `flush` on one that has it all, or delete it"
    )


def of_lost_successor(name: str) -> str:
    return f"the successor of {name} cannot be read back, so nothing was deleted; try again"


def of_copy(path: str) -> str:
    return f"{path} looks like a copy of a blob, and cannot be checked or rewritten; delete it"


def of_snapshot(scope: str) -> str:
    return f"the storage lacks {scope} operations that the snapshot names; a blob is missing"


def of_pointer(name: str, error: UnreadableError) -> str:
    return f"{name} {error}, so its snapshot is not found; `lorelog archive snapshot` makes another"


def of_vectors(cid: str, error: UnreadableError) -> str:
    return (
        f"the snapshot's vectors in {cid} {str(error).replace('is ', 'are ', 1)}; only the newest "
        "snapshot of each computer keeps its vectors, and without them entries are embedded again"
    )
