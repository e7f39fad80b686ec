"""A race as two tables: every way's figures, and Lorelog against each peer at its best."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median

from bench.results import table
from bench.sync.race import Runs
from bench.sync.sample import Sample
from bench.sync.ways import LORELOG

Measure = Callable[[Sample], float]

_COMPARED: dict[str, Measure] = {
    "Time until durable": lambda sample: sample.durable_seconds,
    "Time until readable": lambda sample: sample.readable_seconds,
    "Restart to first read": lambda sample: sample.restart_seconds,
    "Bytes on the wire": lambda sample: sample.wire_bytes,
    "Memory until durable": lambda sample: sample.durable_memory_bytes,
    "Memory until readable": lambda sample: sample.readable_memory_bytes,
}
_NOTES = """\
Durable: flushed to disk and, for a peer, imported. Readable: one entry has been read.
Searchable: a keyword recall has answered. The peers have no search or secret checks.
Of them only Hypercore checks signatures. It is not waited for until it has flushed to disk.
Loro imports a snapshot lazily and decodes it at the first read; its source reuses its last export.
Lorelog's first read waits for the table of entries, and its first search for the keyword index.
Restart: a new process, once it has imported its library, opens the data and reads one entry.
Memory: the receiving process's peak before it connects / until durable / until readable."""


def describe(runs: Runs) -> str:
    parts = [_figures(runs), _NOTES]
    packages = {way.package for way in runs}
    if LORELOG in packages and len(packages) > 1:
        parts += ["Lorelog's median over each peer's best; under 1 is a win:", _ratios(runs)]
    return "\n\n".join(parts)


def plot(figures: Mapping[int, Mapping[str, Sequence[Sample]]], stem: Path) -> list[Path]:
    from bench.plots import bars

    return [
        bars(
            Path(f"{stem}-{count}.png"),
            f"Catch-up of {count:,} entries, until durable",
            "ms",
            {
                way: median(s.durable_seconds for s in samples) * 1e3
                for way, samples in ways.items()
            },
        )
        for count, ways in figures.items()
    ]


def _figures(runs: Runs) -> str:
    rows = [
        [
            "Way",
            "Durable, ms",
            "Readable, ms",
            "Searchable, ms",
            "Restart, ms",
            "Wire, MB",
            "Memory, MB",
        ]
    ]
    for way, samples in runs.items():
        peaks = [
            (s.idle_memory_bytes, s.durable_memory_bytes, s.readable_memory_bytes) for s in samples
        ]
        rows.append(
            [
                way.name,
                _spread([sample.durable_seconds for sample in samples]),
                _spread([sample.readable_seconds for sample in samples]),
                _spread([s.searchable_seconds for s in samples if s.searchable_seconds]),
                _spread([sample.restart_seconds for sample in samples]),
                f"{median(sample.wire_bytes for sample in samples) / 1e6:.2f}",
                " / ".join(f"{median(stage) / 1e6:.0f}" for stage in zip(*peaks, strict=True)),
            ]
        )
    return table(rows)


def _ratios(runs: Runs) -> str:
    ours = [way for way in runs if way.package == LORELOG]
    peers = sorted({way.package for way in runs} - {LORELOG})
    rows = [["Measure", "Peer's best way", *(way.name for way in ours)]]
    for title, measure in _COMPARED.items():
        medians = {way: median(map(measure, samples)) for way, samples in runs.items()}
        for peer in peers:
            best = min((way for way in runs if way.package == peer), key=medians.__getitem__)
            rows.append([title, best.name, *(f"{medians[w] / medians[best]:.2f}" for w in ours)])
    return table(rows)


def _spread(seconds: Sequence[float]) -> str:
    if not seconds:
        return "-"
    return f"{median(seconds) * 1e3:,.0f} ({min(seconds) * 1e3:,.0f}-{max(seconds) * 1e3:,.0f})"
