import pytest

from bench.corruption.team import Team
from bench.corruption.trial import attempt


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


def test_a_home_comes_through_seeded_damage_to_its_files(team):
    outcomes = [attempt(team, seed) for seed in range(8)]

    assert [outcome for outcome in outcomes if outcome.failure] == []
    assert sum(outcome.was_noticed for outcome in outcomes) >= 4
