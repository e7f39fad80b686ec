"""What a file gave at its last import, compared with what it says now.

For each file the home keeps the ids of its entries in order, and the length of each text. A length
cannot confirm a guess at a forgotten text, but within one file it nearly always tells the row.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import batched

from lorelog import limits
from lorelog.engine.log.operation import NewOperation
from lorelog.engine.roster.access import ME
from lorelog.entries import lifecycle
from lorelog.entries.content import EntryKind, source_in
from lorelog.entries.filters import Filters
from lorelog.entries.lineage_table import origin_of
from lorelog.entries.reader import Reader
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.entries.writer import Writer
from lorelog.import_export.dedupe import DROPPED, Arrival, Deduplicator, was_dropped
from lorelog.import_export.source_files import SourceFile

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
_LEAST_LIKENESS = 0.5
_LEAST_MARGIN = 0.1  # over the next most like
_MOST_PAIRS = 2_500  # that are compared in one file
_MOST_WORDS = 200


@dataclass
class Changes:
    stale: list[tuple[Row, Arrival | None]] = field(default_factory=list)  # with their successors
    is_other_file: bool = False  # It has the name of an earlier file, and nothing else of it.


class FileHistory:
    """For one file in one import. All calls need an open transaction."""

    def __init__(
        self,
        file: SourceFile,
        repo: str | None,
        store: EntryStore,
        reader: Reader,
        deduplicator: Deduplicator,
    ) -> None:
        """`repo` is that of the entries which name none."""
        self.file, self._repo = file, repo
        self.said: list[Arrival] = []
        self.new: list[Arrival] = []
        self.doubtful: list[Arrival] = []  # new, or else forgotten
        self.skipped: dict[int, bytes] = {}  # by place, the forgotten entry that a row stands for
        self._store, self._reader, self._deduplicator = store, reader, deduplicator
        self._lineage = store.projection.lineage
        # In a repository, it is the same file in every clone and under every name of that. Given
        # to another repository or namespace, it counts as another file.
        own, namespace = self._names(file.repo), reader.namespace(None) or ""
        places = [*((name, file.name) for name in own), ("", str(file.path))]
        targets = [""] if not repo or repo in own else self._names(repo)
        self._keys = [_key(*place, target, namespace) for place in places for target in targets]
        self.origin = self._keys[0] if own else None  # tells the user's other computers
        self._earlier = self._lineage.given_by(self._keys)
        ids = [id for id, _ in self._earlier]
        ids += (id for key in self._keys for id in self._lineage.imported_from(key))
        self._rows = self._present(list(dict.fromkeys(ids)))
        self._forgotten = defaultdict[int, list[tuple[int, bytes]]](list)  # by length
        for place, (id, length) in enumerate(self._earlier):
            if id not in self._rows and deduplicator.is_forgotten(id):
                self._forgotten[length].append((place, id))
        self._retired = {
            r.text: r.id for r in self._rows.values() if r.retired and not was_dropped(r)
        }

    def retired_as(self, one: Arrival) -> bytes | None:
        """The entry with this text that a person retired, whatever its tags were."""
        return self._retired.get(one.content.text)

    def may_be_forgotten(self, one: Arrival) -> bool:
        is_note = len(self._earlier) == 1 and bool(self._forgotten) and one.record.is_whole_file
        return not one.record.origin and (is_note or len(one.content.text) in self._forgotten)

    def settle_doubts(self) -> tuple[list[Arrival], list[Arrival]]:
        """The rows that were forgotten, and the others. Each forgotten entry takes the nearest."""
        if not self.doubtful:
            return [], []
        places = {id(one): place for place, one in enumerate(self.said)}
        by_length = defaultdict[int, list[int]](list)
        for one in self.doubtful:
            length = self._earlier[0][1] if one.record.is_whole_file else len(one.content.text)
            by_length[length].append(places[id(one)])
        for length, left in by_length.items():
            for place, entry in self._forgotten.get(length, [])[: len(left)]:
                at = bisect_left(left, place)
                near = range(max(at - 1, 0), min(at + 1, len(left)))
                self.skipped[left.pop(min((abs(left[n] - place), n) for n in near)[1])] = entry
        others = [one for one in self.doubtful if places[id(one)] not in self.skipped]
        return [self.said[place] for place in sorted(self.skipped)], others

    def changes(self, still_said: set[bytes]) -> Changes:
        """What it gave to a repository or namespace that it says nothing of now is left alone."""
        repos = {self._repo, *(one.content.repo for one in self.said)}
        namespaces = {self._reader.namespace(None), *(one.content.namespace for one in self.said)}
        is_mine = self._store.access().is_mine
        gone = {
            row.id: row
            for id, row in self._rows.items()
            if not (id in still_said or row.id in still_said)
            and is_mine(row.device)
            and (row.repo in repos and row.namespace in namespaces)
            and self._is_as_imported(row)
        }
        if not gone:
            return Changes()
        ids = [id for id, row in self._rows.items() if row.id in gone]
        for id in self._lineage.given_by_others(ids + list(gone), self._keys):
            gone.pop(self._rows[id].id if id in self._rows else id, None)
        successors = self._successors(list(gone.values()))
        texts = {row.text for row in self._rows.values()}
        is_same = (
            self.file.is_prose
            or not self.said
            or any(one.content.text in texts or self._earlier_ids(one) for one in self.said)
        )
        if gone and not is_same and not (successors and len(self.said) == len(gone) == 1):
            return Changes(is_other_file=True)
        return Changes([(row, successors.get(row.id)) for row in gone.values()])

    def retire(self, stale: list[tuple[Row, Arrival | None]], writer: Writer) -> int:
        """Only these rows, and not their duplicates, which may be a teammate's. Returns a count."""
        for row in {(row.scope, row.repo): row for row, _ in stale}.values():
            writer.repos.require_edit(row, row.repo, new_text=False)
        retired = 0
        for batch in batched(stale, limits.BULK_BATCH_ENTRIES, strict=False):
            with self._store.writing():
                # Someone may have edited or forgotten an entry since the comparison.
                held = self._store.entries.with_ids([row.id for row, _ in batch]).values()
                untouched = {row.id for row in held if self._is_as_imported(row)}
                self._retire([(row, new) for row, new in batch if row.id in untouched])
            retired += len(untouched)
        return retired

    def _retire(self, stale: list[tuple[Row, Arrival | None]]) -> None:
        now, by_scope = self._store.clock(), defaultdict[bytes, list[NewOperation]](list)
        for row, new in stale:
            scope, ref = self._reader.ref(row)
            successor = self._deduplicator.id_of(new) if new else None
            body = lifecycle.Retire(now, successor=successor, reason=DROPPED)
            by_scope[scope].append(lifecycle.operation(body, ref))
        for scope, operations in by_scope.items():
            self._store.replica.append(scope, operations)

    def keep(self, *, replaces: bool) -> None:
        """Note what the file gave. Unless all of it was compared, what it gave before stays too."""
        given = dict[bytes, int]()
        for place, one in enumerate(self.said):
            if id := self.skipped.get(place) or self._deduplicator.id_of(one):
                given.setdefault(id, len(one.content.text))
        for id, length in () if replaces else self._earlier:
            given.setdefault(id, length)
        self._lineage.set_given(self._keys, list(given.items()))

    def _names(self, repo: str | None) -> list[str]:
        """The current one first."""
        if not repo:
            return []
        earlier = self._reader.filter(Filters(repo=repo)).repos or ()
        return list(dict.fromkeys(filter(None, [self._reader.current_name(repo), *earlier])))

    def _present(self, ids: list[bytes]) -> dict[bytes, Row]:
        """An entry that has been shared since goes on as its copy."""
        rows = self._store.entries.with_ids(ids)
        for id in (id for id in ids if id not in rows):
            for link in self._lineage.links_from_ids_between(id, id):
                if copy := self._store.entries.with_id(link.copy.id):
                    rows[id] = copy
        return rows

    def _is_as_imported(self, row: Row) -> bool:
        """False if it is retired, or if a person wrote it, reworded it or unretired it."""
        acts = self._store.replica.ledger.headers.naming_id(row.id)
        is_unretired = any(header.kind == EntryKind.UNRETIRE for header in acts)
        is_changed = row.retired or row.editors or is_unretired
        return source_in(row.metadata) is not None and not is_changed

    def _earlier_ids(self, one: Arrival) -> list[bytes]:
        ids = self._lineage.imported_from(one.record.origin) if one.record.origin else []
        return [self._rows[id].id for id in ids if id in self._rows]

    def _successors(self, gone: list[Row]) -> dict[bytes, Arrival]:
        """A row replaces an entry that has its id, or if each is by far the most like the other."""
        found = {id: one for one in (self.new if gone else ()) for id in self._earlier_ids(one)}
        old = [row for row in gone if row.id not in found]
        new = [one for one in self.new if not one.record.origin]
        if len(old) == len(new) == 1 and new[0].record.is_whole_file:
            found[old[0].id] = new[0]
        elif len(old) * len(new) <= _MOST_PAIRS:
            scores = [[_likeness(row.text, one) for one in new] for row in old]
            for row, own in zip(old, scores, strict=True):
                if (best := _clear_best(own)) is not None:
                    column = [line[best] for line in scores]
                    if (back := _clear_best(column)) is not None and old[back] is row:
                        found[row.id] = new[best]
        # Whoever loses the old entry must get the new one.
        return {
            row.id: one
            for row in gone
            if (one := found.get(row.id)) and one.content.repo in (None, row.repo)
            if row.scope in (one.scope, ME) and row.namespace == one.content.namespace
        }


def _key(*parts: str) -> bytes:
    return origin_of("\0".join(("file", *parts)).encode(errors="surrogateescape"))


def _likeness(old: str, one: Arrival) -> float:
    """The headings that both stand under make any two alike, so those are left out."""
    new, own = one.content.text, one.record.own_text
    if own and old.endswith(f" {own}"):
        return 1.0  # It has only moved to another heading.
    context = new.rpartition(own)[0] if own else ""
    texts = (text.removeprefix(context) if old.startswith(context) else text for text in (old, new))
    first, second = (
        _WORD.findall(text[: 20 * _MOST_WORDS].casefold())[:_MOST_WORDS] for text in texts
    )
    ratio = SequenceMatcher(None, first, second, autojunk=False).ratio()
    return ratio if old.startswith(context) else 0.0


def _clear_best(scores: list[float]) -> int | None:
    best, second, *_ = [*sorted(scores, reverse=True), 0.0, 0.0]
    is_clear = best >= _LEAST_LIKENESS and best - second >= _LEAST_MARGIN
    return scores.index(best) if is_clear else None
