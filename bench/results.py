"""How a benchmark reports: a table for people, and a JSON file that says what it ran on."""

import json
import os
import platform
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec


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


def table(rows: Sequence[Sequence[str]]) -> str:
    """Markdown that also lines up as plain text. The first row is the heading."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    ruled = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in ruled)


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
