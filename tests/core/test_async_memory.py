import asyncio
import inspect
import itertools
import subprocess
import sys
import threading

import anyio
import pytest

from lorelog import AsyncMemory, InvalidInputError, Memory, NotAllowedError, SecretError, StoreError
from lorelog.engine.store.database import Database
from lorelog.memory.parts import Parts
from tests.builders import texts
from tests.loops import cancel_natively, on_both_loops


def opened(folder):
    return AsyncMemory.open(folder / "home", embedder="keyword", name="a")


class Gate:
    """Holds a worker thread until the test opens it."""

    def __init__(self):
        self.reached, self.opened = threading.Event(), threading.Event()

    def pass_through(self, *_):
        self.reached.set()
        assert self.opened.wait(30)

    async def until_reached(self):
        assert await anyio.to_thread.run_sync(self.reached.wait, 30)

    def entries(self):
        yield {"text": "first half"}
        self.pass_through()
        yield {"text": "second half"}


@pytest.fixture(autouse=True)
def _no_thread_is_left():
    before = set(threading.enumerate())
    yield
    assert not [t for t in set(threading.enumerate()) - before if t.name.startswith("lorelog")]


def test_every_call_of_a_memory_can_be_awaited():
    calls = {name for name, _ in inspect.getmembers(Memory, inspect.isroutine) if name[0] != "_"}
    calls.remove("notifier")  # It is for `select`. An event loop has `changes`.

    assert calls - set(dir(AsyncMemory)) == set()
    plain = {name for name in calls if not inspect.iscoroutinefunction(getattr(AsyncMemory, name))}
    assert plain == {"open", "changes"}  # Each is used with `async with`.
    for name in calls - {"transaction"}:
        ours, theirs = (inspect.signature(getattr(c, name)) for c in (AsyncMemory, Memory))
        assert list(ours.parameters) == list(theirs.parameters)


def test_a_program_without_an_event_loop_imports_none():
    program = "import sys; from lorelog import Memory; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()

    assert not {"anyio", "asyncio", "trio"} & set(loaded)


@on_both_loops
async def test_it_is_the_same_memory_with_the_same_rules(tmp_path):
    async with opened(tmp_path) as memory:
        entry = await memory.remember("We deploy on Tuesdays", tags=["ops"])
        assert [hit.entry for hit in await memory.recall("deploy")] == [entry]
        with pytest.raises(SecretError):
            await memory.remember("token ghp_" + "a1B2c3" * 6)
        with pytest.raises(NotAllowedError):
            await (await memory.as_caller(tmp_path, "codex")).forget(entry.id)
        assert await memory.run(lambda blocking: blocking.network.is_alone())
    with pytest.raises(StoreError, match="closed"):
        await memory.list()

    memory = await opened(tmp_path)
    assert await memory.list(tags=["ops"]) == [entry]
    await memory.close()
    await memory.close()


@on_both_loops
async def test_the_loop_never_opens_reads_writes_or_closes_the_home(tmp_path, monkeypatch):
    def noting(method):
        return lambda *args, **kwargs: (
            threads.add(threading.current_thread()) or method(*args, **kwargs)
        )

    threads = set()
    monkeypatch.setattr(Database, "execute", noting(Database.execute))
    monkeypatch.setattr(Database, "close", noting(Database.close))
    async with opened(tmp_path) as memory, memory.changes() as changes:
        await memory.remember("Use pnpm")
        await anext(changes)
        await (await memory.as_caller(tmp_path)).recall("pnpm")

    assert threads
    assert threading.current_thread() not in threads


@on_both_loops
async def test_concurrent_tasks_lose_nothing_and_read_their_own_writes(tmp_path):
    async def work(number):
        entry = await memory.remember(f"fact number n{number}")
        assert (await memory.recall(f"n{number}"))[0].entry == entry

    async with opened(tmp_path) as memory:
        async with anyio.create_task_group() as group:
            for number in range(30):
                group.start_soon(work, number)
        assert len(await memory.list()) == 30


@on_both_loops
async def test_a_failed_transaction_stores_nothing(tmp_path):
    def both(blocking, second):
        blocking.remember("first")
        return blocking.remember(second)

    async with opened(tmp_path) as memory:
        with pytest.raises(ValueError, match="blank"):
            await memory.transaction(lambda blocking: both(blocking, " "))
        assert await memory.list() == []
        assert (await memory.transaction(lambda blocking: both(blocking, "next"))).text == "next"


