"""An entry's versions, and the one that they add up to."""

from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter

from lorelog.entries.content import Content, Edit, read_body
from lorelog.log.operation import Header, Kind


@dataclass(frozen=True)
class Revision:
    header: Header
    edit: Edit  # for the original: its content, with no parents
    counts: bool  # one that does not is still the ancestor of those that do

    @property
    def id(self) -> bytes:
        return self.header.ref.id

    @property
    def content(self) -> Content:
        return self.edit.content


Conflict = tuple[tuple[Revision, str], ...]  # the different texts that one line has been given


@dataclass(frozen=True)
class Current:
    content: Content
    heads: tuple[Revision, ...]
    conflicts: tuple[Conflict, ...] = ()


def read_revision(header: Header, payload: bytes, *, counts: bool = True) -> Revision | None:
    """None for an operation that is no version of an entry, or whose body is absent."""
    edit = read_body(payload, Edit) if header.kind == Kind.EDIT else None
    if header.kind == Kind.ENTRY and (content := read_body(payload, Content)):
        edit = Edit((), content, content.created_us, content.agent, content.session)
    return Revision(header, edit, counts) if edit else None


def in_order(revisions: Sequence[Revision]) -> list[Revision]:
    """Parents first, and otherwise by the time that each claims."""
    by_id = {revision.id: revision for revision in revisions}
    sorter = TopologicalSorter({r.id: by_id.keys() & r.edit.parents for r in revisions})
    sorter.prepare()
    ordered: list[Revision] = []
    while ready := sorter.get_ready():
        ordered += sorted(map(by_id.__getitem__, ready), key=lambda r: (r.edit.edited_us, r.id))
        sorter.done(*ready)
    return ordered


def current(revisions: Sequence[Revision]) -> Current | None:
    """The same on every device that holds the same versions, whatever their clocks say."""
    ordered = in_order(revisions)
    superseded: set[bytes] = set()
    heads = []
    for revision in reversed(ordered):
        if revision.counts or revision.id in superseded:
            superseded.update(revision.edit.parents)
            if revision.id not in superseded:
                heads.append(revision)
    # Every edit comes after the original, even if the edits in between are missing.
    heads = sorted([head for head in heads if head.header.target] or heads, key=lambda r: r.id)
    if len(heads) <= 1:
        return Current(heads[0].content, tuple(heads)) if heads else None

    from lorelog.entries.merging import merge  # loads Automerge, which is seldom needed

    return merge([r for r in ordered if r.id in superseded or r in heads], heads)
