"""`python -m bench`: one command for each scenario. Each imports only what it needs."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from bench import results

_FOLDER = click.Path(file_okay=False, path_type=Path)
_COUNT = click.IntRange(min=1)

_output = click.option(
    "--output", type=_FOLDER, default="bench-results", help="Where the JSON and scratch files go."
)


@click.group(context_settings={"show_default": True})
def main() -> None:
    """Measure Lorelog beside other tools, in the same run."""


@main.command()
@click.option("--entries", type=_COUNT, multiple=True, default=(10_000, 100_000))
@click.option("--repeat", type=_COUNT, default=5, help="Timed runs of each way.")
@click.option("--only", multiple=True, metavar="TEXT", help="Only ways with this in their name.")
@_output
def sync(entries: tuple[int, ...], repeat: int, only: tuple[str, ...], output: Path) -> None:
    """A fresh replica catches up from another process."""
    from bench.sync import report
    from bench.sync.race import race
    from bench.sync.ways import WAYS

    ways = [way for way in WAYS if any(t.lower() in way.name.lower() for t in only or [""])]
    installed = _installed({way.package for way in ways}, extra="bench")
    ways = [way for way in ways if way.package in installed]
    if not ways:
        raise click.UsageError(f"no way is left; there are: {'; '.join(w.name for w in WAYS)}")
    figures = {}
    for count in entries:
        with _scratch(output) as folder:
            runs = race(ways, count, repeat, folder, _progress)
        click.echo(f"\nCatch-up of {count:,} entries: median (range) of {repeat}\n")
        click.echo(report.describe(runs))
        figures[count] = {way.name: samples for way, samples in runs.items()}
    _finish(output, "sync", {*installed, "trio", "zstandard"}, figures)


@main.command()
@click.option("--entries", type=click.IntRange(min=200), default=100_000)
@click.option("--queries", type=_COUNT, default=300, help="Distinct ones, for each kind of recall.")
@click.option("--cache", type=_FOLDER, help="Keep entries' vectors and Chroma's store here.")
@_output
def search(entries: int, queries: int, cache: Path | None, output: Path) -> None:
    """Recall, with the query's embedding included, beside Chroma."""
    from bench.search import report
    from bench.search.contest import contest

    installed = _installed({"lorelog", "chromadb"}, extra="bench-search")
    with _scratch(output) as folder:
        rounds = contest(installed, entries, queries, folder, cache or folder / "cache", _progress)
    click.echo(f"\nRecall of the top ten among {entries:,} entries\n")
    click.echo(report.describe(rounds))
    _finish(output, "search", {*installed, "onnxruntime"}, {entries: rounds})


@main.command()
@click.option(
    "--entries", type=click.IntRange(min=1_000), multiple=True, default=(1_000, 100_000, 1_000_000)
)
@click.option("--repeat", type=_COUNT, default=15)
@_output
def interfaces(entries: tuple[int, ...], repeat: int, output: Path) -> None:
    """Every feature through the library, CLI, hooks, MCP, web page and archive."""
    from bench.interfaces.scenario import describe, measure

    figures = {}
    for count in entries:
        with _scratch(output) as folder:
            figures[count] = measure(count, repeat, folder, _progress)
    click.echo(f"\n{describe(figures)}")
    _finish(output, "interfaces", {"lorelog"}, figures)


@main.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def recall(arguments: tuple[str, ...]) -> None:
    """Score recall on the labelled data at a path."""
    os.execv(sys.executable, [sys.executable, "-m", "bench.recall", *arguments])


def _installed(packages: set[str], extra: str) -> set[str]:
    missing = {name for name in packages if not find_spec(name)}
    for name in sorted(missing):
        _progress(f"leaving out {name}; `pip install -e '.[{extra}]'` installs it")
    return packages - missing


@contextmanager
def _scratch(output: Path) -> Iterator[Path]:
    """Not the system's temporary folder, which may be in memory, where fsync costs nothing."""
    from lorelog import LorelogError

    output.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="scratch-", dir=output) as folder:
        try:
            yield Path(folder).resolve()
        except (results.WrongResultError, LorelogError) as error:
            raise click.ClickException(str(error)) from error


def _progress(message: str) -> None:
    click.echo(message, err=True)


def _finish(output: Path, scenario: str, packages: Iterable[str], figures: Any) -> None:
    click.echo(f"\n{results.hardware()}; load {os.getloadavg()[0]:.1f}")
    click.echo(f"Wrote {results.save(output, scenario, packages, figures)}")


if __name__ == "__main__":
    main()
