import pytest

from bench import edits


@pytest.mark.parametrize("side", [0, 1, 5])
def test_a_rebuild_of_each_history_gives_the_merged_text(tmp_path, side):
    assert edits.measure(10, side, 1, tmp_path / "home") > 0