@on_both_loops
async def test_a_cancelled_write_is_stored_whole_if_it_had_begun_and_otherwise_never(tmp_path):
    gate = Gate()
    async with opened(tmp_path) as memory:
        async with anyio.create_task_group() as group:
            group.start_soon(memory.remember_many, gate.entries())
            await gate.until_reached()
            with anyio.move_on_after(0.01) as waiting:
                await memory.remember("never begun")
            assert waiting.cancelled_caught
            group.cancel_scope.cancel()
            threading.Timer(0.05, gate.opened.set).start()

        assert texts(memory.blocking) == ["first half", "second half"]
        await memory.remember("later")
        assert len(await memory.list()) == 3


def test_asyncios_own_cancellation_waits_for_a_write_too(tmp_path):
    async def program():
        async with opened(tmp_path) as memory:
            begun = asyncio.create_task(memory.remember_many(gate.entries()))
            waiting = asyncio.create_task(memory.remember("never begun"))
            await gate.until_reached()
            await cancel_natively(waiting, begun)
            assert (waiting.cancelled(), begun.done()) == (True, False)

            gate.opened.set()
            with pytest.raises(asyncio.CancelledError):
                await begun
            assert texts(memory.blocking) == ["first half", "second half"]

    gate = Gate()
    asyncio.run(program())


@on_both_loops
async def test_a_slow_read_holds_up_neither_its_cancellation_nor_a_write(tmp_path, monkeypatch):
    gate = Gate()
    monkeypatch.setattr("lorelog.search.service.SearchService.load", gate.pass_through)
    async with opened(tmp_path) as memory:
        async with anyio.create_task_group() as group:
            for _ in range(10):
                group.start_soon(memory.load_model)
            await gate.until_reached()
            await memory.remember("meanwhile")
            group.cancel_scope.cancel()
        gate.opened.set()


@pytest.mark.parametrize("step", ["__init__", "close"])
def test_a_cancelled_opening_or_closing_leaves_no_file_open(tmp_path, monkeypatch, step):
    def held(*args, **kwargs):
        kept.append(args[0])  # so that the garbage collector does not close it for us
        gate.pass_through()
        original(*args, **kwargs)

    async def use():
        async with opened(tmp_path):
            pass

    async def program():
        task = asyncio.create_task(use())
        await gate.until_reached()
        await cancel_natively(task)
        gate.opened.set()
        with pytest.raises(asyncio.CancelledError):
            await task

    gate, original, kept = Gate(), getattr(Parts, step), []
    monkeypatch.setattr(Parts, step, held)
    asyncio.run(program())

    with pytest.raises(StoreError, match="closed"):
        kept[0].replica.read_access()


@on_both_loops
async def test_the_feed_loses_no_change_to_a_wait_that_timed_out(tmp_path):
    def write():
        with Memory.open(memory.home, embedder="keyword") as other:
            for text in written:
                other.remember(text)

    written, seen = [f"fact {number}" for number in range(20)], []
    async with (
        opened(tmp_path) as memory,
        memory.changes() as changes,
        anyio.create_task_group() as group,
    ):
        group.start_soon(anyio.to_thread.run_sync, write)
        with anyio.fail_after(30):
            for attempt in itertools.count():
                with anyio.move_on_after(attempt % 10 / 5000):
                    seen.append((await anext(changes)).entry.text)
                if len(seen) == len(written):
                    break
    assert seen == written


@on_both_loops
async def test_leaving_the_block_ends_every_loop_over_the_feed(tmp_path):
    async def follow():
        async for change in changes:
            seen.append(change.kind)
            arrived.set()

    seen, arrived = [], anyio.Event()
    with anyio.fail_after(30):
        async with (
            opened(tmp_path) as memory,
            anyio.create_task_group() as group,
            memory.changes() as changes,
        ):
            group.start_soon(follow)
            group.start_soon(follow)
            await memory.remember("Use pnpm")
            await arrived.wait()
            await memory.list()

    assert seen == ["added"]
    assert not any((memory.home / "bells").iterdir())


@on_both_loops
async def test_closing_the_memory_stops_a_task_that_waits_for_a_change(tmp_path):
    async def follow(task_status):
        async with memory.changes() as changes:
            task_status.started()
            with pytest.raises(StoreError, match="closed"):
                await anext(changes)

    with anyio.fail_after(30):
        async with anyio.create_task_group() as group, opened(tmp_path) as memory:
            await group.start(follow)
            await anyio.sleep(0.02)


@on_both_loops
async def test_a_function_that_would_have_to_be_awaited_is_refused(tmp_path):
    async def write(blocking):
        blocking.remember("never stored")

    async with opened(tmp_path) as memory:
        for call in (memory.run, memory.transaction):
            with pytest.raises(InvalidInputError, match="without `async`"):
                await call(write)
