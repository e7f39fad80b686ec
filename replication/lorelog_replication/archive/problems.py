"""What can be wrong in an archive, in words that name the next step."""

from collections import defaultdict
from collections.abc import Mapping

from lorelog_replication.archive.sealing import LockedError, UnreadableError

_IF_LOCKED = (
    "a member's next sync gives a new computer its keys, but a removed one gets none, "
    "and an old Lorelog must be upgraded"
)
_IF_DAMAGED = (
    "run `lorelog archive verify` and then `flush` on a computer that has read it, "
    "or delete it if none has"
)


def of_objects(unread: Mapping[str, UnreadableError]) -> list[str]:
    """One line for each cause."""
    by_cause = defaultdict[tuple[str, bool], list[str]](list)
    for name, error in unread.items():
        by_cause[str(error), isinstance(error, LockedError)].append(name)
    return [
        f"{names[0]}{f' (and {len(names) - 1:,} more)' * (len(names) > 1)} {cause}; "
        + (_IF_LOCKED if is_locked else _IF_DAMAGED)
        for (cause, is_locked), names in by_cause.items()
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
        f"{name} holds forgotten text, and also operations that this computer cannot take in yet; "
        "it is rewritten once those have come"
    )


def of_snapshot(scope: str) -> str:
    return f"the storage lacks {scope} operations that the snapshot names; a blob is missing"


def of_vectors(cid: str, error: UnreadableError) -> str:
    return (
        f"the snapshot's vectors in {cid} {str(error).replace('is ', 'are ', 1)}; only the newest "
        "snapshot keeps its vectors, and without them entries are embedded again"
    )
