from lorelog import limits
from lorelog.memory.internals import replica_of
from tests.builders import files_holding, sync, texts


def stored_runs(memory):
    with replica_of(memory).db.read():
        runs = replica_of(memory).runs
        (log,) = runs.tips_in(replica_of(memory).access().scopes["team"])
        return [len(run) for run in runs.after(log.id)]


def test_entries_written_one_at_a_time_end_up_in_full_runs(homes, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RUN_OPERATIONS", 256)
    a, early, late = homes.team("a", "b", "c")
    entries = [a.remember(f"fact {n}.", scope="team") for n in range(100)]
    a.forget(entries[7].id)
    sync(a, early)

    entries += (a.remember(f"fact {n}.", scope="team") for n in range(100, 260))
    a.forget(entries[8].id)
    sync(a, early)
    sync(a, late)

    assert stored_runs(a) == [256, 1, 1, 1, 1, 1, 1, 2]  # The last is a forget with its note.
    assert len(texts(a)) == 258 and texts(a) == texts(early) == texts(late)
    assert files_holding(homes.folder, "fact 7.") == files_holding(homes.folder, "fact 8.") == []
    assert a.verify() == early.verify() == late.verify() == []
