"""Letting a storage ask the person who has typed a command, as git does for a password.

Without `allowed` nothing prompts. It holds for the caller's context and the trio tasks that start
from it, so not for background jobs, nor for the work that a command waits for only briefly.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory


@dataclass
class Terminal:
    say: Callable[[str], None]
    cleared: Callable[[], AbstractContextManager[None]]  # so that nothing draws over a prompt
    sockets: Path  # a private folder, through which an answer serves the rest of the command
    asking: set[str] = field(default_factory=set)  # the storages that have needed an answer
    has_given_up: bool = False  # after a wrong answer or Ctrl-C


terminal = ContextVar[Terminal | None]("terminal", default=None)


@contextmanager
def allowed(
    say: Callable[[str], None], cleared: Callable[[], AbstractContextManager[None]]
) -> Iterator[None]:
    with TemporaryDirectory(prefix="lorelog-") as sockets:
        token = terminal.set(Terminal(say, cleared, Path(sockets)))
        try:
            yield
        finally:
            terminal.reset(token)
