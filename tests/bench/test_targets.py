from bench import results, targets
from bench.sync.sample import Sample


def test_lorelogs_worse_way_is_judged_against_each_measures_best_peer(tmp_path):
    def way(seconds, wire_bytes, restart_seconds):
        return [Sample(seconds, seconds, None, wire_bytes, 0, 90 * 10**6, 0, "", restart_seconds)]

    ways = {
        "lorelog, in bulk": way(0.1, 13 * 10**6, 0.002),
        "lorelog, one at a time": way(0.6, 13 * 10**6, 0.002),
        "loro, quick": way(0.2, 20 * 10**6, 0.05),
        "automerge, small": way(0.9, 10 * 10**6, 0.5),
    }
    results.save(tmp_path, "sync", [], {100_000: ways})

    found = targets.targets(tmp_path)

    assert [one.verdict for one in found] == ["**missed**", "holds", "holds", "goal met", "holds"]
    assert "| 600 ms | 200 ms | 3.00 |" in " ".join(targets.describe(found).split())
