"""Duplicates show once, as the newest, with the tags, metadata and pins of all that are unexpired.

Entries are duplicates if they have the same text, scope, namespace and repository. Two devices can
write the same fact before they sync, and a forget that is on its way must not take a later repeat
with it. So the log and the table keep every one, and their rows have the same `content_key`.

Which of them shows depends on the reader's filter and clock, so the table cannot store the answer.
Readers apply the rule instead, in one of the three forms below: for rows, for SQL and for arrays.
Hooks import this, so it imports little.
"""

from lorelog import limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any, Protocol

    from numpy.typing import NDArray

    from lorelog.entries.content import Content
    from lorelog.entries.entry import Entry
    from lorelog.entries.row import Row

    class HasKey(Protocol):
        @property
        def content_key(self) -> int: ...


def identity(scope: str, entry: Content | Entry) -> str:
    """What duplicates have in common. A row's `content_key` is a hash of it.

    An entry with a key is known by that and not by its text, so it has no duplicates. See `keys`.
    """
    place = f"{scope}\0{entry.namespace or ''}\0{entry.repo or ''}"
    return f"key\0{place}\0{key}" if (key := entry.key) else f"{place}\0{entry.text}"


def other_key(content_key: int) -> int:
    """The key of the same text when it is retired, or else when it is not.

    The keys differ so that a retired entry neither hides a later repeat nor lends it a pin.
    """
    return ~content_key


# For rows


def once[Keyed: HasKey](rows: Iterable[Keyed]) -> Iterator[Keyed]:
    """The first of each set of duplicates, so give the rows in order of preference."""
    seen = set()
    for row in rows:
        if row.content_key not in seen:
            seen.add(row.content_key)
            yield row


def pooled(rows: Sequence[Row]) -> Row:
    """The last of these duplicates, with the tags, metadata and pins of all.

    A text that a person wrote or confirmed stays theirs when an agent repeats it, and a repeat does
    not hide a dispute.
    """
    from lorelog.entries.content import format_metadata, parse_metadata

    tags = dict.fromkeys(tag for row in rows for tag in row.tag_list())
    metadata = {key: value for row in rows for key, value in parse_metadata(row.metadata).items()}
    last = rows[-1].with_tags(list(tags)[: limits.MAX_TAGS])
    return last._replace(
        metadata=format_metadata(metadata),
        pinned=any(row.pinned for row in rows),
        last_agent=last.last_agent if all(row.last_agent for row in rows) else None,
        confirmed_us=max(filter(None, (row.confirmed_us for row in rows)), default=None),
        retirements=next(filter(None, (row.retirements for row in reversed(rows))), ""),
    )


def unexpired(rows: Iterable[Row], now_us: int) -> Iterator[Row]:
    return (row for row in rows if not row.has_expired(now_us))


def last_expiry(rows: Iterable[Row]) -> int | None:
    """A fact shows for as long as any of its duplicates does."""
    return max((row.expires_us for row in rows), key=lambda us: (us is None, us or 0))


# For SQL over the table of entries, where the content key is called `twin`. Each condition takes
# the present time as its last parameter.

OLDEST_FIRST = "created_us, seq, id"
NEWEST_FIRST = "created_us DESC, seq DESC, id DESC"
COUNT = "count(DISTINCT twin)"
UNEXPIRED = "coalesce(expires_us > ?, true)"


def is_last_stored(among: str) -> str:
    """For a row called `e`, whether it is the newest of its duplicates that meet a condition.

    It takes the one that was stored last for the newest, because the index finds that in one step,
    whereas comparing their times would read all of them for each.
    """
    return (
        "NOT EXISTS(SELECT 1 FROM entries INDEXED BY entries_by_twin "
        f"WHERE twin = e.twin AND number > e.number AND {among} AND {UNEXPIRED})"
    )


def when_pooled(condition: str) -> str:
    """Whether a row or an unexpired duplicate meets a condition, whose parameters come twice.

    Looking at the duplicates costs a scan, so the row itself is tried first.
    """
    others = f"SELECT twin FROM entries WHERE {condition} AND {UNEXPIRED}"
    return f"({condition} OR twin IN ({others}))"


# For the arrays of the search


def all_but_newest(slots: NDArray[Any], content_keys: NDArray[Any]) -> NDArray[Any]:
    """The slots to hide. They come sorted by content key, and then with the oldest first."""
    keys = content_keys[slots]
    older: NDArray[Any] = slots[:-1][keys[:-1] == keys[1:]]
    return older
