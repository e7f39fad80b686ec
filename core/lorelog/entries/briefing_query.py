"""The entries that the memory block may show, read straight from the table of entries.

A hook has no time to open a `Memory` or to resolve the roster. So this imports little, takes
people's names from the table `bylines`, and uses indexes that make the cost the same in a store of
any size.

What a teammate's agent wrote about no one repository would reach every session of every member.
It is left out until a person confirms it.
"""

import json
from collections import namedtuple
from itertools import chain

from lorelog import limits
from lorelog.base.checksum import is_unchanged
from lorelog.base.interleaving import in_turn
from lorelog.entries import duplicates
from lorelog.entries.path_index import FactsAbout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from lorelog.entries.repo_table import Connection

# `disputes` has a reason and a proposed text for each, and `files` is a `PathCheck` or None.
Fact = namedtuple(
    "Fact",
    "id content_key scope author changed_us pinned contested text editors "
    "by_agent confirmed is_local metadata disputes files",
)
# Lists of facts, each with the best first. A fact may be in several.
Candidates = namedtuple("Candidates", "prominent about_files needed confirmed latest")

# The author's device if only an agent stands behind the text, and otherwise empty.
AGENTS_DEVICE = "iif(last_agent IS NULL OR confirmed_us IS NOT NULL, x'', device)"
DISPUTED = "(retirements != '' AND NOT retired)"

_CANDIDATES = 150  # of the prominent and the latest; more than the budget has room for
_FOR_A_SHARE = 60  # of the other kinds, which the latest leave only a part of the budget
_LEAST_PER_DEVICE = 8
_MAX_TEXT_BYTES = 4 * limits.BRIEFING_TOKENS
_MOST_COUNTED_EXACTLY = 5_000  # Beyond this, finding the duplicates would take too long.
_ANY_SCOPE = "/* in any scope */"  # `OnlyPersonal` puts a condition in its place.
# An entry in a namespace belongs to some application, and is not for agents.
_SHOWS = f"namespace IS NULL AND retired = 0 AND {duplicates.UNEXPIRED} {_ANY_SCOPE}"
_HERE = "coalesce(repo, '') IN (?, '')"
# Who else has changed its text, a name a line.
_EDITORS = (
    "SELECT group_concat(name, char(10)) FROM (SELECT DISTINCT editor.author AS name FROM bylines "
    "AS editor WHERE instr(e.editors, editor.device) AND editor.author IS NOT bylines.author)"
)
_MAY_BE_GIVEN = f"({AGENTS_DEVICE} = x'' OR repo IS NOT NULL OR is_mine OR scope = 'me')"
_SELECT = (
    f"SELECT e.*, coalesce(author, 'unknown'), iif(editors = x'', NULL, ({_EDITORS})) "
    "FROM entries AS e {index} LEFT JOIN bylines USING(device) "
    f"WHERE {{where}} AND {_SHOWS} AND octet_length(text) < {_MAX_TEXT_BYTES} "
    "ORDER BY {newest} DESC, seq DESC LIMIT ?"
)
_PROMINENT = _SELECT.format(
    index="INDEXED BY entries_standing_out",
    where=f"(pinned OR contested) AND {_HERE} AND ({AGENTS_DEVICE} = x'') = ? AND {_MAY_BE_GIVEN}",
    newest="changed_us",
)
_CONFIRMED = _SELECT.format(
    index="INDEXED BY entries_confirmed",
    where="coalesce(repo, '') = ? AND confirmed_us IS NOT NULL",
    newest="confirmed_us",
)
_LATEST = _SELECT.format(
    index="INDEXED BY entries_by_place",
    where=f"coalesce(repo, '') = ? AND {AGENTS_DEVICE} = ? "
    f"AND {duplicates.is_last_stored(among=f'{AGENTS_DEVICE} = ?')}",
    newest="changed_us",
)
# Of each set of duplicates it takes the last that a person stands behind, or else the last.
_WITH_CONTENT_KEYS = _SELECT.format(
    index="NOT INDEXED",
    where="number IN (SELECT (SELECT number FROM entries INDEXED BY entries_by_twin "
    f"WHERE twin = value AND {duplicates.UNEXPIRED} ORDER BY {AGENTS_DEVICE} != x'', number DESC) "
    f"FROM json_each(?)) AND {_MAY_BE_GIVEN}",
    newest="changed_us",
)
_CONTENT_KEYS = (
    f"SELECT twin, {AGENTS_DEVICE} FROM json_each(?) AS asked CROSS JOIN entries "
    f"ON entries.id = unhex(value) WHERE {_HERE} AND {_SHOWS} ORDER BY asked.key"
)
_TO_BE_GIVEN = (
    "SELECT entries.id FROM json_each(?) CROSS JOIN entries ON entries.id = unhex(value) "
    f"LEFT JOIN bylines USING(device) WHERE {_MAY_BE_GIVEN}"
)
_COUNT = f"SELECT {{}} FROM entries INDEXED BY entries_by_place WHERE {_HERE} AND {_SHOWS}"
_DISPUTES = (
    f"SELECT {duplicates.COUNT} FROM entries INDEXED BY entries_disputed "
    f"WHERE {DISPUTED} AND {_HERE} AND {_SHOWS}"
)


