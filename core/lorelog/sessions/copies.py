"""Finding copies of forgotten texts in other text, in time that grows only with the two together.

Texts are compared by their words, and measured by the weight of those (see `words`). A copy is:

- a whole text, anywhere. A short one could be anyone's words, so it must stand by itself;
- a sentence that has one of a text's sentences, but for a few stock words, and does not deny it;
- in a captured turn, also a sentence that shares a long run of words with a text.

A few words that directly follow a denial are no copy: "never use Python 3.12" is another rule.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import compress, repeat
from typing import NamedTuple
from zlib import crc32

from lorelog import limits
from lorelog.sessions.words import (
    DENIALS,
    STOCK_WORDS,
    in_second_person,
    is_plain,
    sentences_in,
    spans_in,
    weight_of,
    words_in,
)

MARK = "[forgotten]"

_LEAST_WEIGHT = 14  # of a text that is not short, and of a run: "We deploy on Tuesdays"
_SHORT_WORDS = 3  # A text of so few plain words is short, whatever they weigh.
_LONG_RUN_SHARE = 0.6  # of the forgotten sentence
_LONG_RUN_WEIGHT = 30  # is enough, however long that sentence is
_LEAST_OWN_WEIGHT = 12  # of a long run, without what unrelated sentences share too
_OPENING_WEIGHT = 60  # from which the opening of a text is a copy, however it goes on
_REWORDED_WORDS = 3  # stock words that a copy may change, such as "my" to "your"

# What stands before and after a text that is a line, a sentence, a quotation or a label's value.
_BEFORE = re.compile(
    r"(?i)(?:\A|[\n\r\"\u201c\u300c\u3002\uff01\uff1a\uff1f]|[.!?:]\s)[^\w,]*"
    r"(?:(?:no,|yes,|okay|ok|again|also|and|so|actually|please|remember that),? )*\Z"
)
_AFTER = re.compile(r"[ \t*_`')]*(?:[\n\r\"\u201d\u300d\u3002\uff01\uff1f\[]|[.!?]+(?!\w)|\Z)")
_DENIAL = re.compile(r"(?i)(?:\b(?:never|not|avoid|nicht|не)|n['\u2019]t) \Z")
_BEFORE_CHARS = 40
_JOINERS = ("/", "\\", ".", "_", "-")


class _Sentence(NamedTuple):
    start: int  # among the words of all forgotten texts
    stop: int
    weight: int


_NO_SENTENCE = _Sentence(0, 0, 0)


class Copies:
    def __init__(self, texts: Iterable[str]) -> None:
        self._weights: dict[str, int] = {}  # by word
        self._openings: dict[int, bool] = {}  # by hash, whether it is a whole text
        self._words = [""]  # of all texts, with an empty one before and after each
        self._sentences = [_NO_SENTENCE]  # for each of those
        self._is_own = [False]  # the same: it is no stock word, and no later part of a path
        self._runs: dict[int, int] = {}  # by hash, where a run of the least weight starts
        self._least_weight = _LEAST_WEIGHT  # of any copy
        # Every copy has one of these runs, or else one of these words of the shortest texts.
        self.run_hashes, self._keywords = set[int](), set[str]()
        for text in sorted(set(texts), key=lambda text: (len(text), text)):
            self._add(text)

    @property
    def has_tiny_texts(self) -> bool:
        """Whether a text is too short to have a run, so that `run_hashes` cannot find it."""
        return bool(self._keywords)

    def may_have_tiny_text(self, text: str) -> bool:
        folded = text.casefold().replace(",", "")
        return any(word in folded for word in self._keywords)

    def is_in(self, text: str) -> bool:
        """For a text that is kept or deleted whole, and so is a short one's copy only whole."""
        words = words_in(text)
        wholes, runs = self._find(text, words, is_turn=False, is_cut=False)
        return bool(runs) or any(
            len(c) == len(words) or not self._is_short(words, c) for c in wholes
        )

    def erased_from(self, text: str) -> str:
        """For what a person wrote to keep, where a sentence that says something else must stay."""
        return self._erased(text, is_turn=False, is_cut=False)

    def erased_from_turn(self, text: str) -> str:
        """For a captured prompt, reply or tool call, which may have been cut to a limit."""
        is_full = len(text.encode()) > limits.MAX_TURN_BYTES - 4  # as a character has up to four
        is_cut = is_full or len(text) == limits.MAX_SUMMARY_CHARS
        return self._erased(text, is_turn=True, is_cut=is_cut)

    def _add(self, text: str) -> None:
        if not (words := words_in(text)):
            return
        said_back, opening = in_second_person(words), 0
        self._weights |= {w: weight_of(w) for w in {*words, *said_back} if w not in self._weights}
        for word in words:
            self._openings.setdefault(opening := hash((opening, word)), False)
        self._openings[opening] = True
        for wording in (words, said_back):
            self.run_hashes.update(_hashes(wording, self._weigh(wording)))
        if sum(self._weigh(words)) < _LEAST_WEIGHT:
            self._keywords.add(max(filter(str.isascii, words), key=len, default=""))
        self._least_weight = min(self._least_weight, sum(self._weigh(words)))
        if not self._is_short(words, range(len(words))):
            self._add_runs(text, words)
            if said_back[1:] != words[1:]:  # A run finds it if only the first word differs.
                self._add_runs(text, said_back)

    def _add_runs(self, text: str, words: list[str]) -> None:
        weights, spans, first = self._weigh(words), spans_in(text), len(self._words)
        for start, stop in _shortest_runs(weights, range(len(words))):
            self._runs.setdefault(hash(tuple(words[start:stop])), first + start)
        self._words += [*words, ""]
        for word, (start, _) in zip(words, spans, strict=True):
            self._is_own.append(word not in STOCK_WORDS and not text.endswith(_JOINERS, 0, start))
        self._is_own.append(False)
        for one in sentences_in(text, spans):
            weight = sum(weights[one.start : one.stop])
            sentence = _Sentence(first + one.start, first + one.stop, weight)
            self._sentences += repeat(sentence, len(one))
        self._sentences.append(_NO_SENTENCE)

    def _erased(self, text: str, *, is_turn: bool, is_cut: bool) -> str:
        words = words_in(text)
        wholes, runs = self._find(text, words, is_turn=is_turn, is_cut=is_cut)
        if not (wholes or runs):
            return text
        spans, gone = spans_in(text), set[int]()
        for copy in wholes:
            start, end = spans[copy[0]][0], spans[copy[-1]][1]
            if not self._is_short(words, copy) or _stands_alone(text, start, end):
                gone.update(copy)
        # A run takes its sentences along, unless it is a whole copy with a stock word or so more.
        beyond = ([place for place in run if place not in gone] for run in runs)
        in_runs = {
            place
            for places in beyond
            if sum(self._weights[words[place]] for place in places) > _REWORDED_WORDS
            for place in places
        }
        for sentence in sentences_in(text, spans) if in_runs else ():
            if not in_runs.isdisjoint(sentence):
                gone.update(sentence)
        pieces, position = list[str](), 0
        for place in sorted(gone):
            if place - 1 not in gone:
                pieces += (text[position : spans[place][0]], MARK)
            position = spans[place][1]
        return "".join(pieces) + text[position:]

    def _find(
        self, text: str, words: list[str], *, is_turn: bool, is_cut: bool
    ) -> tuple[list[range], list[range]]:
        """The places of the whole copies, and of the runs that are long enough."""
        wholes, runs, weights = list[range](), list[range](), self._weigh(words)
        for known in re.finditer(rb"[^\0]+", weights):
            if sum(known[0]) >= self._least_weight:
                places = range(*known.span())
                wholes += self._wholes(words, weights, places, is_cut=is_cut)
                runs += self._long_runs(words, weights, places, is_turn=is_turn)
        spans = spans_in(text) if wholes or runs else []

        def counts(copy: range) -> bool:
            start = spans[copy.start][0]
            return (
                sum(weights[copy.start : copy.stop]) >= _LONG_RUN_WEIGHT
                or not is_plain(words[copy.start])  # as in "call 555 0100, not 555 0199"
                or not _DENIAL.search(text, max(start - _BEFORE_CHARS, 0), start)
            )

        return [*filter(counts, wholes)], [*filter(counts, runs)]

    def _wholes(
        self, words: list[str], weights: bytes, places: range, *, is_cut: bool
    ) -> Iterator[range]:
        start = places.start
        while start < places.stop:
            stop, opening, weight = start, 0, 0
            while (
                stop < places.stop and (opening := hash((opening, words[stop]))) in self._openings
            ):
                stop, weight = stop + 1, weight + weights[stop]
                if self._openings[opening] and weight < _OPENING_WEIGHT:
                    yield range(start, stop)
            if is_cut and stop >= len(words) - 1 and weight >= _LEAST_WEIGHT:
                yield range(start, len(words))  # The last word may be cut in two.
            elif weight >= _OPENING_WEIGHT:
                yield range(start, stop)
            start = stop if weight >= _OPENING_WEIGHT else start + 1

    def _long_runs(
        self, words: list[str], weights: bytes, places: range, *, is_turn: bool
    ) -> Iterator[range]:
        """Each short run that a text has too is followed both ways, as far as the two agree."""
        theirs, reached = self._words, places.start
        for start, stop in _shortest_runs(weights, places):
            at = self._runs.get(hash(tuple(words[start:stop])))
            if at is None or stop <= reached:
                continue
            offset, least = at - start, max(places.start, start - _OPENING_WEIGHT)
            while start > least and words[start - 1] == theirs[offset + start - 1]:
                start -= 1
            while stop < places.stop and words[stop] == theirs[offset + stop]:
                stop += 1
            run, sentence = range(offset + start, offset + stop), self._sentences[at]
            # With another number it is another fact: port 5433 is not port 543.
            differs = stop < len(words) and _are_numbers(words[stop], theirs[offset + stop])
            is_denied = start > 0 and words[start - 1] in DENIALS
            if (
                sum(weights[start:stop]) >= _OPENING_WEIGHT
                or (not is_denied and self._says_the_same(run, sentence))
                or (is_turn and not differs and self._is_long(run, sentence))
            ):
                reached = stop
                yield range(start, stop)

    def _says_the_same(self, run: range, sentence: _Sentence) -> bool:
        """Whether a run of the forgotten words lacks only a few stock words of their sentence."""
        before, after = range(sentence.start, run.start), range(run.stop, sentence.stop)
        if len(before) + len(after) > _REWORDED_WORDS:
            return False
        lacking = {self._words[place] for place in (*before, *after)}
        return lacking <= STOCK_WORDS and lacking.isdisjoint(DENIALS)

    def _is_long(self, run: range, sentence: _Sentence) -> bool:
        weights = self._weigh(self._words[run.start : run.stop])
        own_weight = sum(compress(weights, self._is_own[run.start : run.stop]))
        needed = min(sentence.weight * _LONG_RUN_SHARE, _LONG_RUN_WEIGHT)
        return own_weight >= _LEAST_OWN_WEIGHT and sum(weights) >= needed

    def _is_short(self, words: list[str], copy: range) -> bool:
        some = words[copy.start : copy.stop]
        is_few = len(some) <= _SHORT_WORDS and all(map(is_plain, some))
        return is_few or sum(self._weigh(some)) < _LEAST_WEIGHT

    def _weigh(self, words: list[str]) -> bytes:
        """A word that no forgotten text has weighs nothing."""
        return bytes(map(self._weights.get, words, repeat(0)))


def run_hashes(text: str) -> Iterator[int]:
    """Those of the text's shortest runs that could be part of a copy."""
    words = words_in(text)
    return _hashes(words, bytes(map(_known_weight, words)))


_known_weight = lru_cache(4_096)(weight_of)


def _hashes(words: list[str], weights: bytes) -> Iterator[int]:
    """SQLite stores each in four bytes."""
    runs = _shortest_runs(weights, range(len(words)))
    return (crc32(" ".join(words[start:stop]).encode()) >> 1 for start, stop in runs)


def _shortest_runs(weights: bytes, places: range) -> Iterator[tuple[int, int]]:
    """From each place, the start and stop of the fewest words that have the least weight."""
    stop, weight = places.start, 0
    for start in places:
        while weight < _LEAST_WEIGHT and stop < places.stop:
            stop, weight = stop + 1, weight + weights[stop]
        if weight >= _LEAST_WEIGHT:
            yield start, stop
        weight -= weights[start]


def _are_numbers(*words: str) -> bool:
    return all(word[:1].isdigit() for word in words)


def _stands_alone(text: str, start: int, end: int) -> bool:
    return bool(
        _BEFORE.search(text, max(start - _BEFORE_CHARS, 0), start) and _AFTER.match(text, end)
    )
