"""Running every interface at every size, and the table of the results."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from bench.interfaces import archive, library, processes, servers, upkeep
from bench.interfaces.rig import Rig, Timing
from bench.large_home import large_home
from bench.results import table

MOST_EMBEDDED = 100_000  # A larger home is searched by keyword: embedding it takes too long.
_MOST_UPKEEP_TURNS = 5

Results = Mapping[int, list[Timing]]  # by the number of entries


def measure(
    count: int, repeat: int, folder: Path, progress: Callable[[str], None], spec: str = "local"
) -> list[Timing]:
    rig = Rig(folder, spec if count <= MOST_EMBEDDED else "keyword", repeat)
    progress(f"loading {count:,} entries")
    rig.fill(count)
    for part in (library, processes, servers, archive):
        progress(f"{count:,} entries: {part.__name__.rpartition('.')[2]}")
        part.run(rig)
    return rig.timings


def measure_upkeep(count: int, repeat: int, folder: Path, cache: Path) -> list[Timing]:
    if count > MOST_EMBEDDED:
        return []
    rig = large_home(count, folder / "u", cache)
    rig.repeat = min(repeat, _MOST_UPKEEP_TURNS)
    upkeep.run(rig)
    return [replace(one, interface=f"{one.interface}: upkeep") for one in rig.timings]


def plot(results: Results, stem: Path) -> list[Path]:
    from bench.plots import lines

    drawn = []
    for feature in ("remember", "recall", "forget"):
        series: dict[str, dict[int, float]] = {}
        for count, timings in results.items():
            for one in (one for one in timings if one.feature == feature):
                series.setdefault(one.interface, {})[count] = one.median * 1e3
        drawn.append(
            lines(Path(f"{stem}-{feature}.png"), f"One {feature}", "entries", "ms", series)
        )
    return drawn


def describe(results: Results) -> str:
    medians = {
        count: {(one.interface, one.feature): one.median * 1e3 for one in timings}
        for count, timings in results.items()
    }
    names = list(dict.fromkeys(name for column in medians.values() for name in column))
    order = list(dict.fromkeys(interface for interface, _ in names))
    rows = [
        [*name, *(_spelled(column.get(name)) for column in medians.values())]
        for name in sorted(names, key=lambda name: order.index(name[0]))
    ]
    return table([["Interface", "Median, ms", *(f"{count:,}" for count in results)], *rows])


def _spelled(milliseconds: float | None) -> str:
    if milliseconds is None:
        return ""
    return f"{milliseconds:.1f}" if milliseconds < 100 else f"{milliseconds:,.0f}"
