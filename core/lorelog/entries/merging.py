"""Merging concurrent edits of one entry, by replaying them into a small Automerge document.

Each edit is replayed on top of its parents, and its id as the actor breaks ties, so every device
builds the same document. All but the text merges by key. The text merges by line and never by
character, which would make `port 65433` out of `port 5433` and `port 6543`: the text is a list of
lines, each a map from version id to text, and an edit swaps the versions that it saw for its own.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import accumulate, groupby, pairwise
from operator import and_, or_

from automerge.core import ROOT, Document, ObjType, ScalarType
from msgspec.structs import replace

from lorelog.entries import alignment
from lorelog.entries.content import Content, Edit
from lorelog.entries.delta import keys_of, with_keys

_LINES = "lines"

Line = dict[str, str]  # text by version id
Shown = list[tuple[bytes, Line]]  # each line with the version that inserted it
Choices = list[tuple[bytes, str]]  # a line's different texts, each with the version that gave it


def merge(ordered: Mapping[bytes, Edit], heads: Sequence[bytes]) -> tuple[Content, list[Choices]]:
    """The merged content, and each line's choices. If there are several, the text has them all.

    `ordered` has, by id, the heads and all their ancestors at hand, parents first.
    """
    bits = {id: 1 << place for place, id in enumerate(ordered)}
    pasts: dict[bytes, int] = {}  # the bits of each version and its ancestors
    for id, edit in ordered.items():
        pasts[id] = reduce(or_, (pasts.get(parent, 0) for parent in edit.parents), bits[id])

    keys: dict[str, str] = {}
    shown: Shown = []
    for stretch in _stretches(ordered, pasts):
        keys, shown = _replayed(stretch, keys, shown)

    def are_concurrent(one: bytes, other: bytes) -> bool:
        return not (bits[one] & pasts[other] or bits[other] & pasts[one])

    if reduce(and_, (pasts[head] for head in heads)):
        merged = list(_without_repeated_lines(shown, are_concurrent))
    else:  # With no common ancestor, nothing says which lines each side changed.
        merged = [_whole_texts(ordered, heads)]
    choices = [_choices(line) for line in merged]
    text = "\n".join(text for choice in choices for _, text in choice)
    if not text.strip():  # Each side deleted what the other kept.
        choices = [_choices(_whole_texts(ordered, heads))]
        text = "\n".join(text for _, text in choices[0])
    content = with_keys(replace(ordered[heads[0]].content, text=text), keys)
    return content, choices


def _stretches(
    ordered: Mapping[bytes, Edit], pasts: dict[bytes, int]
) -> Iterator[dict[bytes, Edit]]:
    """Cut the versions where branches join and all later ones have seen all earlier ones.

    Each stretch gets a new document, since a document grows slower with all that it has held.
    """
    edits = [*ordered.items()]
    seen_from = [*accumulate(reversed(pasts.values()), and_)][::-1]  # by all, from each place on
    joins = (place for place, (_, edit) in enumerate(edits) if place and len(edit.parents) > 1)
    cuts = [place for place in joins if not ~seen_from[place] & ((1 << place) - 1)]
    return (dict(edits[start:stop]) for start, stop in pairwise([0, *cuts, len(edits)]))


def _replayed(
    ordered: Mapping[bytes, Edit], keys: dict[str, str], shown: Shown
) -> tuple[dict[str, str], Shown]:
    """What these keys and lines become. A version's last child goes on in its document."""
    start = Document(b"\0")
    with start.transaction() as change:
        for key, value in keys.items():
            change.put(ROOT, key, ScalarType.Str, value)
        lines = change.put_object(ROOT, _LINES, ObjType.List)
        for place, (_, line) in enumerate(shown):
            slot = change.insert_object(lines, place, ObjType.Map)
            for version, text in line.items():
                change.put(slot, version, ScalarType.Str, text)
    whole, branches = start.fork(), dict[bytes, _Branch]()
    ends: dict[bytes, list[bytes]] = {}  # the document's heads after each version that adds a line
    children = Counter(parent for edit in ordered.values() for parent in set(edit.parents))
    for id, edit in ordered.items():
        parents = {parent: branches[parent] for parent in edit.parents if parent in branches}
        children.subtract(parents.keys())
        finished = [branches.pop(parent) for parent in parents if not children[parent]]
        if len(finished) == len(parents) == 1:
            branch = finished[0]
        else:
            first, *others = [one.document for one in parents.values()] or [start]
            document = first.fork()
            for other in others:
                document.merge(other)
            branch = _Branch(document, lines, id)
        if branch.replay(id, edit.content):
            ends[id] = branch.document.get_heads()
        if children[id]:
            branches[id] = branch
        else:
            whole.merge(branch.document)
    makers = {slot: id for id in reversed(ends) for _, slot in whole.values(lines, ends[id])}
    earlier = zip(whole.values(lines, start.get_heads()), shown, strict=True)
    makers |= {slot: maker for (_, slot), (maker, _) in earlier}
    now = [(makers[slot], line) for slot, line in _read_lines(whole, lines) if line]
    return _read_keys(whole), now