class OnlyPersonal:
    """A connection to the first home, for a block in which another team takes the first's place."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self._db.rows(sql.replace(_ANY_SCOPE, "AND scope = 'me'"), *values)


def candidates(
    db: Connection, repo: str | None, now_us: int, files: Sequence[str], needed: Sequence[str]
) -> Candidates:
    """The facts that might be shown, given the files that are worked on and the ids most needed.

    One fact stands for all its duplicates. A damaged row is left out until `repair` or the service
    has mended it.
    """
    query = _Query(db, repo or "", now_us)
    # Whichever query finds a text first decides which of its duplicates shows.
    prominent, confirmed = query.prominent(), query.confirmed()
    about_files, often_needed = query.about(files), query.with_ids(needed)
    return Candidates(prominent, about_files, often_needed, confirmed, query.latest())


def counts(db: Connection, repo: str | None, now_us: int) -> tuple[int, int]:
    """How many facts there are for a repository, and how many of those are disputed."""
    [(total,)] = db.rows(_COUNT.format("count(*)"), repo or "", now_us)
    if total <= _MOST_COUNTED_EXACTLY:
        [(total,)] = db.rows(_COUNT.format(duplicates.COUNT), repo or "", now_us)
    return total, db.rows(_DISPUTES, repo or "", now_us)[0][0]


def may_be_given(db: Connection, ids: Sequence[str]) -> set[str]:
    """Those of the entries that an agent may be given without asking for them."""
    return {id.hex() for (id,) in db.rows(_TO_BE_GIVEN, json.dumps(ids))}


class _Query:
    def __init__(self, db: Connection, repo: str, now_us: int) -> None:
        self._db, self._repo, self._now_us = db, repo, now_us
        self._places = list(dict.fromkeys((repo, "")))
        self._devices: dict[bytes, bool] = dict(db.rows("SELECT device, is_mine FROM bylines"))
        self._columns = [name for _, name, *_ in db.rows("PRAGMA table_info(entries)")]
        self._found: dict[int, Fact] = {}  # by content key

    def prominent(self) -> list[Fact]:
        asked = ((self._repo, by_people, self._now_us, _CANDIDATES) for by_people in (True, False))
        return self._facts(chain.from_iterable(self._db.rows(_PROMINENT, *one) for one in asked))

    def confirmed(self) -> list[Fact]:
        asked = ((place, self._now_us, _FOR_A_SHARE) for place in self._places)
        rows = in_turn(self._db.rows(_CONFIRMED, *one) for one in asked)
        return self._facts(rows[:_FOR_A_SHARE])

    def latest(self) -> list[Fact]:
        """People's, and then those of each device's agents in turn."""
        share, only_here = self._per_device(_CANDIDATES), self._places[:-1]
        by_agents = in_turn(
            self._latest(self._places if is_mine else only_here, device, share)
            for device, is_mine in self._devices.items()
        )
        return self._facts(self._latest(self._places, b"", _CANDIDATES) + by_agents)

    def about(self, files: Sequence[str]) -> list[Fact]:
        tied = FactsAbout(self._db, self._repo, files, self._now_us)
        share = self._per_device(_FOR_A_SHARE)
        by_agents = in_turn(tied.content_keys(device, share) for device in self._devices)
        return self._with_content_keys(tied.content_keys(b"", _FOR_A_SHARE) + by_agents)

    def with_ids(self, ids: Sequence[str]) -> list[Fact]:
        rows = self._db.rows(_CONTENT_KEYS, json.dumps(ids), self._repo, self._now_us)
        by_people = [key for key, device in rows if not device]
        by_agents = [key for key, device in rows if device]
        return self._with_content_keys(by_people[:_FOR_A_SHARE] + by_agents[:_FOR_A_SHARE])

    def _per_device(self, count: int) -> int:
        return max(count // max(len(self._devices), 1), _LEAST_PER_DEVICE)

    def _latest(self, places: list[str], device: bytes, count: int) -> list[Any]:
        """From the repository and from global entries in turn."""
        values = (device, device, self._now_us, self._now_us, count)
        return in_turn(self._db.rows(_LATEST, place, *values) for place in places)

    def _with_content_keys(self, keys: list[int]) -> list[Fact]:
        if new := [key for key in keys if key not in self._found]:
            asked = (self._now_us, json.dumps(new), self._now_us, len(new))
            self._facts(self._db.rows(_WITH_CONTENT_KEYS, *asked))
        return [self._found[key] for key in dict.fromkeys(keys) if key in self._found]

    def _facts(self, rows: Iterable[Any]) -> list[Fact]:
        facts = (self._fact(row[-2], row[-1], row[:-2]) for row in rows if is_unchanged(row[:-2]))
        return [self._found.setdefault(one.content_key, one) for one in duplicates.once(facts)]

    def _fact(self, author: str, editors: str | None, stored: Any) -> Fact:
        row = dict(zip(self._columns, stored, strict=True))
        return Fact(
            row["id"].hex(),
            row["twin"],
            row["scope"],
            author,
            row["changed_us"],
            row["pinned"],
            row["contested"],
            row["text"],
            editors,
            by_agent=row["last_agent"] is not None,
            confirmed=row["confirmed_us"] is not None,
            is_local=row["repo"] is not None,
            metadata=row["metadata"],
            disputes=_disputes(self._db, row["retirements"]),
            files=None,
        )


def _disputes(db: Connection, retirements: str) -> list[tuple[str, str | None]]:
    listed = json.loads(retirements) if retirements else ()
    return [(one["reason"], _text_of(db, one["successor"])) for one in listed]


def _text_of(db: Connection, id: str | None) -> str | None:
    rows = db.rows(f"SELECT text, * FROM entries WHERE id = unhex(?) {_ANY_SCOPE}", id)
    return next((row[0] for row in rows if is_unchanged(row[1:])), None)
