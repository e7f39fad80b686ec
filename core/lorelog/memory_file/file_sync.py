"""Syncing the file with the entries: apply what the user saved, then write what is current.

The write lock of `state.db` keeps other processes out. What a save says is committed before the
file that said it is replaced, so a crash at any point leaves only work that is safe to repeat.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from lorelog import limits
from lorelog.drafts.table import DraftTable
from lorelog.entries.reader import Reader
from lorelog.entries.store import EntryStore
from lorelog.errors import InvalidInputError
from lorelog.memory_file import layout, lines
from lorelog.memory_file.erasure import Erasure
from lorelog.memory_file.folder import NAME, Folder, FoundFile
from lorelog.memory_file.line_projection import News, follow
from lorelog.memory_file.table import FileState, LineStatus, LineTable, Slot
from lorelog.sessions.local_database import LocalDatabase

if TYPE_CHECKING:  # Only a save that removes lines needs it.
    from lorelog.drafts.drafts import Drafts

MAX_ROUNDS = 4  # in one call, while an editor keeps saving
APPEND_FROM_BYTES = 64 * limits.KIB  # A smaller file is as quick to replace, which is safer.


@dataclass
class Applied:
    added: int = 0
    edited: int = 0
    removed: int = 0
    refused: int = 0
    unreadable: str | None = None  # why


@dataclass
class _Work:
    """What has been read, on its way to the next file."""

    erased: set[str]  # texts of which no copy may stay
    gone: set[str] = field(default_factory=set)  # the same, by mark
    layouts: list[list[str]] = field(default_factory=list)  # the one to follow comes first
    read: dict[str, FoundFile] = field(default_factory=dict)  # by name
    unreadable: list[str] = field(default_factory=list)
    has_refusals: bool = False


class FileSync:
    """It sees every namespace, whichever memory it works for."""

    def __init__(
        self, store: EntryStore, local: LocalDatabase, drafts: Callable[[], Drafts]
    ) -> None:
        self._store, self._local, self._drafts = store, local, drafts
        self._reader = Reader(store, None)
        self._table = LineTable(store.db)
        self._folder = Folder(store.home.memory_file)

    def is_behind(self) -> bool:
        """Whether the entries have changed since the file was written."""
        with self._store.db.read():
            return self._store.entries.position() != self._table.state().position

    def is_due(self) -> bool:
        store = self._store
        with store.db.read():
            state = self._table.state()
            if store.projection.behind or store.entries.position() != state.position:
                return True
            now = store.clock()
            return (
                bool(self._table.expired(now)) or now < state.expired_us or self._has_saves(state)
            )

    def is_stuck(self) -> bool:
        """Whether the last process to read the file could not apply it."""
        with self._store.db.read():
            return self._table.state().unreadable is not None

    def unchecked_files(self, *, has_failed: bool) -> list[str]:
        """Each is listed until its user changes or deletes it. A failed round lists the file."""
        with self._store.db.read():
            names = {*self._folder.unchanged(self._table.state().unchecked)}
        return sorted(str(self._folder.path / n) for n in names | ({NAME} if has_failed else names))

    def update(self, erased: Collection[str]) -> Applied:
        applied = Applied()
        for _ in range(MAX_ROUNDS):
            work = _Work(set(erased))
            with self._store.writing():
                if not self._folder.path.exists():
                    break
                self._table.create()
                state = self._table.state()
                if must_read := state.written is None or self._has_saves(state):
                    self._apply(state, work, applied)
                else:
                    self._write(state, work)
            if must_read:
                with self._store.writing():
                    if self._table.state() != state or not self._folder.path.exists():
                        continue  # Another process has taken over.
                    self._write(state, work)
            if not self._has_saves(state):
                break
        return applied

    def _has_saves(self, state: FileState) -> bool:
        file, earlier = self._folder.signatures()
        is_new = file is None or file not in (state.written, state.unreadable)
        return is_new or not earlier.items() <= state.earlier.items()

    def _apply(self, state: FileState, work: _Work, applied: Applied) -> None:
        from lorelog.memory_file.saving import Saving  # Most rounds have no save.

        work.gone |= self._follow(state).gone
        late = sorted(dict(self._folder.signatures()[1].items() - state.earlier.items()))
        for name in [*late, NAME]:
            if (found := self._folder.read_settled(name)) is None:
                continue
            work.read[name] = found
            try:
                copy = lines.read(found.content)
            except InvalidInputError as error:
                work.unreadable.append(name)
                applied.unreadable = str(error) if name == NAME else None
                continue
            if found.signature == state.written:
                work.layouts.append(copy.lines)
                continue
            outcome = Saving(self._store, self._reader, self._table, copy).run(work.erased)
            # The tail of a save, without its heading, says nothing of the lines before it.
            is_whole = name == NAME or copy.number is not None
            remarks = self._ask_to_forget(outcome.removed if is_whole else [], applied)
            work.layouts.insert(0 if is_whole else len(work.layouts), outcome.layout + remarks)
            work.erased |= outcome.dropped
            work.has_refusals |= bool(outcome.refused)
            applied.added += outcome.added
            applied.edited += outcome.edited
            applied.refused += outcome.refused
            self._store.catch_up()
            work.gone |= self._follow(state).gone
        state.written = state.unreadable = None
        self._table.set_state(state)

    def _ask_to_forget(self, slots: Sequence[Slot], applied: Applied) -> list[str]:
        if not slots:
            return []
        asked = self._drafts().request_forgets([slot.id for slot in slots])
        self._table.put(slots[:asked])
        applied.removed += asked
        remark = (
            f"{lines.REMARK}{len(slots) - asked:,} removed lines are back, since only "
            f"{limits.MAX_DRAFTS:,} drafts can wait; `lorelog forget` takes filters."
        )
        return [remark] if asked < len(slots) else []

    def _follow(self, state: FileState) -> News:
        """A line is out of the file for exactly as long as the request to forget it waits."""
        local, asked = self._local, set[bytes]()
        if self._store.home.local_database.exists():
            with local.db.read():
                asked = DraftTable(local.db).asked_by_file()
        removed = self._table.with_status(LineStatus.REMOVED)
        kept = [slot for slot in removed if slot.id not in asked]
        news = follow(self._store, self._reader, self._table, state, kept)
        if needless := asked - {slot.id for slot in self._table.with_status(LineStatus.REMOVED)}:
            with local.db.write():
                DraftTable(local.db).withdraw_for_file(needless)
        return news

    def _write(self, state: FileState, work: _Work) -> None:
        news = self._follow(state)
        work.gone |= news.gone
        if NAME in work.unreadable:
            state.copy += 1  # The file stays as it is, and so counts as older than this news.
        elif state.written is None:
            self._replace(state, work, self._table.lines(), None)
        elif work.erased or news.left or not self._append(state, self._table.lines(news.shown)):
            found = self._folder.read()
            if found and found.signature == state.written:
                work.read[NAME] = found
                work.layouts.append(lines.body(found.content))
                self._replace(state, work, self._table.lines(news.shown), news.left)
            else:
                state.written = None  # It was saved just now.
        self._clean_up(state, work)
        self._table.set_state(state)

    def _append(self, state: FileState, new: Mapping[str, str]) -> bool:
        if not new:
            return True
        if not state.written or self._folder.size() < APPEND_FROM_BYTES:
            return False
        content = "".join(f"{line}\n" for line in new.values()).encode()
        signature = self._folder.append(state.written, lines.title(state.copy + 1), content)
        if signature:
            state.copy, state.written = state.copy + 1, signature
        return bool(signature)

    def _replace(
        self, state: FileState, work: _Work, fresh: dict[str, str], left: Collection[str] | None
    ) -> None:
        """`left` are the marks of the lines that are out of date; None for all."""
        is_ours = left is not None
        before = work.layouts[0] if is_ours else layout.joined(work.layouts)
        erasure = Erasure(self._reader, self._table, work.erased)
        body = list(layout.filled(before, fresh, left, erasure))
        if is_ours and body == before:
            return
        old, state.copy = work.read.get(NAME), state.copy + 1
        state.written, displaced = self._folder.replace(
            lines.written(state.copy, body), old, is_ours=is_ours
        )
        if old and displaced:
            state.earlier[displaced] = old.signature

    def _clean_up(self, state: FileState, work: _Work) -> None:
        is_erasing = bool(work.erased or work.gone)
        erasure = Erasure(self._reader, self._table, work.erased)
        if is_erasing:
            unchecked = self._folder.erase_beside(erasure)
            state.unchecked = self._folder.unchanged(state.unchecked)
            state.unchecked |= unchecked if work.erased else {}
        if NAME in work.unreadable:
            state.unreadable = self._folder.erase_within(work.read[NAME], erasure)
            if not erasure.can_search(work.read[NAME].content):
                state.unchecked[NAME] = state.unreadable
        state.earlier |= {n: found.signature for n, found in work.read.items() if n != NAME}
        state.earlier = self._folder.tidied(state.earlier, erase=is_erasing or work.has_refusals)