class _Branch:
    """A document with what it shows, since reading that passes over all that was ever deleted."""

    def __init__(self, document: Document, lines: bytes, actor: bytes) -> None:
        document.set_actor(actor)
        self.document, self._lines = document, lines
        self._keys, self._slots = _read_keys(document), _read_lines(document, lines)

    def replay(self, id: bytes, content: Content) -> bool:
        """Turn what the document shows into a version's content. True if that adds a line."""
        before, after, new = self._keys, keys_of(content), content.text.split("\n")
        # A deleted line stays as an empty slot, so that a concurrent change to it survives.
        shown = [(place, slot, line) for place, (slot, line) in enumerate(self._slots) if line]
        old = [min(line.values()) for _, _, line in shown]
        contested = {at for at, (_, _, line) in enumerate(shown) if len(set(line.values())) > 1}
        pairs = list(alignment.changes(old, new, contested))
        # Each actor slows all later changes, and only keys and new lines can tie.
        if before != after or any(was is None for was, _ in pairs):
            self.document.set_actor(id)
        passed, inserted = -1, 0  # the place of the last old line, and how many have been added
        with self.document.transaction() as change:
            for key in sorted(before.keys() - after.keys()):
                change.delete(ROOT, key)
            for key, value in sorted(after.items() - before.items()):
                change.put(ROOT, key, ScalarType.Str, value)
            for was, now in pairs:
                if was is None:
                    place = passed + 1 + inserted
                    slot, line = change.insert_object(self._lines, place, ObjType.Map), Line()
                    self._slots.insert(place, (slot, line))
                    inserted += 1
                else:
                    passed, slot, line = shown[was]
                    if now is not None and was not in contested and old[was] == new[now]:
                        continue
                    for seen in line:
                        change.delete(slot, seen)
                    line.clear()
                if now is not None:
                    change.put(slot, id.hex(), ScalarType.Str, new[now])
                    line[id.hex()] = new[now]
        self._keys = after
        return inserted > 0


def _whole_texts(ordered: Mapping[bytes, Edit], heads: Sequence[bytes]) -> Line:
    """Each head's text under the first version to have it, since the head may only add a tag."""
    first = {ordered[id].content.text: id.hex() for id in reversed([*ordered])}
    return {first[text]: text for text in (ordered[head].content.text for head in heads)}


def _without_repeated_lines(
    shown: Shown, are_concurrent: Callable[[bytes, bytes], bool]
) -> Iterator[Line]:
    """Lines that concurrent edits inserted alike, at the same place, show once."""
    before, texts_before = b"", list[set[str]]()
    for maker, group in groupby(shown, key=lambda made: made[0]):
        block = [line for _, line in group]
        texts = [set(line.values()) for line in block]
        if texts != texts_before or not are_concurrent(before, maker):
            yield from block
        before, texts_before = maker, texts


def _choices(line: Line) -> Choices:
    """The different texts of a line, each with the first version that gave it."""
    first = {text: bytes.fromhex(id) for id, text in sorted(line.items(), reverse=True)}
    return [(id, text) for text, id in sorted(first.items())]


def _read_lines(document: Document, lines: bytes) -> list[tuple[bytes, Line]]:
    return [(slot, _read_map(document, slot)) for _, slot in document.values(lines)]


def _read_keys(document: Document) -> dict[str, str]:
    return _read_map(document, ROOT)


def _read_map(document: Document, map_id: bytes) -> dict[str, str]:
    values = (value for value, _ in document.values(map_id))
    return {
        key: str(value[1])
        for key, value in zip(document.keys(map_id), values, strict=True)
        if isinstance(value, tuple)
    }
