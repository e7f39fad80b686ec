"""Lorelog's targets, judged from the JSON files of one run. Each figure is better when lower."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from bench import vectors, windows
from bench.cluster.frozen import FROZEN_PEER
from bench.interfaces import archive, library, processes
from bench.results import figure, table
from bench.workspace import CONNECTING

ENTRIES, MORE_ENTRIES = "100000", "1000000"  # as keys in JSON


@dataclass(frozen=True)
class Target:
    measure: str
    ours: float
    against: float  # 1 where there is nothing to divide by
    unit: str
    must: float
    goal: float | None

    @property
    def verdict(self) -> str:
        ratio = self.ours / self.against
        if ratio > self.must:
            return "**missed**"
        return "goal met" if self.goal and ratio <= self.goal else "holds"


def targets(folder: Path) -> list[Target]:
    """Those whose scenarios have results there."""
    saved: dict[str, Any] = {}
    for path in sorted(folder.glob("*.json")):
        record = json.loads(path.read_text())
        earlier, figures = saved.get(record["scenario"]), record["figures"]
        saved[record["scenario"]] = earlier | figures if isinstance(earlier, dict) else figures
    return [one for name, judge in _JUDGES.items() if name in saved for one in judge(saved[name])]


def describe(found: list[Target]) -> str:
    rows = [
        [
            one.measure,
            f"{figure(one.ours)} {one.unit}".rstrip(),
            f"{figure(one.against)} {one.unit}" if one.against != 1 else "",
            f"{one.ours / one.against:.2f}",
            *(f"{bound:.2g}" if bound else "" for bound in (one.must, one.goal)),
            one.verdict,
        ]
        for one in found
    ]
    return table([["Measure", "Lorelog", "Against", "Ratio", "Must", "Goal", ""], *rows])


def _sync(figures: Any) -> Iterator[Target]:
    def medians(entries: str, field: str, *packages: str) -> list[float]:
        ways = figures.get(entries, {}).items()
        chosen = (samples for way, samples in ways if way.startswith(packages))
        return [median(sample[field] for sample in samples) for samples in chosen]

    durable, unsigned = "durable_seconds", ("loro", "pycrdt")
    every = (*unsigned, "automerge", "hypercore")
    for measure, field, peers, must, goal in (
        ("Catch-up until durable, against Loro and pycrdt", durable, unsigned, 2.5, 1),
        ("Catch-up until readable, against the same", "readable_seconds", unsigned, 5, 2),
        ("Catch-up until durable, against Hypercore", durable, ("hypercore",), 0.05, 0.02),
        ("Peak memory in it, against the leanest", "durable_memory_bytes", every, 1, 0.5),
        ("Restart to first read, against the fastest", "restart_seconds", every, 0.5, 0.1),
        ("Bytes on the wire, against the smallest", "wire_bytes", every, 1.5, 1.2),
    ):
        scale, unit = (1e3, "ms") if field.endswith("seconds") else (1e-6, "MB")
        ours, theirs = medians(ENTRIES, field, "lorelog"), medians(ENTRIES, field, *peers)
        if ours and theirs:  # Lorelog's worse way, and the peers' best.
            yield Target(measure, max(ours) * scale, min(theirs) * scale, unit, must, goal)
    small, large = (medians(size, durable, "lorelog") for size in (ENTRIES, MORE_ENTRIES))
    if small and large:
        yield _growth("catch-up per entry", small[0] * 10, large[0], "µs")


def _vectors(figures: Any) -> Iterator[Target]:
    seconds = figures.get(ENTRIES, {})
    for way, must, goal in ((vectors.EMBEDDING, 0.1, 0.02), (vectors.PEER_STACK, 0.5, 0.1)):
        if way in seconds:
            ours = max(seconds[one] for one in vectors.TRAVELLING)
            measure = f"A new device searches all by meaning, against {way}"
            yield Target(measure, ours, seconds[way], "s", must, goal)


def _edits(figures: Any) -> Iterator[Target]:
    few, many = max(figures.values(), key=lambda pair: pair[1] / pair[0])  # the worst history
    yield Target(
        "Rebuild with ten times the edits to one entry", many * 1e3, few * 1e3, "ms", 15, 10
    )


def _cluster(figures: Any) -> Iterator[Target]:
    for one in (one["visibility"] for one in figures["rounds"] if one["nodes"] == 2):
        ours, bare = (median(one[name]) * 1e3 for name in ("on_one_seconds", "baseline_seconds"))
        yield Target(
            "Write to visible, against two commits and a round trip", ours, bare, "ms", 4, 2
        )
    if idle := figures["idle"]:
        yield Target("Idle service, % of a core", max(idle["core_shares"]) * 100, 1, "", 1, None)


def _frozen(figures: Any) -> Iterator[Target]:
    slowest = max(seconds for case, seconds in figures.items() if case.startswith(FROZEN_PEER))
    yield Target("`lorelog sync` gives up on a frozen peer", slowest, 1, "s", 10, 5)


def _workspace(figures: Any) -> Iterator[Target]:
    if {"20", "200"} <= figures.keys():
        many, few = (figures[size][f"{CONNECTING}, s"] for size in ("200", "20"))
        yield Target("200 devices connect to a workspace, against 20", many, few, "s", 15, 10)


def _spread(outcomes: Any) -> Iterator[Target]:
    if found := [one["duplicates_per_delivery"] for one in outcomes if one["case"]["nodes"] == 100]:
        yield Target("Duplicates per operation and node, 100 nodes", max(found), 1, "", 1, 0.2)


def _search(figures: Any) -> Iterator[Target]:
    for kind, must, goal in (("unfiltered", 1, 0.5), ("one-in-ten filter", 0.15, 0.04)):
        rounds = [one for one in figures.get(ENTRIES, []) if one["kind"] == kind]
        yield from _against_stores(f"Recall against Chroma, {kind}", rounds, must, goal)


def _searchable(figures: Any) -> Iterator[Target]:
    measure = "Remember until searchable, against Chroma and mem0"
    return _against_stores(measure, figures.get("10000", []), 1, 0.5)


def _against_stores(measure: str, results: Any, must: float, goal: float) -> Iterator[Target]:
    times = {one["store"]: one["median_seconds"] * 1e3 for one in results}
    if (ours := times.pop("lorelog", None)) and times:
        yield Target(measure, ours, min(times.values()), "ms", must, goal)


def _interfaces(figures: Any) -> Iterator[Target]:
    small, large = (
        {(t["interface"], t["feature"]): median(t["seconds"]) * 1e3 for t in figures.get(size, ())}
        for size in (ENTRIES, MORE_ENTRIES)
    )
    if processes.BASELINE not in small:
        return
    bare, served = small[processes.BASELINE], processes.SERVED
    capture = max(small[processes.HOOK, feature] for feature in processes.CAPTURES)
    for measure, ours, must, goal in (
        ("CLI remember with no service", small[processes.ALONE, "remember"], 7, 4),
        ("CLI remember with the service", small[served, "remember"], 7, 4),
        ("CLI recall with the service", small[served, "recall"], 7, 4),
        ("Capture hook", capture, 2.5, 1.5),
    ):
        yield Target(f"{measure}, against `python -c pass`", ours, bare, "ms", must, goal)
    quick, slow = (
        small[archive.NAME, way] for way in (archive.WITH_VECTORS, archive.EMBEDDING_AGAIN)
    )
    yield Target(
        "Restore with vectors, against embedding again", quick / 1e3, slow / 1e3, "s", 0.1, None
    )
    if large:
        rebuild = library.NAME, library.REBUILD
        yield _growth("rebuild per entry", small[rebuild] / 100, large[rebuild] / 1000, "µs")
        for name in ((library.NAME, library.REMEMBER), (library.NAME, library.FORGET)):
            yield _growth(f"one {name[1]}", small[name], large[name], "ms")


def _windows(figures: Any) -> Iterator[Target]:
    if used := figures.get(ENTRIES):
        together, alone = (used[name]["Pss"] / 1e6 for name in (windows.TOGETHER, windows.ALONE))
        measure = "Memory of the service and five agent windows, against the service alone"
        yield Target(measure, together, alone, "MB", 2, 1.3)


def _locks(figures: Any) -> Iterator[Target]:
    if waits := {job: one["longest_wait_seconds"] for job, one in figures.get(ENTRIES, {}).items()}:
        job = max(waits, key=waits.__getitem__)
        yield Target(f"Longest wait for the write lock ({job})", waits[job], 1, "s", 1, None)


def _small_calls(figures: Any) -> Iterator[Target]:
    for measure, seconds in figures.get(ENTRIES, {}).items():
        small, large = (one * 1e3 for one in seconds.values())
        yield Target(measure, large, small, "ms", 2, 1)


def _growth(measure: str, small: float, large: float, unit: str) -> Target:
    return Target(f"At 1,000,000 against 100,000: {measure}", large, small, unit, 2, 1)


_JUDGES: dict[str, Callable[[Any], Iterator[Target]]] = {
    "sync": _sync,
    "vectors": _vectors,
    "edits": _edits,
    "cluster": _cluster,
    "frozen": _frozen,
    "workspace": _workspace,
    "spread": _spread,
    "searchable": _searchable,
    "search": _search,
    "interfaces": _interfaces,
    "windows": _windows,
    "locks": _locks,
    "growth": _small_calls,
}
