"""What a command takes from its caller: the folder, the variables, the output and the memory."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from io import StringIO
from typing import TYPE_CHECKING, NamedTuple

from lorelog.errors import InvalidInputError

if TYPE_CHECKING:
    from lorelog import Memory


class Invocation(NamedTuple):
    """The surroundings of another process, on whose behalf the service runs a command."""

    memory: Memory
    folder: str
    environment: Mapping[str, str]
    output: StringIO
    remarks: StringIO
    has_terminal: bool


current = ContextVar[Invocation | None]("invocation", default=None)


def folder() -> str:
    if invocation := current.get():
        return invocation.folder
    try:
        return os.getcwd()  # noqa: PTH109
    except FileNotFoundError:
        raise InvalidInputError("the current folder has been deleted; `cd` to another") from None


class _CurrentFolder(os.PathLike[str]):
    """The folder, looked up only if needed, so that most commands work in a deleted one."""

    def __fspath__(self) -> str:
        return folder()


FOLDER = _CurrentFolder()


def environment() -> Mapping[str, str]:
    invocation = current.get()
    return invocation.environment if invocation else os.environ


@contextmanager
def open_memory(agent: str | None = None, team: str | None = None) -> Iterator[Memory]:
    """The memory as a person, or the named agent, uses it from the command's folder.

    `team` is the one that `--in` names.
    """
    if invocation := current.get():
        yield invocation.memory.as_caller(invocation.folder, agent, team)
        return
    from lorelog import Memory

    with Memory.open() as memory:
        yield memory.as_caller(FOLDER, agent, team)
