"""How a benchmark reports: a table for people, and a JSON file that says what it ran on."""

import json
import math
import os
import platform
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import distributions, version
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import msgspec

output_option = click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="bench-results",
    help="Where the JSON, plots and scratch files go.",
)
embedder_option = click.option(
    "--embedder", "spec", default="local", help="The local model that every store embeds with."
)


class WrongResultError(Exception):
    """A run gave a wrong answer, so its time means nothing."""


def hardware() -> str:
    described = Path("/proc/cpuinfo")
    named = described.exists() and re.search(r"model name\s*: (.+)", described.read_text())
    memory_gib = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, "
        f"{memory_gib:.0f} GiB, {platform.system()}, Python {platform.python_version()}"
    )


def percentile(values: Iterable[float], percent: float) -> float:
    """By nearest rank, so it is a value that was measured."""
    ordered = sorted(values)
    return ordered[max(0, math.ceil(len(ordered) * percent / 100) - 1)]


def figure(value: float) -> str:
    """Three significant digits, or the whole number if that has more."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def table(rows: Sequence[Sequence[str]]) -> str:
    """Markdown that also lines up as plain text. The first row is the heading."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    ruled = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |" for row in ruled)


def save(folder: Path, scenario: str, packages: Iterable[str], figures: Any) -> Path:
    now = datetime.now(UTC)
    record = {
        "scenario": scenario,
        "finished_at": now,
        "hardware": hardware(),
        "load_averages": os.getloadavg(),
        "versions": {name: version(name) for name in sorted(packages)},
        "figures": figures,
    }
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{scenario}-{now:%Y%m%d-%H%M%S}.json"
    path.write_text(json.dumps(msgspec.to_builtins(record), indent=2) + "\n")
    return path


def finish(
    output: Path,
    scenario: str,
    packages: Iterable[str],
    figures: Any,
    plot: Callable[[Path], Iterable[Path]] | None = None,
) -> None:
    """Save the figures, and say where. `plot` is given the JSON file's path without its suffix."""
    path = save(output, scenario, packages, figures)
    click.echo(f"\n{hardware()}; load {os.getloadavg()[0]:.1f}\nWrote {path}")
    if plot and not find_spec("matplotlib"):
        progress("leaving out the plots; `pip install -e '.[bench]'` installs matplotlib")
    elif plot:
        for drawn in plot(path.with_suffix("")):
            click.echo(f"Wrote {drawn}")


def installed(packages: set[str], extra: str) -> set[str]:
    missing = {name for name in packages if not any(distributions(name=name))}
    for name in sorted(missing):
        progress(f"leaving out {name}; `pip install -e '.[{extra}]'` installs it")
    return packages - missing


def progress(message: str) -> None:
    click.echo(message, err=True)


@contextmanager
def explained() -> Iterator[None]:
    """End the command with one line if a run fails."""
    from lorelog import LorelogError

    try:
        yield
    except (WrongResultError, LorelogError) as error:
        raise click.ClickException(str(error)) from error


@contextmanager
def scratch(output: Path) -> Iterator[Path]:
    """Not the system's temporary folder, which may be in memory, where fsync costs nothing."""
    output.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="scratch-", dir=output) as folder, explained():
        yield Path(folder).resolve()
