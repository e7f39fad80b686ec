"""Scores entries by a query's words, as their coverage (see `bm25.py`), allowing for typos."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from string import ascii_lowercase

import numpy as np

from lorelog.entries.row import Row
from lorelog.search import bm25
from lorelog.search.arrays import Floats, Ints
from lorelog.search.columns import MAX_LENGTH_TERMS, EntryColumns
from lorelog.search.passages import passages
from lorelog.search.selection import Selection
from lorelog.search.terms import packed_codes, word_code

_MAX_WORDS = 256
_TYPO_CHARS = range(5, 25)  # shorter words are all one slip from one another
_MAX_TYPOS = 4


class Keywords:
    """One query against one selection."""

    def __init__(
        self,
        columns: EntryColumns,
        selection: Selection,
        words: Sequence[str],
        *,
        familiar: Collection[str] = (),
        optional: Collection[str] = (),
    ) -> None:
        """`familiar` words are not typos. `optional` ones are left out if no entry has them."""
        self._columns = columns
        self._selection = selection
        self._found = dict[int, tuple[Ints, Floats]]()
        self._typos_left = _MAX_TYPOS
        self.weights = dict[int, float]()  # by the code of each term
        for word in list(dict.fromkeys(words))[:_MAX_WORDS]:
            code = word_code(word)
            if not self._holders(code):
                if word in optional:
                    continue
                if word not in familiar:
                    code = self._respelled(word) or code
            self.weights[code] = self.rarity(code)
        self._total = sum(self.weights.values())
        unknown = (weight for code, weight in self.weights.items() if not self._holders(code))
        self.unknown_share = sum(unknown) / (self._total or 1)

    def rarity(self, code: int) -> float:
        """The term's inverse document frequency."""
        return bm25.idf(self._selection.size, self._holders(code))

    def coverage(self) -> Floats:
        """For every slot. A long entry gets credit for words that lie far apart in it."""
        mean_length = self._selection.mean_length
        coverage = np.zeros(len(self._columns), np.float32)
        for code, weight in self.weights.items():
            slots, counts = self._found[code]
            lengths = self._columns.lengths.values.take(slots).astype(np.float32)
            added = bm25.term_coverage(weight / self._total, counts, lengths, mean_length)
            np.add.at(coverage, slots, added)
        return coverage

    def best_passage(self, row: Row) -> tuple[float, int]:
        """The coverage of the passage of a long entry that has the most, and which that is."""
        documents = [
            np.frombuffer(packed_codes(f"{passage} {row.tags}"), "<u4").tolist()
            for passage in passages(row.text)
        ]
        # With the store's statistics, a passage scores what it would as an entry.
        mean_length = self._selection.mean_length
        scores = bm25.coverage(documents, self.weights, mean_length, MAX_LENGTH_TERMS)
        return max(scores), scores.index(max(scores))

    def _holders(self, code: int) -> int:
        if code not in self._found:
            self._found[code] = self._columns.postings.find(code, self._selection.mask)
        return len(self._found[code][0])

    def _respelled(self, word: str) -> int | None:
        """The commonest term that is one slip away from a word that no entry has."""
        if len(word) not in _TYPO_CHARS or not word.isalpha() or not self._typos_left:
            return None
        self._typos_left -= 1
        codes = _one_slip_away(word)
        seen = codes[self._columns.postings.seen(codes)].tolist()
        return max(filter(self._holders, seen), key=self._holders, default=None)


@lru_cache(maxsize=1024)
def _one_slip_away(word: str) -> Ints:
    """Every possible typo is tried, since a list of the store's words would need erasing too."""
    letters = ["", *set(ascii_lowercase if word.isascii() else word)]
    slips = set[str]()
    for at in range(1, len(word) + 1):  # The first letter is seldom the wrong one.
        head, tail = word[:at], word[at:]
        slips.add(head + tail[1:2] + tail[:1] + tail[2:])
        slips.update(head + letter + rest for letter in letters for rest in (tail, tail[1:]))
    return np.array(sorted(set(map(word_code, slips))))
