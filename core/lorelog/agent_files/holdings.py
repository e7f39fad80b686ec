"""Finds what agents hold for a repository that has not been taken in yet, and takes it in.

A file that has been taken in is known by a hash of its path, size and time, which is kept with the
grounds of drafts. So it is not read again until it changes.
"""

import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from lorelog.agent_files import claude_code, codex, gemini
from lorelog.agent_files.found import Found, MemoryNote, Transcript
from lorelog.agent_files.project import Project
from lorelog.agent_files.review import Review
from lorelog.drafts.table import DraftTable
from lorelog.errors import InvalidInputError
from lorelog.memory.internals import parts_of
from lorelog.memory.memory import Memory
from lorelog.sessions.capture import unseen_marker

Progress = Callable[[int, int], None]


@dataclass
class Taken:
    entries: int = 0
    retired: int = 0  # entries that their files no longer hold
    drafts: int = 0
    has_more_drafts: bool = False  # Another run finds them, once there is room.
    skipped: list[tuple[Path, str]] = field(default_factory=list)  # each with the reason


class Holdings:
    """Making one only reads. The memory must be that of a caller in a repository."""

    def __init__(self, memory: Memory) -> None:
        if (clone := memory.repos.clone) is None:
            raise InvalidInputError("this folder is in no repository")
        self._project, found = Project(clone), Found()
        for agent in (claude_code, codex, gemini):
            agent.find(self._project, found)
        self.is_never_capture = memory.repos.is_no_capture()
        self._stamps: dict[MemoryNote | Transcript, str] = {}
        self._times: dict[Path, int] = {}
        settings = memory.settings.read()
        for note in found.notes:
            self._stamp(note, found, None if note.is_global else self._project.name)
        for one in () if self.is_never_capture else _uncaptured(memory, found.transcripts):
            self._stamp(one, found, (self._project.name, settings.turns, settings.extract != "off"))
        self._visit = _hashed("repository", self._project.name)
        done = _noted(memory, [self._visit, *self._stamps.values()])
        new = [one for one, stamp in self._stamps.items() if stamp not in done]
        self.is_first_visit = self._visit not in done
        self.notes = [one for one in new if isinstance(one, MemoryNote)]
        self.transcripts = [one for one in new if isinstance(one, Transcript)]
        self.skipped = list(dict.fromkeys(found.skipped))

    def import_notes(self, memory: Memory, taken: Taken, progress: Progress) -> None:
        """As personal entries, with their secrets masked. Ask for the user's consent first."""
        repo = memory.repos.here()
        for done, note in enumerate(self.notes):
            progress(done, len(self.notes))
            source = note.path if note.part is None else io.StringIO(note.part)
            try:
                report = memory.import_file(
                    source,
                    format=note.agent,
                    repo=None if note.is_global else repo,
                    part_of=note.path,
                    mask_secrets=True,
                )
            except InvalidInputError as error:
                taken.skipped.append((note.path, str(error)))
            else:
                taken.entries += report.imported
                taken.retired += report.retired
                taken.skipped += ((note.path, str(problem)) for problem in report.problems)
            _note(memory, [self._stamps[note]])
        _note(memory, [self._visit])

    def review_transcripts(self, memory: Memory, taken: Taken, progress: Progress) -> None:
        """Leave drafts. The earlier transcripts are read too, since a lesson spans sessions."""
        if not self.transcripts:
            return
        every = [one for one in self._stamps if isinstance(one, Transcript)]
        every.sort(key=lambda one: self._times[one.path], reverse=True)
        found, before = Found(), {draft.id for draft in memory.drafts.pending()}
        if Review(memory, self._project, found).run(every, progress):
            _note(memory, map(self._stamps.__getitem__, every))
        else:
            taken.has_more_drafts = True
        taken.drafts += sum(draft.id not in before for draft in memory.drafts.pending())
        taken.skipped += found.skipped

    def _stamp(self, one: MemoryNote | Transcript, found: Found, purpose: object) -> None:
        with found.reading(one.path):
            state = one.path.stat()
            self._times[one.path] = state.st_mtime_ns
            # A change of mode may make a file readable.
            details = state.st_size, state.st_mtime_ns, state.st_mode
            self._stamps[one] = _hashed(purpose, str(one.path), details)


def _uncaptured(memory: Memory, transcripts: list[Transcript]) -> list[Transcript]:
    """Leaves out the sessions that hooks have captured or refused to, and the forgotten ones."""
    local = parts_of(memory).local
    known = {session.id for session in memory.sessions.latest()}
    forgotten = _noted(memory, (DraftTable.ground_of(one.session) for one in transcripts))
    return [
        one
        for one in transcripts
        if one.session not in known
        and DraftTable.ground_of(one.session) not in forgotten
        and not local.spool.read(unseen_marker(one.session))
    ]


def _noted(memory: Memory, names: Iterable[str]) -> set[str]:
    if not (local := parts_of(memory).local).is_in_use:
        return set()
    with local.db.read():
        return {name for name in names if DraftTable(local.db).has_any_ground([name])}


def _note(memory: Memory, names: Iterable[str]) -> None:
    db = parts_of(memory).local.db
    with db.write():
        DraftTable(db).note_grounds(list(names))


def _hashed(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:32]
