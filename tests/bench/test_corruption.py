import pytest

from bench.corruption.team import Team
from bench.corruption.trial import attempt


@pytest.fixture
def team(tmp_path, shared_model):
    return Team(tmp_path)


def test_a_home_comes_through_seeded_damage_to_its_files(team):
    """Where a seed's damage falls depends on the schema, so seeds run until enough has mattered."""
    noticed = 0
    for seed in range(24):
        outcome = attempt(team, seed)
        assert not outcome.failure, outcome
        noticed += outcome.was_noticed
        if seed >= 7 and noticed >= 4:
            break

    assert noticed >= 4
