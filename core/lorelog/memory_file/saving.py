"""Applying one saved copy. Doing so again changes nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from lorelog.engine.roster.access import ME
from lorelog.entries.checks import checked_entry
from lorelog.entries.content import Content
from lorelog.entries.derivation import content_key_of
from lorelog.entries.reader import Reader
from lorelog.entries.store import EntryStore
from lorelog.entries.writer import Writer
from lorelog.errors import InvalidInputError, NotAllowedError
from lorelog.memory_file import additions, lines
from lorelog.memory_file.edits import EntryVersions
from lorelog.memory_file.erasure import entry_marked
from lorelog.memory_file.lines import VERSION_CHARS, Line, SavedCopy
from lorelog.memory_file.removals import Presence
from lorelog.memory_file.table import LineStatus, LineTable, Saved, Slot

_VACANT = lines.placeholder("")
_UNKNOWN = "no entry here has this id; without the id it would be a new entry"
_SHARED = "it is the team's now; change it with `lorelog edit`"
_MOVED = "its entry has had a new id since the join; make the change in the new line"
_DOUBTFUL = "this older copy had a line that is forgotten now; if this is another, type it again"
_LEFT_OUT = f"{lines.REMARK}an older copy was saved, and what was forgotten since is left out."


@dataclass
class SaveOutcome:
    layout: list[str]  # comments, blank lines, and each entry's place
    added: int = 0
    edited: int = 0
    refused: int = 0
    removed: list[Slot] = field(default_factory=list)
    dropped: set[str] = field(default_factory=set)  # forgotten texts that the copy had


class Saving:
    """Needs the store's `writing()`."""

    def __init__(
        self, store: EntryStore, reader: Reader, table: LineTable, copy: SavedCopy
    ) -> None:
        self._store = store
        self._reader = reader
        self._table = table
        self._copy = copy
        self._number = copy.number or 0
        self._earlier = table.saved_by(self._number)
        self._presence = Presence(store, table)
        self._outcome = SaveOutcome(
            [_VACANT if s.startswith(lines.REMARK) else s for s in copy.lines]
        )

    def run(self, erased: Collection[str]) -> SaveOutcome:
        """`erased` are texts that were forgotten since the copy was saved."""
        unchanged = {line: mark for mark, line in self._presence.current.items()}
        marked, typed = defaultdict[str, list[Line]](list), list[Line]()
        for place, raw in enumerate(self._copy.lines):
            if raw in unchanged:
                self._presence.unchanged.add(unchanged[raw])
            elif raw and not lines.is_comment(raw):
                self._outcome.layout[place] = _VACANT
                line = lines.parse(place, raw)
                if line.text.strip():
                    (marked[line.mark] if line.mark else typed).append(line)
        for mark, same in marked.items():
            typed += self._apply_marked(mark, same)
        self._drop([line for line in typed if line.text in erased])
        typed = self._without_stump([line for line in typed if line.text not in erased])
        changed = [line for same in marked.values() for line in same]
        reworded = self._apply_typed(sorted(typed, key=lambda line: line.place), changed)
        self._outcome.removed = self._presence.settle(self._copy.number, reworded)
        return self._outcome

    def _apply_marked(self, mark: str, same: list[Line]) -> list[Line]:
        """Of several lines with one mark, one is the entry's. Returns the others."""
        row = entry_marked(self._reader, self._table, mark)
        if row is None and self._table.with_mark(mark):
            self._drop(same)
        elif row is None:
            for line in same:
                self._refuse(Line(line.place, line.text, None, ()), _UNKNOWN)
        else:
            history = EntryVersions(self._store, self._reader, self._table, row)
            known = [line for line in same if history.has_said(line.text)]
            if mark not in self._presence.unchanged:
                own = (known or same)[0]
                known.append(own)
                if row.scope == ME and row.id.hex().startswith(mark):
                    self._edit(own, mark, history, own.version)
                elif not history.has_said(own.text):
                    self._refuse(own, _MOVED if row.scope == ME else _SHARED)
            return [line for line in same if line not in known]
        return []

    def _apply_typed(self, typed: list[Line], changed: list[Line]) -> set[str]:
        """Returns the marks of earlier typed lines that seem to have been reworded."""
        found = additions.sort(typed, changed, self._earlier.values(), self._history)
        if self._copy.number is None:  # Copies with no number share one record, so it is pruned.
            self._table.discard_saved(self._number, found.unused)
        for line, saved in found.known:
            self._place(line, saved.mark)
        for line, saved in found.continued:
            self._edit(line, saved.mark, self._history(saved.mark), [saved.version])
        self._drop(found.forgotten)
        for line in found.doubtful:
            self._refuse(line, _DOUBTFUL)
        self._remember(found.new)
        return {saved.mark for saved in found.reworded}

    def _edit(
        self, line: Line, mark: str, past: EntryVersions | None, seen: Collection[str]
    ) -> None:
        self._place(line, mark)
        earlier = self._earlier.get(mark)
        with self._refusing(line):
            if past and (version := past.edit(line.text, seen, earlier and earlier.version)):
                self._outcome.edited += 1
                chars = None if line.mark == mark else len(line.text)
                self._table.note_saved(self._number, Saved(mark, chars, version))

    def _remember(self, typed: list[Line]) -> None:
        now, new = self._store.clock(), defaultdict[Content, list[Line]](list)
        absent = self._presence.absent() if typed else {}
        for line in typed:
            with self._refusing(line):
                model = line.mark and entry_marked(self._reader, self._table, line.mark)
                where = {"repo": model.repo, "namespace": model.namespace} if model else {}
                _, content = checked_entry({"text": line.text} | where, now, self._reader.namespace)
                duplicates = self._store.entries.with_content_key(content_key_of(ME, content))
                held = absent.get(line.text) or next(
                    (r for r in duplicates if not r.has_expired(now)), None
                )
                if held:
                    latest = self._reader.history(held)[-1]
                    self._note_typed(line, held.id, latest.id[:VERSION_CHARS])
                else:
                    new[content].append(line)
        try:
            refs = Writer(self._store, self._reader).remember([(ME, one) for one in new])
        except NotAllowedError as error:
            for first, *_ in new.values():
                self._refuse(first, str(error))
        else:
            self._outcome.added += len(refs)
            for (first, *_), ref in zip(new.values(), refs, strict=True):
                self._note_typed(first, ref.id, "")

    def _note_typed(self, line: Line, id: bytes, version: str) -> None:
        mark = self._table.marks_for([id])[id]
        if self._table.with_id(id) is None:  # It gets its line once the table follows.
            self._table.put([Slot(id, mark, "", LineStatus.GONE, since=0)])
        self._table.note_saved(self._number, Saved(mark, len(line.text), version))
        self._place(line, mark)

    def _without_stump(self, typed: list[Line]) -> list[Line]:
        """A save that is under way may have got as far as the start of some entry's line."""
        last = max(typed, key=lambda line: line.place, default=None)
        if not (last and self._copy.is_cut and last.place == len(self._copy.lines) - 1):
            return typed
        start = self._copy.lines[last.place]
        for mark, whole in self._presence.missing().items():
            if whole.startswith(start) or lines.ends_within(start, mark):
                self._outcome.layout.append(lines.stump(last, mark))
                return [line for line in typed if line is not last]
        return typed

    def _history(self, mark: str) -> EntryVersions | None:
        slot = self._table.with_mark(mark)
        row = slot and self._store.entries.with_id(slot.id)
        return EntryVersions(self._store, self._reader, self._table, row) if row else None

    def _place(self, line: Line, mark: str) -> None:
        self._presence.changed.add(mark)
        self._outcome.layout[line.place] = lines.placeholder(mark)

    def _drop(self, forgotten: list[Line]) -> None:
        if forgotten and not self._outcome.dropped:
            self._outcome.layout.append(_LEFT_OUT)
        self._outcome.dropped.update(line.text for line in forgotten)

    def _refuse(self, line: Line, reason: str) -> None:
        self._outcome.refused += 1
        note = lines.refusal(line, reason.removeprefix("refused: "))
        self._outcome.layout[line.place] += f"\n{note}"

    @contextmanager
    def _refusing(self, line: Line) -> Iterator[None]:
        try:
            yield
        except (InvalidInputError, NotAllowedError) as error:
            self._refuse(line, str(error))
