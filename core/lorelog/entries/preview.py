"""Listing the newest entries while a large catch-up has yet to reach the table.

Making a row costs over ten times as much as reading an entry's time and text. So the waiting runs
are skimmed for those, and the projection takes in only what can bear on the list: every operation
that is no plain entry, the newest entries, and the duplicates of those that show. The caller undoes
that afterwards, so rows are still numbered in the order of the logs.
"""

from array import array
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, compress
from operator import attrgetter, itemgetter
from typing import NamedTuple

import msgspec

from lorelog import limits
from lorelog.base.encoding import prepared
from lorelog.engine.log.operation import SALT_BYTES
from lorelog.engine.log.run import Run
from lorelog.engine.log.run_table import RunTable
from lorelog.entries.content import KEY, EntryKind
from lorelog.entries.projection import Projection
from lorelog.entries.row import Row
from lorelog.entries.table import EntryTable

_WIDENING = 8  # how many times more of the newest are taken in, if a filter has left too few


class _Start(msgspec.Struct, array_like=True, gc=False):
    """The first fields of a `Content`."""

    text: str
    created_us: int


_decode = msgspec.msgpack.Decoder(prepared(_Start)).decode
_payload = itemgetter(slice(SALT_BYTES, None))


class _Skimmed(NamedTuple):
    """A run's plain entries."""

    indexes: Sequence[int]
    created_us: Sequence[int]
    text_hashes: Sequence[int]


class Preview:
    def __init__(self, runs: RunTable, projection: Projection, table: EntryTable) -> None:
        """Skim the waiting runs. A read transaction is enough for that."""
        self._runs, self._projection, self._table = runs, projection, table
        self._change_seq = runs.change_seq()
        self._plain: dict[int, _Skimmed] = {}  # by the run's number, as the next two are
        self._others: dict[int, list[int]] = {}
        self._taken: set[tuple[int, int]] = set()
        self._room = limits.VIEW_BATCH_OPERATIONS  # for what is taken in, under the write lock
        for _, number in projection.waiting():
            self._plain[number], self._others[number] = _skim(runs.get(number))
            self._room -= len(self._others[number]) * limits.VIEW_COST_OF_A_CHANGE
            if self._room < 0:
                return
        times = chain.from_iterable(one.created_us for one in self._plain.values())
        self._newest_us = sorted(times)[: -self._room - 1 : -1]

    def take_in(self, newest: Callable[[], list[Row]], count: int) -> bool:
        """Whether it could make the `count` rows of `newest` what they will be after the catch-up.

        It needs a write transaction. No row may match only because of what its duplicate holds.
        """
        if self._room < 0 or self._runs.change_seq() != self._change_seq:
            return False
        self._projection.take_in_early({n: some for n, some in self._others.items() if some})
        depth = count
        while depth <= len(self._newest_us):
            since_us = self._newest_us[depth - 1]
            self._take(lambda one: map(since_us.__le__, one.created_us))  # noqa: B023
            rows = self._with_duplicates(newest)
            if self._room < 0:
                break
            if len(rows) == count and rows[-1].created_us >= since_us:
                # A retirement names its successor, which may be any entry.
                alike = (row for _, some in self._table.duplicate_sets(rows) for row in some)
                return not any(row.retirements for row in chain(rows, alike))
            depth *= _WIDENING
        return False

    def _with_duplicates(self, newest: Callable[[], list[Row]]) -> list[Row]:
        """A duplicate can hide a row from a filter, and so bring up another."""
        while True:
            rows = newest()
            is_shown = {hash(row.text) for row in rows}.__contains__
            if not self._take(lambda one: map(is_shown, one.text_hashes)):  # noqa: B023
                return rows

    def _take(self, choose: Callable[[_Skimmed], Iterable[bool]]) -> bool:
        """False if none of the chosen entries was new, or if they are too many."""
        chosen: dict[int, list[int]] = {}
        for number, one in self._plain.items():
            for index in compress(one.indexes, choose(one)):
                if (number, index) not in self._taken:
                    self._taken.add((number, index))
                    chosen.setdefault(number, []).append(index)
                    self._room -= 1
            if self._room < 0:
                return False
        self._projection.take_in_early(chosen)
        return bool(chosen)


def _skim(run: Run) -> tuple[_Skimmed, list[int]]:
    """Also gives the indexes of all else. An entry with a key may hide one with any text."""
    kinds, targets, bodies, _ = run.columns
    plain: Sequence[int] = range(len(run))
    if not run.columns.is_plain or KEY.encode() in run.packed:
        key = KEY.encode()
        entries = (i for i in plain if kinds[i] == EntryKind.ENTRY and not targets[i])
        plain = [i for i in entries if bodies[i] and key not in bodies[i]]
        bodies = [bodies[i] for i in plain]
    try:
        starts = list(map(_decode, map(_payload, bodies)))
        times = array("q", map(attrgetter("created_us"), starts))
    except (ValueError, msgspec.DecodeError, RecursionError, OverflowError):
        return _Skimmed((), (), ()), list(range(len(run)))  # Its author wrote one wrongly.
    hashes = array("q", map(hash, map(attrgetter("text"), starts)))
    others = sorted(set(range(len(run))).difference(plain)) if len(plain) < len(run) else []
    return _Skimmed(plain, times, hashes), others
