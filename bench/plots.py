"""The benchmarks' plots, as PNG files. Lorelog has one colour in all of them.

A series is taken to be Lorelog's if its name starts with `lorelog`, in any letter case.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter

from bench.results import figure

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
_OURS = "#0072b2"
_OTHERS = ("#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#000000")
_GREY = "#999999"
_LOGARITHMIC_FROM_RATIO = 30
_NUMBERS = "{x:,.10g}"


def bars(path: Path, title: str, unit: str, values: Mapping[str, float]) -> Path:
    """One measure of several tools, the smallest on top. The axis starts at zero."""
    names = sorted(values, key=values.__getitem__, reverse=True)
    with _plot(path, title, height_inches=1.3 + 0.35 * len(names)) as axes:
        colours = [_OURS if _is_ours(name) else _GREY for name in names]
        drawn = axes.barh(names, [values[name] for name in names], color=colours)
        axes.bar_label(drawn, [figure(values[name]) for name in names], padding=3)
        axes.set(xlabel=unit, xmargin=0.12)
        axes.xaxis.set_major_formatter(_NUMBERS)
        axes.grid(visible=False, axis="y")
    return path


def lines(
    path: Path,
    title: str,
    size_unit: str,
    unit: str,
    series: Mapping[str, Mapping[int, float]],
    limits: Mapping[str, float] | None = None,
) -> Path:
    """Each series' value at each size. `limits` are drawn across, such as a target."""
    limits = limits or {}
    with _plot(path, title) as axes:
        for (name, colour), marker in zip(_coloured(series), cycle("osD^vP")):
            sizes = sorted(series[name])
            values = [series[name][size] for size in sizes]
            axes.plot(sizes, values, label=name, color=colour, marker=marker)
        for (name, limit), style in zip(limits.items(), cycle(("--", ":", "-."))):
            axes.axhline(limit, label=name, color=_GREY, linestyle=style)
        sizes = sorted({size for points in series.values() for size in points})
        axes.set(xscale="log", xlabel=size_unit, ylabel=unit)
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.set_xticks([], minor=True)
        values = [value for points in series.values() for value in points.values()]
        values += limits.values()
        if 0 < min(values) * _LOGARITHMIC_FROM_RATIO < max(values):
            axes.set_yscale("log")
            _label_logarithmic(axes.yaxis)
        else:
            axes.set_ylim(0, 1.1 * max(values) or 1)
            axes.yaxis.set_major_formatter(_NUMBERS)
    return path


def distribution(path: Path, title: str, unit: str, series: Mapping[str, Sequence[float]]) -> Path:
    """The share of each series' samples that are at most each value."""
    with _plot(path, title) as axes:
        for name, colour in _coloured(series):
            axes.ecdf(series[name], label=name, color=colour)
        axes.set(xscale="log", xlabel=unit, ylabel="share of samples", ylim=(0, 1.02))
        _label_logarithmic(axes.xaxis)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return path


@contextmanager
def _plot(path: Path, title: str, height_inches: float = 4.2) -> Iterator[Axes]:
    with rc_context({"text.parse_math": False}):  # A name may hold dollar signs.
        page = Figure(figsize=(8, height_inches), dpi=130, layout="constrained")
        page.suptitle(title, x=0.01, horizontalalignment="left")
        axes = page.subplots()
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_axisbelow(True)
        axes.grid(color="#e8e8e8")
        yield axes
        if axes.lines:
            page.legend(loc="outside lower center", ncols=3, frameon=False)
        path.parent.mkdir(parents=True, exist_ok=True)
        page.savefig(path)


def _label_logarithmic(axis: Axis) -> None:
    low, high = axis.get_view_interval()
    steps = (1,) if high > 1000 * low else (1, 2, 5) if high > 5 * low else range(1, 10)
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(_NUMBERS)
    axis.set_minor_formatter(NullFormatter())


def _coloured(names: Collection[str]) -> Iterator[tuple[str, str]]:
    """Only the first of Lorelog's series has its colour, so that the rest can be told apart."""
    ours, others = next(filter(_is_ours, names), None), cycle(_OTHERS)
    return ((name, _OURS if name == ours else next(others)) for name in names)


def _is_ours(name: str) -> bool:
    return name.lower().startswith("lorelog")
