"""Telling which lines without a mark are really new.

An editor that does not reload saves the same typed line again and again, perhaps after its entry
was edited or forgotten. A forget erases the text, so all that is known of such a line is its length
and that this copy had it. Where that leaves doubt, the line becomes a comment that asks the user.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from lorelog.memory_file.edits import EntryVersions, likeness
from lorelog.memory_file.lines import Line
from lorelog.memory_file.table import Saved

_LEAST_LIKENESS = 0.75
_MAX_COMPARISONS = 2_500


@dataclass
class Sorted:
    known: list[tuple[Line, Saved]] = field(default_factory=list)
    continued: list[tuple[Line, Saved]] = field(default_factory=list)  # saved when half typed
    forgotten: list[Line] = field(default_factory=list)
    doubtful: list[Line] = field(default_factory=list)
    new: list[Line] = field(default_factory=list)
    reworded: list[Saved] = field(default_factory=list)  # A new line seems to stand in for each.
    unused: list[Saved] = field(default_factory=list)  # forgotten, and no longer in the copy


def sort(
    lines: Sequence[Line],
    changed: Sequence[Line],
    earlier: Iterable[Saved],
    history: Callable[[str], EntryVersions | None],
) -> Sorted:
    """`changed` are the copy's changed lines with marks, and `earlier` what it has saved before.

    `history` is None for an entry that is gone.
    """
    result, alive, gone = Sorted(), dict[str, Saved](), list[Saved]()
    for saved in earlier:
        if saved.typed_chars is not None and (past := history(saved.mark)):
            alive[past.text_at([saved.version])] = saved
        elif saved.typed_chars is not None:
            gone.append(saved)
    result.known = [(line, alive[line.text]) for line in lines if line.text in alive]
    rest = [line for line in lines if line.text not in alive]
    for line, _ in result.known:
        alive.pop(line.text, None)

    found = Counter(map(len, {line.text for line in rest}))
    lengths = Counter(saved.typed_chars or 0 for saved in gone)
    result.unused = [saved for saved in gone if saved.typed_chars not in found]
    is_unexplained = bool(lengths - found)  # A forgotten line may have been changed since.
    if (len(rest) + len(changed)) * len(alive) > _MAX_COMPARISONS:
        alive.clear()
    for line in rest:
        chars = len(line.text)
        if found[chars] <= lengths[chars]:
            result.forgotten.append(line)
        elif start := next(filter(line.text.startswith, alive), None):
            result.continued.append((line, alive.pop(start)))
        elif is_unexplained or lengths[chars]:
            result.doubtful.append(line)
        else:
            result.new.append(line)
            alike = [text for text in alive if likeness(text, line.text) >= _LEAST_LIKENESS]
            result.reworded += map(alive.pop, alike[:1])
    # What seemed a new line was the start of a changed one, in a save that was under way.
    result.reworded += (
        alive[text] for text in alive if any(c.text.startswith(text) for c in changed)
    )
    return result
