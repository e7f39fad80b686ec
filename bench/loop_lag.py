"""How late an asyncio loop runs while many tasks write and recall through one `AsyncMemory`.

One more task sleeps for a millisecond over and over, and the lag is how much later than that it
wakes. The model is the real one. It imports Lorelog only when it runs.
"""

import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

import click

from bench import results
from bench.facts import Fact, facts

if TYPE_CHECKING:
    from lorelog import AsyncMemory

_TARGET_MS = 20
_TICK_SECONDS = 0.001
_IDLE, _LOADING, _WORKING = "idle", "loading the model", "writing and recalling"


@dataclass(frozen=True)
class Phase:
    seconds: float
    lag_ms: dict[int, float]  # by percentile


@click.command("loop-lag", context_settings={"show_default": True})
@click.option("--tasks", type=click.IntRange(min=1), default=200)
@click.option("--rounds", type=click.IntRange(min=1), default=10, help="Of a write and a recall.")
@results.output_option
def command(tasks: int, rounds: int, output: Path) -> None:
    """An asyncio loop's lag, and the throughput, while concurrent tasks write and recall."""
    with results.scratch(output) as folder:
        phases = asyncio.run(measure(tasks, rounds, folder))
    rows = [
        [name, *map(results.figure, (phase.seconds, *phase.lag_ms.values()))]
        for name, phase in phases.items()
    ]
    heading = ["While", "Seconds", "Median lag, ms", "99th percentile", "Longest"]
    rate = results.figure(tasks * rounds / phases[_WORKING].seconds)
    click.echo(f"\n{results.table([heading, *rows])}")
    click.echo(f"{tasks} tasks made {rate} writes and {rate} recalls a second, and lost nothing.")
    click.echo(f"The target for the 99th percentile while {_WORKING} is {_TARGET_MS} ms.")
    results.finish(output, "loop-lag", {"lorelog", "onnxruntime"}, {tasks: phases})


async def measure(tasks: int, rounds: int, folder: Path) -> dict[str, Phase]:
    from lorelog import AsyncMemory

    written = facts(tasks * rounds)

    async def all_at_once() -> None:
        await asyncio.gather(*(_work(memory, written[n::tasks]) for n in range(tasks)))

    async with AsyncMemory.open(folder / "home", embedder="local") as memory:
        phases = {
            _IDLE: await _watched(asyncio.sleep(1)),
            _LOADING: await _watched(memory.load_model()),
            _WORKING: await _watched(all_at_once()),
        }
        if failure := await memory.update_views():
            raise results.WrongResultError(failure)
    async with AsyncMemory.open(folder / "home", embedder="keyword") as memory:
        stored = sorted(entry.text for entry in await memory.list())
        if stored != sorted(fact.text for fact in written) or await memory.verify():
            raise results.WrongResultError("the home does not hold exactly what was written")
    return phases


async def _work(memory: AsyncMemory, own: list[Fact]) -> None:
    for fact in own:
        entry = await memory.remember(fact.text)
        hits = await memory.recall(fact.text)
        if entry.id not in [hit.entry.id for hit in hits]:
            raise results.WrongResultError("a recall missed the write before it")


async def _watched(work: Coroutine[object, object, object]) -> Phase:
    start, task, lags = perf_counter(), asyncio.create_task(work), list[float]()
    while not task.done():
        before = perf_counter()
        await asyncio.sleep(_TICK_SECONDS)
        lags.append((perf_counter() - before - _TICK_SECONDS) * 1000)
    await task
    return Phase(perf_counter() - start, {p: results.percentile(lags, p) for p in (50, 99, 100)})
