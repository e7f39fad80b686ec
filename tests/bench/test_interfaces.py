from bench.interfaces import scenario


def test_every_interface_is_timed_and_gives_right_results(tmp_path, monkeypatch):
    monkeypatch.setattr(scenario, "MOST_EMBEDDED", 0)

    timings = scenario.measure(1_000, 1, tmp_path, lambda message: None)

    assert len({timing.interface for timing in timings}) == 8
    assert "| Archive " in scenario.describe({1_000: timings})
