"""What a person may want to settle: a list of guesses. Finding them changes nothing.

A confirmation says that an entry holds as it is. So it takes the entry off the list of unused ones,
and ends the doubt that any earlier entry has cast on it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from lorelog import limits
from lorelog.engine.roster.access import ME, TEAM
from lorelog.entries import file_paths
from lorelog.entries.entry import Entry
from lorelog.entries.filters import Filter
from lorelog.entries.reader import Reader
from lorelog.entries.row import Row
from lorelog.memory.parts import Parts
from lorelog.repos.fact_files import with_file_checks
from lorelog.repos.repos import Repos
from lorelog.search.comparison import Relation, relation, wording_of
from lorelog.search.pairs import Pair, nearest_pairs
from lorelog.search.service import SearchService

DISPUTED, MISSING_FILE, UNUSED = "disputed", "missing file", "never shown"

_ID_CHARS = 12
_ROWS_AT_ONCE = 512


@dataclass(frozen=True)
class Finding:
    """`entry` is the one to retire, if the guess is right, and `other` is the reason for that."""

    kind: str
    entry: Entry
    other: Entry | None = None

    @property
    def replaced_by(self) -> str | None:
        """The other's id, if all who have the entry would get the other in its place."""
        return self.other.id if self.other and _reaches(self.other, self.entry) else None

    @property
    def command(self) -> str:
        """What settles it if the guess is right."""
        by = f" --replaced-by {self.replaced_by[:_ID_CHARS]}" if self.replaced_by else ""
        return f"lorelog retire {self.entry.id[:_ID_CHARS]}{by}"

    def to_json(self) -> dict[str, Any]:
        """As `lorelog tidy --json` prints it."""
        entries = [one.to_json() for one in (self.entry, self.other) if one]
        ids = [one["id"] for one in entries]
        return {"kind": self.kind, "ids": ids, "entries": entries, "command": self.command}


class Findings(list[Finding]):
    """The surer kinds first."""

    notice: str | None = None  # says so if entries were compared by keyword only
    has_more: bool = False  # whether the limit has cut a kind short


class Tidying:
    """The entries of one home, or those of a team's home together with the personal ones."""

    def __init__(self, parts: Parts, reader: Reader, repos: Repos, team: str | None = None) -> None:
        """`team` is the home's, on a computer that is in several."""
        self._parts, self._reader, self._repos, self._team = parts, reader, repos, team
        self._personal = self

    def findings(
        self,
        search: SearchService,
        only: Filter,
        limit: int | None,
        personal: tuple[Tidying, SearchService, Filter] | None = None,
    ) -> Findings:
        """`personal` is for the first home, if this one is a second team's."""
        found, homes = Findings(), [(self, search, only), *filter(None, [personal])]
        self._personal = homes[-1][0]
        searched = [(search, only) for _, search, only in homes]
        rows, pairs, found.notice = _pairs(searched, self._parts.store.clock())
        disputed = [row for home, _, only in homes for row in home._contested(only)]
        checked = rows if self._repos.folder else []  # Files are looked for in a working tree.
        with_paths = self._entries(row for row in checked if row.repo and _may_have_paths(row))
        for of_one_kind in (
            (Finding(DISPUTED, entry) for entry in self._entries(disputed) if entry.disputed),
            *(self._paired(kind, some) for kind, some in _judged(pairs).items()),
            (Finding(MISSING_FILE, entry) for entry in with_paths if entry.missing_paths),
            (Finding(UNUSED, entry) for entry in self._entries(self._unused(rows))),
        ):
            found += islice(of_one_kind, limit)
            found.has_more |= any(of_one_kind)
        return found

    def _contested(self, only: Filter) -> list[Row]:
        with self._parts.store.reading():
            return self._reader.shown(replace(only, contested=True), None)

    def _paired(self, kind: Relation, pairs: list[Pair]) -> Iterator[Finding]:
        both = self._entries(row for pair in pairs for row in (pair.older, pair.newer))
        for older, newer in zip(both, both, strict=True):
            # Of two that say the same, the one that more people get should stay.
            keeps_older = kind is Relation.DUPLICATE and not _reaches(newer, older)
            yield Finding(kind, newer, older) if keeps_older else Finding(kind, older, newer)

    def _unused(self, rows: list[Row]) -> list[Row]:
        """An entry has had its chance once agents have been given others, or after a month."""
        given = self._parts.first.sessions().last_given()
        long_ago_us = self._parts.store.clock() - limits.UNUSED_DAYS * 86_400 * 10**6
        chance_us = max([long_ago_us, *given.values()])
        unused = (row for row in rows if row.changed_us < chance_us and row.id.hex() not in given)
        kept = (r for r in unused if r.confirmed_us is None and not (r.pinned or r.namespace))
        return sorted(kept, key=lambda row: row.changed_us)

    def _entries(self, rows: Iterable[Row]) -> Iterator[Entry]:
        """A few at a time, so that a limit saves the work on the rest."""
        left = iter(rows)
        while batch := list(islice(left, _ROWS_AT_ONCE)):
            own = iter(self._personal._of_this_home(row for row in batch if row.scope == ME))
            shared = iter(self._of_this_home(row for row in batch if row.scope != ME))
            for row in batch:
                yield next(own) if row.scope == ME else replace(next(shared), team=self._team)

    def _of_this_home(self, rows: Iterable[Row]) -> list[Entry]:
        with self._parts.store.db.read():
            entries = self._reader.entries(rows)
        return with_file_checks(self._repos, entries)


def _pairs(
    homes: list[tuple[SearchService, Filter]], now_us: int
) -> tuple[list[Row], Iterator[Pair], str | None]:
    """As `SearchService.pairs`, among the entries of all these homes."""
    each = [search.pairs(only) for search, only in homes]
    if len(filled := [one for one in each if one[0]]) < 2:
        return (filled or each)[0]
    notice = next((notice for _, _, notice in each if notice), None)
    (shared, theirs), (own, mine) = (s.searcher.with_vectors(only, now_us) for s, only in homes)
    vectors = None if theirs is None or mine is None else np.concatenate([theirs, mine])
    return shared + own, nearest_pairs(shared + own, vectors), notice


def _judged(pairs: Iterable[Pair]) -> dict[Relation, list[Pair]]:
    """The closest first, and each entry in one pair at most as the older."""
    judged: dict[Relation, list[Pair]] = {kind: [] for kind in Relation}
    taken, wording = set(), cache(wording_of)  # Its own cache is too small for a whole home.
    for pair in sorted(pairs, key=lambda pair: -pair.cosine):
        older, newer, cosine, lead = pair
        is_settled = older.retirements or (older.confirmed_us or 0) >= max(newer.worded_us, 1)
        if not (is_settled or older.id in taken) and (
            kind := relation(wording(older.text), wording(newer.text), cosine, lead)
        ):
            judged[kind].append(pair)
            taken.add(older.id)
    return judged


def _may_have_paths(row: Row) -> bool:
    return file_paths.KEY_PREFIX in row.metadata or bool(file_paths.candidates(row.text))


def _reaches(new: Entry, old: Entry) -> bool:
    return (old.scope in (ME, new.scope) or new.scope == TEAM) and new.repo in (None, old.repo)
