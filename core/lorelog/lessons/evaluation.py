"""Looking across sessions for lessons."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from lorelog import limits
from lorelog.drafts.draft import Draft, Source
from lorelog.errors import SecretError
from lorelog.lessons.corrections import Corrections
from lorelog.lessons.failed_commands import FailedCommands
from lorelog.lessons.lesson import Lesson
from lorelog.memory.memory import Memory
from lorelog.sessions.records import Session, SessionEvent

History = Iterable[tuple[Session, Sequence[SessionEvent]]]


def find_lessons(sessions: History) -> list[Lesson]:
    """The best attested first. Sessions may come in any order, and events may lack their text."""
    finders = (Corrections(), FailedCommands())
    for session, events in sessions:
        for finder in finders:
            finder.read(session, events)
    found = (lesson for finder in finders for lesson in finder.lessons())
    return sorted(found, key=lambda lesson: (-len(lesson.evidence), lesson.text, lesson.repo or ""))


def evaluate(memory: Memory, sessions: History | None = None) -> list[Draft]:
    """Leave a draft for each lesson that was not suggested before. Default: in every session."""
    current = memory.repos.known().current  # A repository may have been renamed between sessions.
    found = find_lessons(
        (replace(session, repo=session.repo and current(session.repo)), events)
        for session, events in (memory.sessions.each() if sessions is None else sessions)
    )
    return list(islice(_suggested(memory, found), limits.MAX_NEW_LESSONS))


def _suggested(memory: Memory, lessons: list[Lesson]) -> Iterator[Draft]:
    for one in lessons:
        with suppress(SecretError):  # Rules that are newer than the capture have found one.
            if draft := memory.drafts.suggest(
                one.text, Source.LESSON, evidence=one.evidence, grounds=one.grounds, repo=one.repo
            ):
                yield draft
