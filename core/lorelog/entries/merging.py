"""Merging concurrent edits of one entry, by replaying them into a small Automerge document.

Each edit is replayed on top of its parents with its own id as the actor, so every device builds the
same document. All but the text merges by key. The text merges by line and never by
character, which would make `port 65433` out of `port 5433` and `port 6543`: the text is a list of
lines, each a map from version id to text, and an edit swaps the versions that it saw for its own.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from automerge.core import ROOT, Document, ObjType, ScalarType
from msgspec.structs import replace

from lorelog.entries import alignment
from lorelog.entries.content import Content, Edit
from lorelog.entries.delta import keys_of, with_keys

if TYPE_CHECKING:
    from automerge._automerge import Transaction

_LINES = "lines"

Line = dict[str, str]  # text by version id
Choices = list[tuple[bytes, str]]  # a line's different texts, each with the version that gave it


def merge(ordered: Mapping[bytes, Edit], heads: Sequence[bytes]) -> tuple[Content, list[Choices]]:
    """The merged content, and each line's choices. If there are several, the text has them all.

    `ordered` has, by id, the heads and all their ancestors at hand, parents first.
    """
    blank = Document(b"\0")
    with blank.transaction() as change:
        lines = change.put_object(ROOT, _LINES, ObjType.List)
    whole = Document(b"\0")
    whole.merge(blank)
    ends: dict[bytes, list[bytes]] = {}
    pasts: dict[bytes, set[bytes]] = {}  # each version with its ancestors
    for id, edit in ordered.items():
        parents = [parent for parent in edit.parents if parent in ends]
        seen = sorted({end for parent in parents for end in ends[parent]}) or blank.get_heads()
        document = whole.fork_at(seen)  # type: ignore[attr-defined]  # missing from the stubs
        document.set_actor(id)
        _replay(document, lines, id.hex(), edit.content)
        whole.merge(document)
        ends[id] = document.get_heads()
        pasts[id] = {id}.union(*(pasts[parent] for parent in parents))

    if set.intersection(*(pasts[head] for head in heads)):
        # A line's maker is the first version to have it.
        makers = {slot: id for id in reversed(ends) for _, slot in whole.values(lines, ends[id])}
        shown = [(makers[slot], line) for slot, line in _read_lines(whole, lines) if line]
        merged = list(_without_repeated_lines(shown, pasts))
    else:  # With no common ancestor, nothing says which lines each side changed.
        merged = [_whole_texts(ordered, heads)]
    choices = [_choices(line) for line in merged]
    text = "\n".join(text for choice in choices for _, text in choice)
    if not text.strip():  # Each side deleted what the other kept.
        choices = [_choices(_whole_texts(ordered, heads))]
        text = "\n".join(text for _, text in choices[0])
    content = with_keys(replace(ordered[heads[0]].content, text=text), _read_keys(whole))
    return content, choices


def _whole_texts(ordered: Mapping[bytes, Edit], heads: Sequence[bytes]) -> Line:
    """Each head's text under the first version to have it, since the head may only add a tag."""
    first = {ordered[id].content.text: id.hex() for id in reversed([*ordered])}
    return {first[text]: text for text in (ordered[head].content.text for head in heads)}


def _without_repeated_lines(
    shown: list[tuple[bytes, Line]], pasts: dict[bytes, set[bytes]]
) -> Iterator[Line]:
    """Lines that concurrent edits inserted alike, at the same place, show once."""
    before, texts_before = b"", list[set[str]]()
    for maker, group in groupby(shown, key=lambda made: made[0]):
        block = [line for _, line in group]
        texts = [set(line.values()) for line in block]
        if texts != texts_before or before in pasts[maker] or maker in pasts[before]:
            yield from block
        before, texts_before = maker, texts


def _choices(line: Line) -> Choices:
    """The different texts of a line, each with the first version that gave it."""
    first = {text: bytes.fromhex(id) for id, text in sorted(line.items(), reverse=True)}
    return [(id, text) for text, id in sorted(first.items())]


def _replay(document: Document, lines: bytes, version: str, content: Content) -> None:
    """Make the changes that turn what the document shows into a version's content."""
    before, after = _read_keys(document), keys_of(content)
    slots = _read_lines(document, lines)
    with document.transaction() as change:
        for key in sorted(before.keys() - after.keys()):
            change.delete(ROOT, key)
        for key, value in sorted(after.items() - before.items()):
            change.put(ROOT, key, ScalarType.Str, value)
        _replay_text(change, lines, slots, version, content.text.split("\n"))


def _replay_text(
    change: "Transaction",
    lines: bytes,
    slots: list[tuple[bytes, Line]],
    version: str,
    new: list[str],
) -> None:
    # A deleted line stays as an empty slot, so that a concurrent change to it survives.
    shown = [(place, slot, line) for place, (slot, line) in enumerate(slots) if line]
    old = [min(line.values()) for _, _, line in shown]
    contested = {at for at, (_, _, line) in enumerate(shown) if len(set(line.values())) > 1}
    after, inserted = -1, 0  # the place of the last old line passed, and how many have been added
    for was, now in alignment.changes(old, new, contested):
        if was is None:
            slot = change.insert_object(lines, after + 1 + inserted, ObjType.Map)
            inserted += 1
        else:
            after, slot, line = shown[was]
            if now is not None and was not in contested and old[was] == new[now]:
                continue
            for seen in line:
                change.delete(slot, seen)
        if now is not None:
            change.put(slot, version, ScalarType.Str, new[now])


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
