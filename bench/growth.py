"""`python -m bench growth`: whether small calls slow down as a home grows."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bench import results

if TYPE_CHECKING:
    from bench.interfaces.rig import Rig
    from lorelog import Memory

SIZES = "usual", "ten times"
_VERSIONS = 10


@click.command("growth")
@click.option("--entries", type=click.IntRange(min=5_000), default=100_000, help="At the most.")
@click.option("--events", type=click.IntRange(min=100), default=50_000, help="At the most.")
@click.option("--repeat", type=click.IntRange(min=1), default=15)
@click.option("--cache", type=click.Path(file_okay=False, path_type=Path), help="For the homes.")
@results.output_option
def command(entries: int, events: int, repeat: int, cache: Path | None, output: Path) -> None:
    """One edit, one forget and the counts, with ten times the versions, events or entries.

    Two homes take turns at each call, through the library, and the figure is the median. The
    entry has 10 or 100 versions. The homes have a vector for every entry, made as for `hooks`, and
    all but the last pair have a tenth of the entries. A forget must erase each version, so part of
    its work has to grow with those.
    """
    from bench.large_home import large_home

    found: dict[str, dict[str, float]] = {}
    with results.scratch(output) as folder:
        cache = cache or folder / "cache"
        for name, sizes in (
            ("versions", [(entries // 10, 0, _VERSIONS * times) for times in (1, 10)]),
            ("captured events", [(entries // 10, count, 1) for count in (events // 10, events)]),
            ("entries", [(count, 0, 1) for count in (entries // 10, entries)]),
        ):
            results.progress(f"ten times the {name}")
            with ExitStack() as stack:
                homes = {}
                for size, (count, captured, versions) in zip(SIZES, sizes, strict=True):
                    rig = large_home(count, folder / name / size, cache)
                    memory = stack.enter_context(rig.open())
                    homes[size] = rig, _prepared(rig, memory, captured, versions)
                for _ in range(repeat):
                    for _, one_round in homes.values():
                        one_round()
            for size, (rig, _) in homes.items():
                for one in rig.timings:
                    found.setdefault(f"{one.feature}, ten times the {name}", {})[size] = one.median
    rows = [
        [name, *(results.figure(x) for x in (small * 1e3, large * 1e3, large / small))]
        for name, (small, large) in ((name, one.values()) for name, one in found.items())
    ]
    click.echo(f"\n{results.table([['Median, ms', *SIZES, 'Ratio'], *rows])}")
    results.finish(output, "growth", {"lorelog", "apsw"}, {entries: found})


def _prepared(rig: Rig, memory: Memory, events: int, versions: int) -> Callable[[], None]:
    from bench.captured import capture
    from bench.facts import facts
    from bench.interfaces.rig import expect
    from lorelog_cli.web.calls.overview import Overview

    capture(rig.home, events, rig.project, rig.fresh)
    memory.tend()
    time, before = partial(rig.time, ""), memory.status().entries
    texts = (fact.text for fact in cycle(facts(2_000, seed=1)))

    def one_round() -> None:
        id = memory.remember(next(texts)).id
        with memory.transaction():
            for text in islice(texts, versions - 1):
                memory.edit(id, text)
        text = next(texts)
        expect(time("One edit", partial(memory.edit, id, text)).text == text, "an edit")
        expect(time("`status`", memory.status).entries == before + 1, "status")
        time("The page's counts", partial(Overview().answer, memory.as_caller(rig.project)))
        expect(time("One forget", partial(memory.forget, id)).ids == [id], "a forget")

    return one_round
