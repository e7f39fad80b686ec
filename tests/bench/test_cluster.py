"""The real services' benchmark at a tiny size: what it checks and reports, never how fast."""

import json
import os

import pytest
from click.testing import CliRunner

from bench.cluster import idle, report, trials
from bench.cluster.command import command
from bench.cluster.figures import Figures, Idle, Plan, Round, Visibility
from bench.cluster.team import new_team
from bench.results import WrongResultError


def test_the_command_runs_every_trial_and_leaves_only_figures_and_plots(tmp_path):
    pytest.importorskip("matplotlib")
    options = "--nodes 2 --entries 20 --writes 3 --forgets 2 --burst 2 --idle-seconds 0"

    done = CliRunner().invoke(command, [*options.split(), "--output", str(tmp_path)])

    assert done.exit_code == 0, done.output
    assert "Write to visible on 2 nodes takes" in done.stdout
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".json", ".png", ".png"]
    (saved,) = json.loads(next(tmp_path.glob("*.json")).read_text())["figures"]["rounds"]
    assert [len(samples) for samples in saved["visibility"].values()] == [3, 3, 3]
    assert len(saved["forget_seconds"]) == 2


def test_text_left_on_a_disk_and_a_lost_entry_each_fail_the_run(tmp_path):
    with new_team(2, tmp_path / "team") as team:
        trials.catch_up(team, entries=1)
        services = [member.service.pid for member in team.members]
        (team.members[1].home / "stray.txt").write_text(" ".join(team.written))

        with pytest.raises(WrongResultError, match="forgotten text is on the disk of b1"):
            trials.forget(team)
        team.entries(1)  # promised, and never written
        with pytest.raises(WrongResultError, match="1 acknowledged writes are lost"):
            team.check()

    for pid in services:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


@pytest.mark.skipif(not idle.can_measure(), reason="needs /proc")
def test_idle_services_are_measured_with_the_model_loaded(tmp_path, monkeypatch):
    monkeypatch.setattr(idle, "NODES", 2)

    found = idle.idle(0.1, entries=2, folder=tmp_path / "idle")

    assert len(found.core_shares) == 2
    assert all(50e6 < resident < 2e9 for resident in found.resident_bytes)


def test_the_report_compares_like_percentiles_and_gives_the_worst_idle_service():
    visibility = Visibility((0.003, 0.006, 0.04), (0.003, 0.006, 0.04), (0.001, 0.002, 0.004))
    resting = Idle(60, 1_000, (0.001, 0.004), (200_000_000, 100_000_000))

    printed = report.describe(Figures(Plan(), (Round(2, 1, visibility, (1,), 1, 1),), resting))

    assert "takes 3.0 times that (10.0 at p99)" in printed
    assert "0.40% of a core, 200 MB resident" in printed
