"""Whether a running session has just shown something worth saving, so that its agent is reminded.

The rules are those for lessons, but once is enough, since the agent decides and nothing is stored.
"""

from itertools import takewhile

from lorelog.lessons.directives import directives_in
from lorelog.lessons.failed_commands import FailedCommands, may_be_fix
from lorelog.memory.memory import Memory
from lorelog.sessions.capture import WRITE_CALLS

_LATEST_EVENTS = 20


def is_correction(prompt: str) -> bool:
    return any(directives_in(prompt.encode(errors="replace").decode()))


def is_fix(memory: Memory, session: str, tool: str, summary: str) -> bool:
    """For a call that has worked, and has been recorded. Most calls need no look at the session."""
    found = memory.sessions.without_texts(session) if may_be_fix(tool, summary) else None
    if found is None:
        return False
    latest = reversed(found[1][-_LATEST_EVENTS:])
    unsaved = list(takewhile(lambda event: event.summary not in WRITE_CALLS, latest))
    commands = FailedCommands()
    commands.read(found[0], unsaved[::-1])
    return commands.has_recovery
