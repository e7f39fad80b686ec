"""The entries that the memory block may show, read straight from the table of entries.

A hook has no time to open a `Memory` or to resolve the roster. So this imports little, takes
people's names from the table `bylines`, and uses indexes that make the cost the same in a store of
any size.

What a teammate's agent wrote about no one repository would reach every session of every member.
It is left out until a person confirms it.
"""

import json
from collections import namedtuple
from itertools import chain, zip_longest

from lorelog import limits
from lorelog.base.checksum import is_unchanged
from lorelog.entries import duplicates

TYPE_CHECKING = False
if TYPE_CHECKING:
    from lorelog.entries.repo_table import Connection

# `disputes` has a reason and a proposed text for each, and `files` is a `PathCheck` or None.
Fact = namedtuple(
    "Fact",
    "id content_key scope author changed_us pinned contested text editors "
    "by_agent confirmed is_local metadata disputes files",
)

# The author's device if only an agent stands behind the text, and otherwise empty.
AGENTS_DEVICE = "iif(last_agent IS NULL OR confirmed_us IS NOT NULL, x'', device)"
DISPUTED = "(retirements != '' AND NOT retired)"

_SELECTED_FIELDS = len(Fact._fields) - 1
_CANDIDATES = 150  # of each kind; more than the budget has room for
_LEAST_PER_DEVICE = 8
_MAX_TEXT_BYTES = 4 * limits.BRIEFING_TOKENS
_MOST_COUNTED_EXACTLY = 5_000  # Beyond this, finding the duplicates would take too long.
# An entry in a namespace belongs to some application, and is not for agents.
_SHOWS = f"namespace IS NULL AND retired = 0 AND {duplicates.UNEXPIRED}"
_HERE = "coalesce(repo, '') IN (?, '')"
# Who else has changed its text, a name a line.
_EDITORS = (
    "SELECT group_concat(name, char(10)) FROM (SELECT DISTINCT editor.author AS name FROM bylines "
    "AS editor WHERE instr(e.editors, editor.device) AND editor.author IS NOT bylines.author)"
)
# The fields of a `Fact` are followed by the whole row, so that its checksum can be tried.
_SELECT = (
    "SELECT lower(hex(id)), twin, scope, coalesce(author, 'unknown'), changed_us, pinned, "
    f"contested, text, iif(editors = x'', NULL, ({_EDITORS})), last_agent IS NOT NULL, "
    "confirmed_us IS NOT NULL, repo IS NOT NULL, metadata, retirements, e.* "
    "FROM entries AS e INDEXED BY {} LEFT JOIN bylines USING(device) "
    f"WHERE {{}} AND {_SHOWS} AND octet_length(text) < {_MAX_TEXT_BYTES} "
    "ORDER BY changed_us DESC, seq DESC LIMIT ?"
)
_PROMINENT = _SELECT.format(
    "entries_standing_out",
    f"(pinned OR contested) AND {_HERE} AND ({AGENTS_DEVICE} = x'') = ? "
    f"AND ({AGENTS_DEVICE} = x'' OR repo IS NOT NULL OR is_mine OR scope = 'me')",
)
_LATEST = _SELECT.format(
    "entries_by_place",
    f"coalesce(repo, '') = ? AND {AGENTS_DEVICE} = ? "
    f"AND {duplicates.is_last_stored(among=f'{AGENTS_DEVICE} = ?')}",
)
_COUNT = f"SELECT {{}} FROM entries INDEXED BY entries_by_place WHERE {_HERE} AND {_SHOWS}"
_DISPUTES = (
    f"SELECT {duplicates.COUNT} FROM entries INDEXED BY entries_disputed "
    f"WHERE {DISPUTED} AND {_HERE} AND {_SHOWS}"
)


def candidates(db: "Connection", repo: str | None, now_us: int) -> list[Fact]:
    """The facts that might be shown, without duplicates, and the more important first.

    A damaged row is left out until `repair` or the service has mended it.
    """
    here = repo or ""

    def latest(places: tuple[str, ...], device: bytes, count: int) -> list[tuple[object, ...]]:
        """From the repository and from global entries in turn."""
        asked = ((place, device, device, now_us, now_us, count) for place in dict.fromkeys(places))
        in_turn = zip_longest(*(db.rows(_LATEST, *values) for values in asked))
        return list(filter(None, chain.from_iterable(in_turn)))

    rows = [
        *db.rows(_PROMINENT, here, True, now_us, _CANDIDATES),
        *db.rows(_PROMINENT, here, False, now_us, _CANDIDATES),
        *latest((here, ""), b"", _CANDIDATES),
    ]
    devices = db.rows("SELECT device, is_mine FROM bylines")
    share = max(_CANDIDATES // max(len(devices), 1), _LEAST_PER_DEVICE)
    agents = [
        latest((here, "") if is_mine else (here,) * bool(here), device, share)
        for device, is_mine in devices
    ]
    rows += filter(None, chain.from_iterable(zip_longest(*agents)))
    sound = (row[:_SELECTED_FIELDS] for row in rows if is_unchanged(row[_SELECTED_FIELDS:]))
    facts = duplicates.once(Fact._make((*row, None)) for row in sound)
    return [fact._replace(disputes=_disputes(db, fact.disputes)) for fact in facts]


def counts(db: "Connection", repo: str | None, now_us: int) -> tuple[int, int]:
    """How many facts there are for a repository, and how many of those are disputed."""
    [(total,)] = db.rows(_COUNT.format("count(*)"), repo or "", now_us)
    if total <= _MOST_COUNTED_EXACTLY:
        [(total,)] = db.rows(_COUNT.format(duplicates.COUNT), repo or "", now_us)
    return total, db.rows(_DISPUTES, repo or "", now_us)[0][0]


def _disputes(db: "Connection", retirements: str) -> list[tuple[str, str | None]]:
    listed = json.loads(retirements) if retirements else ()
    return [(one["reason"], _text_of(db, one["successor"])) for one in listed]


def _text_of(db: "Connection", id: str | None) -> str | None:
    rows = db.rows("SELECT text, * FROM entries WHERE id = unhex(?)", id)
    return next((row[0] for row in rows if is_unchanged(row[1:])), None)
