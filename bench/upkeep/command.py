"""`python -m bench upkeep`."""

import time
from collections.abc import Callable
from pathlib import Path

import click

from bench import results

_EXISTING = click.Path(exists=True, path_type=Path)


@click.group("upkeep")
def command() -> None:
    """Finding outdated facts: how well, and how quickly."""


@command.command()
@click.argument("teams", nargs=-1, required=True, type=_EXISTING)
def outdated(teams: tuple[Path, ...]) -> None:
    """Score `remember`'s suggestions and `tidy` on files of labelled facts.

    A team's facts are stored in order of date, and Lorelog is not told which replaces which.
    """
    from bench.upkeep.outdated import score

    scores = [score(team) for team in teams]
    click.echo(results.table([list(scores[0]), *(list(one.values()) for one in scores)]))


@command.command()
@click.argument("repository", type=_EXISTING)
@click.argument("commit")
def files(repository: Path, commit: str) -> None:
    """Score the marks on facts about the files of an old commit, in a clean working tree."""
    from bench.upkeep.files import score

    click.echo(results.table(score(repository, commit)))


@command.command()
@click.option("--entries", type=click.IntRange(min=2), default=100_000)
@click.option("--embedder", default="local")
@results.output_option
def speed(entries: int, embedder: str, output: Path) -> None:
    """Time each call once, in a newly opened home whose entries are embedded."""
    from bench.facts import facts
    from lorelog import Memory

    with results.scratch(output) as folder:
        with Memory.open(folder, embedder=embedder) as memory:
            stored = memory.remember_many(fact.for_lorelog() for fact in facts(entries))
            memory.update_views()
        with Memory.open(folder, embedder=embedder) as memory:
            calls: dict[str, Callable[[], object]] = {
                "tidy, of all repositories": memory.tidy,
                "related": lambda: memory.related(stored[0]),
                "remember, replacing one": lambda: memory.remember(
                    "A new fact", scope="team", replaces=stored[1].id
                ),
                "retire one": lambda: memory.retire(stored[2].id),
                "retire a tenth": lambda: memory.retire(*(one.id for one in stored[::10])),
                "activity, the latest 50": lambda: memory.activity(limit=50),
                "list by a path": lambda: memory.list(path="src/app.py"),
            }
            seconds = {}
            for name, call in calls.items():
                started = time.perf_counter()
                call()
                seconds[name] = time.perf_counter() - started
    rows = ([name, results.figure(1000 * taken)] for name, taken in seconds.items())
    click.echo(results.table([[f"{entries:,} entries", "ms"], *rows]))
    results.finish(output, "upkeep", {"lorelog", "hnswlib"}, {entries: seconds})
