from bench.interfaces import library, prose, scenario, upkeep
from bench.interfaces.rig import Rig


def test_every_interface_is_timed_and_gives_right_results(tmp_path, monkeypatch):
    monkeypatch.setattr(scenario, "MOST_EMBEDDED", 0)

    timings = scenario.measure(1_000, 1, tmp_path, lambda message: None)

    assert len({timing.interface for timing in timings}) == 8
    assert "| Archive " in scenario.describe({1_000: timings})

    rig = Rig(tmp_path, "keyword", 1)
    rig.fresh = prose.texts(seed=1)
    upkeep.run(rig, only=[library.NAME])
    assert {"replace", "list by path", "repair"} <= {timing.feature for timing in rig.timings}
