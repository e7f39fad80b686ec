"""Finds the commands that fail in a repository, and what works there in their place.

An edit between the two commands could explain the success, so then there is no lesson. Nor is there
one if the failing command has worked since, because it was then flaky or has been mended.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from heapq import nlargest

from lorelog.lessons import shell
from lorelog.lessons.lesson import Lesson, Sighting, drawn_from
from lorelog.lessons.shell import Command
from lorelog.sessions.capture import OWN_CALL, TOOL
from lorelog.sessions.records import Session, SessionEvent

_LEAST_SESSIONS = 2
_MAX_ATTEMPTS = 4  # failures in a row that one success can answer
_MAX_WAIT = timedelta(minutes=10)
_MAX_SUCCESSES = 200  # the latest of one program that are looked at
_SHELL = re.compile(r"(?i)bash|shell|terminal|exec_command")
_READER = re.compile(r"(?i)read|grep|glob|search|fetch|list|todo|plan|^ls$")

Words = tuple[str, ...]
Program = tuple[str | None, Words]  # in a repository


@dataclass(frozen=True)
class _Recovery:
    failing: Command
    working: Command
    sighting: Sighting


class FailedCommands:
    def __init__(self) -> None:
        # By what was taken out and put in, so that the files that it was run on do not matter.
        self._recoveries = defaultdict[tuple[Program, Words, Words], list[_Recovery]](list)
        self._successes = defaultdict[Program, dict[Command, datetime]](dict)

    @property
    def has_recovery(self) -> bool:
        """Whether any failure was followed by its fix, however seldom."""
        return bool(self._recoveries)

    def read(self, session: Session, events: Sequence[SessionEvent]) -> None:
        failures = deque[tuple[Command, SessionEvent]](maxlen=_MAX_ATTEMPTS)
        for event in filter(_may_change_things, events):
            is_shell = _SHELL.search(event.tool or "")
            command = shell.parse(event.summary or "") if is_shell else None
            if command and event.success is False:
                failures.append((command, event))
                continue
            if command and event.success:
                times = self._successes[session.repo, command.name]
                times[command] = max(event.at, times.get(command, event.at))
                for failing, failure in failures:
                    if event.at - failure.at <= _MAX_WAIT and shell.replaces(command, failing):
                        quote = f"{failure.summary} (failed), then {event.summary} (worked)"
                        sighting = Sighting(session.id, session.repo, failure.at, quote)
                        change = failing.lacking_in(command), command.lacking_in(failing)
                        recoveries = self._recoveries[(session.repo, failing.name), *change]
                        recoveries.append(_Recovery(failing, command, sighting))
            failures.clear()

    def lessons(self) -> Iterator[Lesson]:
        successes = {
            program: nlargest(_MAX_SUCCESSES, times.items(), key=lambda item: item[1])
            for program, times in self._successes.items()
        }
        for (program, removed, added), seen in self._recoveries.items():
            worked = (at for one, at in successes.get(program, ()) if _has(one, removed, added))
            worked_at = next(worked, None)
            since = [one for one in seen if worked_at is None or one.sighting.at > worked_at]
            # If only a launcher such as `uv run` was missing, one session is proof enough.
            is_plain = not worked_at and shell.launches(seen[0].working, seen[0].failing)
            if is_plain or len({one.sighting.session for one in since}) >= _LEAST_SESSIONS:
                yield drawn_from((one.sighting for one in since), _text(since))


def may_be_fix(tool: str, summary: str) -> bool:
    return bool(_SHELL.search(tool) and not shell.only_looks(summary) and shell.parse(summary))


def _may_change_things(event: SessionEvent) -> bool:
    tool, summary = event.tool or "", event.summary or ""
    if event.kind != TOOL or summary.startswith(f"{OWN_CALL} "):
        return False
    return not (shell.only_looks(summary) if _SHELL.search(tool) else _READER.search(tool))


def _has(command: Command, removed: Words, added: Words) -> bool:
    """Whether a command is in the form that failed."""
    words = {*command.setup, *command.words}
    return words.issuperset(removed) and not (added and words.issuperset(added))


def _text(recoveries: list[_Recovery]) -> str:
    example = min(recoveries, key=lambda one: (len(str(one.working)), str(one.working)))
    failing, working = example.failing, example.working
    if failing.setup == working.setup and "/" in "".join(failing.setup):
        failing, working = replace(failing, setup=()), replace(working, setup=())
    # Where the last arguments differed from one time to the next, they are beside the point.
    if len({one.failing.words for one in recoveries}) > 1:
        while working.words[1:] and working.words[-1] == failing.words[-1] not in failing.name:
            failing = replace(failing, words=failing.words[:-1])
            working = replace(working, words=working.words[:-1])
    place = " in this repository" * bool(example.sighting.repo)
    return f"`{failing}` fails{place}; use `{working}`."
