"""`AsyncMemory`. Each call takes its signature and its docstring from the one of `Memory`."""

import inspect
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Generator
from contextlib import AbstractAsyncContextManager, ExitStack
from copy import copy
from functools import partial, wraps
from pathlib import Path
from typing import Concatenate, Self

from lorelog.async_memory.changes import subscribed
from lorelog.async_memory.workers import Workers, finish
from lorelog.entries.changes import Change
from lorelog.errors import InvalidInputError
from lorelog.memory.memory import Memory

type _Blocking[**P, T] = Callable[Concatenate[Memory, P], T]
type _Awaited[**P, T] = Callable[Concatenate[AsyncMemory, P], Coroutine[object, object, T]]


def _writes[**P, T](method: _Blocking[P, T]) -> _Awaited[P, T]:
    return _made_by(Workers.write, method)


def _reads[**P, T](method: _Blocking[P, T]) -> _Awaited[P, T]:
    return _made_by(Workers.read, method)


def _made_by[**P, T](
    worker: Callable[[Workers, Callable[[], T]], Awaitable[T]], method: _Blocking[P, T]
) -> _Awaited[P, T]:
    @wraps(method)
    async def call(self: AsyncMemory, /, *args: P.args, **kwargs: P.kwargs) -> T:
        own = getattr(self.blocking, method.__name__)  # A caller's memory may override it.
        return await worker(self._workers, partial(own, *args, **kwargs))

    return call


def _result_of[T](function: Callable[[Memory], T], memory: Memory) -> T:
    if inspect.iscoroutine(result := function(memory)):  # Its writes would never be made.
        result.close()
        raise InvalidInputError("the function runs on a thread; define it without `async`")
    return result


class Opening:
    """A memory that is yet to be opened. Use it in `async with`, or `await` it."""

    def __init__(self, open: Callable[[], Memory]) -> None:
        self._open = open

    def __await__(self) -> Generator[object, None, AsyncMemory]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> AsyncMemory:
        stack = ExitStack()
        try:
            self._memory = AsyncMemory(await finish(lambda: stack.enter_context(self._open())))
        except BaseException:
            await finish(stack.close)
            raise
        return self._memory

    async def __aexit__(self, *_: object) -> None:
        await self._memory.close()


def _opens[**P](open: Callable[P, Memory]) -> staticmethod[P, Opening]:
    @wraps(open)
    def opening(*args: P.args, **kwargs: P.kwargs) -> Opening:
        return Opening(partial(open, *args, **kwargs))

    return staticmethod(opening)


class AsyncMemory:
    """`Memory` for asyncio and trio: `async with AsyncMemory.open(home) as memory`.

    Calls run on worker threads, and writes run in the order in which they were made. By the time
    that a task sees its write cancelled, the write is either stored whole or will never start.
    """

    def __init__(self, memory: Memory) -> None:
        """Wrap a memory that is open already. Closing this one closes it too."""
        self._memory = memory
        self._workers = Workers()

    open = _opens(Memory.open)

    async def close(self) -> None:
        """Let the calls that were made end, and close the home, even if the task is cancelled."""

        def close() -> None:
            self._workers.close()
            self._memory.close()

        await finish(close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def home(self) -> Path:
        """The folder that holds this memory."""
        return self._memory.home

    @property
    def blocking(self) -> Memory:
        """The same memory, for code that runs outside the event loop."""
        return self._memory

    async def run[T](self, function: Callable[[Memory], T]) -> T:
        """Call a function with the blocking memory, as a write. It reaches `drafts` and such."""
        return await self._workers.write(partial(_result_of, function, self._memory))

    async def transaction[T](self, function: Callable[[Memory], T]) -> T:
        """As `run`, with the function's calls on entries made as one. An error undoes them all.

        It takes a function so that no task can be suspended or cancelled with the home locked.
        """

        def as_one(memory: Memory) -> T:
            with memory.transaction():
                return _result_of(function, memory)

        return await self.run(as_one)

    async def as_caller(
        self, folder: str | os.PathLike[str], agent: str | None = None, team: str | None = None
    ) -> Self:
        """This memory as a person or an agent uses it from a folder. It needs no closing."""
        view = copy(self)
        view._memory = await self._workers.read(lambda: self._memory.as_caller(folder, agent, team))
        return view

    def changes(self) -> AbstractAsyncContextManager[AsyncIterator[Change]]:
        """Subscribe, with `async with`, to what is added, edited and removed from then on."""
        return subscribed(self._workers, self._memory.changes)

    remember = _writes(Memory.remember)
    remember_many = _writes(Memory.remember_many)
    propose = _writes(Memory.propose)
    edit = _writes(Memory.edit)
    retire = _writes(Memory.retire)
    unretire = _writes(Memory.unretire)
    confirm = _writes(Memory.confirm)
    share = _writes(Memory.share)
    forget = _writes(Memory.forget)
    forget_matching = _writes(Memory.forget_matching)
    forget_namespace = _writes(Memory.forget_namespace)
    import_file = _writes(Memory.import_file)
    export = _writes(Memory.export)  # It writes to the caller's file.
    tend = _writes(Memory.tend)
    rebuild = _writes(Memory.rebuild)

    recall = _reads(Memory.recall)
    get = _reads(Memory.get)
    get_by_key = _reads(Memory.get_by_key)
    history = _reads(Memory.history)
    list = _reads(Memory.list)
    matching = _reads(Memory.matching)
    contested = _reads(Memory.contested)
    among = _reads(Memory.among)
    unshared = _reads(Memory.unshared)
    related = _reads(Memory.related)
    similar = _reads(Memory.similar)
    activity = _reads(Memory.activity)
    activity_counts = _reads(Memory.activity_counts)
    labels = _reads(Memory.labels)
    tidy = _reads(Memory.tidy)
    last_briefing = _reads(Memory.last_briefing)
    path_meant = _reads(Memory.path_meant)
    require_member = _reads(Memory.require_member)
    check_sharing = _reads(Memory.check_sharing)
    check_forget = _reads(Memory.check_forget)
    status = _reads(Memory.status)
    verify = _reads(Memory.verify)
    stored_secrets = _reads(Memory.stored_secrets)
    load_model = _reads(Memory.load_model)
    unload_model = _reads(Memory.unload_model)
    catch_up = _reads(Memory.catch_up)
    update_views = _reads(Memory.update_views)
    update_views_a_little = _reads(Memory.update_views_a_little)
