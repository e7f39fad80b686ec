"""`python -m bench locks`: how long each long job keeps other writers waiting."""

import multiprocessing
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path

import click

from bench import results

_DATABASES = ("state.db", "local.db", "archive.db")


@click.command("locks")
@click.option("--entries", type=click.IntRange(min=500), default=100_000)
@click.option("--only", multiple=True, help="Run only this group of jobs, such as `retiring`.")
@click.option("--cache", type=click.Path(file_okay=False, path_type=Path), help="For the home.")
@results.output_option
def command(entries: int, only: tuple[str, ...], cache: Path | None, output: Path) -> None:
    """The longest wait for the write lock during each long job.

    While a job runs, another process takes the write lock of each of the home's databases every
    millisecond, as a waiting writer does. It stores nothing, so that the job's results can be
    checked. The figure is its longest wait, which also shows a job that leaves no gap between its
    transactions. The home has a vector for every entry, made as for `hooks`.
    """
    from bench import long_jobs

    found: dict[str, dict[str, float]] = {}

    @contextmanager
    def watching(name: str, home: Path) -> Iterator[None]:
        results.progress(name)
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        (
            writer := context.Process(target=_wait_for_locks, args=[home, theirs], daemon=True)
        ).start()
        ours.recv()
        start = time.perf_counter()
        yield
        seconds = time.perf_counter() - start
        ours.send(None)
        found[name] = {"seconds": seconds, "longest_wait_seconds": ours.recv()}
        results.progress(
            f"  {seconds:.2f} s, with a wait of {found[name]['longest_wait_seconds']:.2f} s"
        )
        writer.join()

    with results.scratch(output) as folder:
        long_jobs.run(entries, only, folder, cache or folder / "cache", watching)
    rows = [[name, *map(results.figure, one.values())] for name, one in found.items()]
    click.echo(f"\n{entries:,} entries\n")
    click.echo(results.table([["Job", "Seconds", "Longest wait, s"], *rows]))
    results.finish(output, "locks", {"lorelog", "apsw"}, {entries: found})


def _wait_for_locks(home: Path, pipe: Connection) -> None:
    import apsw

    connections: dict[str, apsw.Connection] = {}
    free_at, longest, is_over = dict.fromkeys(_DATABASES, time.perf_counter()), 0.0, False
    pipe.send(None)
    while not is_over:
        is_over = pipe.poll(0.001)
        for name in _DATABASES:
            longest = max(longest, (now := time.perf_counter()) - free_at[name])
            with suppress(apsw.BusyError):
                if name not in connections and (home / f"{name}-wal").exists():
                    connections[name] = apsw.Connection(str(home / name))
                if name in connections:
                    connections[name].execute("BEGIN IMMEDIATE; ROLLBACK")
                free_at[name] = now
    pipe.send(longest)
