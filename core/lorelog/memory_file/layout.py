"""Keeping the user's order, blank lines and comments from one file to the next.

A layout is a list of lines, in which any with a mark holds the place of that entry's line.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from lorelog.memory_file import lines
from lorelog.memory_file.erasure import Erasure


def joined(layouts: Sequence[list[str]]) -> list[str]:
    """The first, and the comments that only the others have."""
    first, *others = ["\n".join(layout).split("\n") for layout in layouts] or [[]]
    comments = dict.fromkeys(line for other in others for line in other if lines.is_comment(line))
    known = {*first, "#"} if comments else ()
    return first + [c for c in comments if c not in known and not c.startswith(lines.REMARK)]


def filled(
    layout: Iterable[str], fresh: Mapping[str, str], left: Collection[str] | None, erasure: Erasure
) -> Iterator[str]:
    """`fresh` lines go to their places, or else last. `left` are out of date; None means all."""
    unplaced = dict(fresh)
    for line in layout:
        if lines.is_comment(line):
            yield from filter(None, [erasure.cleaned(line)])
        elif (mark := lines.mark_in(line)) in unplaced:
            yield unplaced.pop(mark)
        elif not line or (left is not None and mark not in left):
            yield line
    yield from unplaced.values()
