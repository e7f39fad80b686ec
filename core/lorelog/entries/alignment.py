"""Which line of a text became which line of its edited version."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import product, zip_longest

Pair = tuple[int | None, int | None]  # an old line and a new one; None for an insertion or deletion

_LEAST_LIKENESS = 0.5
_MOST_PAIRS_COMPARED = 400
_COMPARED_CHARS = 200


def changes(old: Sequence[str], new: Sequence[str], unsettled: set[int]) -> Iterator[Pair]:
    """Every line in order, the unchanged ones too. An `unsettled` old line equals no new one."""
    keys = [place if place in unsettled else line for place, line in enumerate(old)]
    for kind, *bounds in SequenceMatcher[object](None, keys, new).get_opcodes():
        olds, news = range(*bounds[:2]), range(*bounds[2:])
        yield from (
            zip(olds, news, strict=True) if kind == "equal" else _paired(old, new, olds, news)
        )


def _paired(old: Sequence[str], new: Sequence[str], olds: range, news: range) -> Iterator[Pair]:
    """Lines that resemble each other are the same line. The rest pair up in order."""

    def likeness(pair: tuple[int, int]) -> float:
        one, other = old[pair[0]][:_COMPARED_CHARS], new[pair[1]][:_COMPARED_CHARS]
        return SequenceMatcher(None, one, other, autojunk=False).ratio()

    if 1 < len(olds) * len(news) <= _MOST_PAIRS_COMPARED:
        was, now = best = max(product(olds, news), key=likeness)
        if likeness(best) >= _LEAST_LIKENESS:
            yield from _paired(old, new, range(olds.start, was), range(news.start, now))
            yield best
            yield from _paired(old, new, range(was + 1, olds.stop), range(now + 1, news.stop))
            return
    yield from zip_longest(olds, news)
