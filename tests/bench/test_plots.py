"""The plots, read back as pixels, and the figures that they share with the tables."""

import pytest

from bench.results import figure, percentile

image = pytest.importorskip("matplotlib.image")
plots = pytest.importorskip("bench.plots")

OURS, GREY = (0x00, 0x72, 0xB2), (0x99, 0x99, 0x99)


def pixels(path, colour):
    return ((image.imread(path)[..., :3] * 255).round() == colour).all(axis=-1).sum()


def test_bars_are_as_long_as_their_values_and_only_lorelogs_is_coloured(tmp_path):
    path = plots.bars(tmp_path / "new" / "bars.png", "Catch-up", "s", {"loro": 3, "Lorelog": 1})

    assert pixels(path, GREY) / pixels(path, OURS) == pytest.approx(3, rel=0.05)


@pytest.mark.parametrize("values", [{10: 0, 100: 0}, {10: 0.001, 1_000: 900}, {2: 5}])
def test_lines_take_zeros_wide_ranges_and_a_single_size(tmp_path, values):
    path = plots.lines(tmp_path / "lines.png", "$\\ and $", "nodes", "s", {"lorelog": values})

    assert pixels(path, OURS) > 50


def test_a_distribution_keeps_lorelogs_colour_for_lorelog(tmp_path):
    ours = plots.distribution(tmp_path / "a.png", "Writes", "ms", {"x": [1], "lorelog": [2, 9]})
    theirs = plots.distribution(tmp_path / "b.png", "Writes", "ms", {"x": [1], "y": [2, 9]})

    assert pixels(ours, OURS) > 0 == pixels(theirs, OURS)


def test_a_percentile_is_a_measured_value_and_a_figure_has_three_digits():
    assert [percentile(range(100, 0, -1), rank) for rank in (0, 50, 99, 100)] == [1, 50, 99, 100]
    assert list(map(figure, (0.012345, 12.345, 12345.6))) == ["0.0123", "12.3", "12,346"]
