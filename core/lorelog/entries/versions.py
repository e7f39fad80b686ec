"""An entry's versions, and the one that they add up to."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import accumulate

from lorelog.engine.log.operation import Header
from lorelog.entries import delta
from lorelog.entries.content import Content, Edit, EntryKind, read_body


@dataclass(frozen=True)
class Revision:
    header: Header
    edit: Edit  # for the original: its content, with no parents
    is_authorized: bool  # An unauthorized one is never a head, but can be the ancestor of one.

    @property
    def id(self) -> bytes:
        return self.header.ref.id

    @property
    def content(self) -> Content:
        return self.edit.content


# The different texts that one line has been given, each with its line's index in the merged text
Conflict = tuple[tuple[Revision, str, int], ...]


@dataclass(frozen=True)
class Current:
    content: Content
    heads: tuple[Revision, ...]
    conflicts: tuple[Conflict, ...] = ()
    editors: frozenset[bytes] = frozenset()  # the devices that changed the text on the way here
    last_agent: str | None = None  # the agent that wrote the text, unless a person did

    def followed_by(self, new: Revision) -> Current:
        """What `current` gives once an edit has been made on top of the only head."""
        if new.content.text == self.content.text:
            return Current(new.content, (new,), (), self.editors, self.last_agent)
        editors = self.editors | {new.header.log.device}
        return Current(new.content, (new,), (), editors, new.edit.agent)

    def joined_by(self, new: Revision, parents: Iterable[Revision]) -> Current:
        """The same for an edit on top of any versions, if all have a key and name one agent."""
        others = (head for head in self.heads if head.id not in new.edit.parents)
        heads = tuple(sorted([*others, new], key=lambda head: head.id))
        changes = _changes_text(new, {parent.id: parent.content.text for parent in parents})
        editors = self.editors | {new.header.log.device} if changes else self.editors
        return Current(latest_of(heads).content, heads, (), editors, self.last_agent)

    @property
    def written_us(self) -> int:
        return max(head.edit.edited_us for head in self.heads)

    def edits(
        self, change: Callable[[Content], Content], now_us: int, *, keeps_text: bool
    ) -> list[Edit]:
        """The edits that make a change. There are none if it would change nothing.

        An edit on top of all the heads settles a contested entry. So a change that leaves the text
        alone is made to each head separately, and the heads then disagree just as they did before.
        """
        content, settles = change(self.content), bool(self.conflicts) and not keeps_text
        if content == self.content and not settles:
            return []
        if self.conflicts and keeps_text:
            steps = [([head], head.content, change(head.content)) for head in self.heads]
        else:
            steps = [([*self.heads], self.content, content)]
        return [
            Edit(tuple(p.id for p in parents), new, now_us, None, None, delta.between([old], new))
            for parents, old, new in steps
            if new != old or settles
        ]


def read_revision(header: Header, payload: bytes, *, is_authorized: bool = True) -> Revision | None:
    """None for an operation that is no version of an entry, or whose body is absent."""
    edit = read_body(payload, Edit) if header.kind == EntryKind.EDIT else None
    if header.kind == EntryKind.ENTRY and (content := read_body(payload, Content)):
        edit = Edit((), content, content.created_us, content.agent, content.session)
    return Revision(header, edit, is_authorized) if edit else None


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
    """The same on every device that holds the same versions, whatever their clocks say.

    The values of a key are not merged. The head that claims the latest time is taken whole.
    """
    ordered = in_order(revisions)
    superseded: set[bytes] = set()
    heads = []
    for revision in reversed(ordered):
        if revision.is_authorized or revision.id in superseded:
            superseded.update(revision.edit.parents)
            if revision.id not in superseded:
                heads.append(revision)
    # Every edit comes after the original, even if the edits in between are missing.
    heads = sorted([head for head in heads if head.header.target] or heads, key=lambda r: r.id)
    past = [r for r in ordered if r.id in superseded or r in heads]
    if not heads:
        return None
    latest = latest_of(heads)
    if len(heads) == 1 or latest.content.key:
        return Current(latest.content, tuple(heads), (), *_writers(past))

    from lorelog.entries.merging import merge  # loads Automerge, which is seldom needed

    by_id = {revision.id: revision for revision in past}
    content, lines = merge({r.id: r.edit for r in past}, [head.id for head in heads])
    starts = accumulate((1 + text.count("\n") for line in lines for _, text in line), initial=0)
    placed = (tuple((by_id[id], text, next(starts)) for id, text in line) for line in lines)
    conflicts = tuple(line for line in placed if len(line) > 1)
    return Current(content, tuple(heads), conflicts, *_writers(past))


def latest_of(heads: Iterable[Revision]) -> Revision:
    return max(heads, key=lambda head: (head.edit.edited_us, head.id))


def _changes_text(edit: Revision, texts: Mapping[bytes, str]) -> bool:
    """Every edit holds the whole text, so only one that differs from its parents counts."""
    before = [texts[parent] for parent in edit.edit.parents if parent in texts]
    if len(before) == 1:
        return edit.content.text != before[0]
    known = {line for text in before for line in text.split("\n")}
    return not known.issuperset(edit.content.text.split("\n"))


def _writers(past: Sequence[Revision]) -> tuple[frozenset[bytes], str | None]:
    """The devices that changed the text, and an agent whose change no later one has replaced."""
    texts = {revision.id: revision.content.text for revision in past}
    editors, agents = set[bytes](), dict[bytes, str | None]()
    for revision in past:
        is_edit = revision.header.target is not None
        if is_edit and not _changes_text(revision, texts):
            agents[revision.id] = next(filter(None, map(agents.get, revision.edit.parents)), None)
        else:
            agents[revision.id] = revision.edit.agent
            editors.update([revision.header.log.device] * is_edit)
    superseded = {parent for revision in past for parent in revision.edit.parents}
    heads = (revision.id for revision in past if revision.id not in superseded)
    return frozenset(editors), next(filter(None, map(agents.get, heads)), None)
