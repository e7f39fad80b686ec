"""The entries that the memory block may show, read straight from the table of entries.

A hook has no time to open a `Memory` or to resolve the roster. So this imports little, takes
people's names from the table `bylines`, and uses indexes that make the cost the same in a store of
any size.
"""

from collections import namedtuple
from itertools import chain, zip_longest

from lorelog import limits
from lorelog.entries import duplicates

TYPE_CHECKING = False
if TYPE_CHECKING:
    from lorelog.entries.repo_table import Connection

Fact = namedtuple("Fact", "id content_key scope author changed_us pinned contested text editors")

_CANDIDATES = 150  # of each kind; more than the budget has room for
_MAX_TEXT_BYTES = 4 * limits.BRIEFING_TOKENS
_MOST_COUNTED_EXACTLY = 5_000  # Beyond this, finding the duplicates would take too long.
# An entry in a namespace belongs to some application, and is not for agents.
_SHOWS = f"namespace IS NULL AND {duplicates.UNEXPIRED}"
_HERE = "coalesce(repo, '') IN (?, '')"
# Who else has changed its text, a name a line.
_EDITORS = (
    "SELECT group_concat(name, char(10)) FROM (SELECT DISTINCT editor.author AS name FROM bylines "
    "AS editor WHERE instr(e.editors, editor.device) AND editor.author IS NOT bylines.author)"
)
_SELECT = (
    "SELECT lower(hex(id)), twin, scope, coalesce(author, 'unknown'), changed_us, pinned, "
    f"contested, text, iif(editors = x'', NULL, ({_EDITORS})) "
    "FROM entries AS e INDEXED BY {} LEFT JOIN bylines USING(device) "
    f"WHERE {{}} AND {_SHOWS} AND octet_length(text) < {_MAX_TEXT_BYTES} "
    f"ORDER BY changed_us DESC, seq DESC LIMIT {_CANDIDATES}"
)
_PROMINENT = _SELECT.format("entries_standing_out", f"(pinned OR contested) AND {_HERE}")
_LATEST = _SELECT.format(
    "entries_by_place", f"coalesce(repo, '') = ? AND {duplicates.IS_LAST_STORED}"
)
_COUNT = f"SELECT {{}} FROM entries INDEXED BY entries_by_place WHERE {_HERE} AND {_SHOWS}"


def candidates(db: "Connection", repo: str | None, now_us: int) -> tuple[list[Fact], int]:
    """The facts that might be shown, in order and without duplicates, and their total number."""
    here = repo or ""
    first = db.rows(_PROMINENT, here, now_us)
    latest = [db.rows(_LATEST, place, now_us, now_us) for place in dict.fromkeys((here, ""))]
    [(total,)] = db.rows(_COUNT.format("count(*)"), here, now_us)
    if total <= _MOST_COUNTED_EXACTLY:
        [(total,)] = db.rows(_COUNT.format(duplicates.COUNT), here, now_us)
    in_turn = filter(None, chain.from_iterable(zip_longest(*latest)))
    return list(duplicates.once(map(Fact._make, chain(first, in_turn)))), total
