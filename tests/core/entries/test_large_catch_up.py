"""What happens while many operations have yet to reach the table of entries."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from lorelog import limits
from lorelog.entries.projection import Projection
from lorelog.memory.internals import store_of
from lorelog_replication import Archive
from tests.builders import files_holding, sync, texts

START = datetime(2024, 1, 1, tzinfo=UTC)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(limits, "VIEW_BATCH_OPERATIONS", 150)
    monkeypatch.setattr(limits, "MAX_RUN_OPERATIONS", 32)


def facts(count, first=0):
    return [
        {"text": f"Fact {n} is in src/{n}.py", "scope": "team", "created_at": at(n)}
        for n in range(first, first + count)
    ]


def at(minutes):
    return START + timedelta(minutes=minutes)


def rows_in(memory):
    with store_of(memory).db.read():
        return store_of(memory).entries.count()


def test_a_rebuild_empties_the_table_in_batches_that_any_process_goes_on_with(homes):
    a = homes.open("a")
    first, *_, last = a.remember_many(facts(400))
    store = store_of(a)
    with store.db.write():
        store.projection.reset_in_batches()

    store.advance()
    assert rows_in(a) == 250
    other = homes.open("a")
    other.forget(last.id)

    assert texts(a) == sorted(fact["text"] for fact in facts(399))
    assert a.recall(first.text)[0].entry == first
    assert not a.verify() and not files_holding(a.home, last.text)


def test_a_write_that_meets_the_start_of_a_rebuild_does_not_do_it_all_at_once(homes, monkeypatch):
    a = homes.open("a")
    a.remember_many(facts(400))
    store, catch_up, advance = store_of(a), store_of(a).catch_up, Projection.advance
    steps_in_one = []

    def catch_up_and_lose_the_race():
        catch_up()
        monkeypatch.setattr(store, "catch_up", catch_up)
        with store.db.write():
            store.projection.reset_in_batches()

    def note_step(projection):
        advance(projection)
        steps_in_one[-1] += 1

    def note_transaction(begin, transaction=store.db._transaction):
        steps_in_one.append(0)
        return transaction(begin)

    monkeypatch.setattr(store, "catch_up", catch_up_and_lose_the_race)
    monkeypatch.setattr(Projection, "advance", note_step)
    monkeypatch.setattr(store.db, "_transaction", note_transaction)
    with store.writing():
        assert store.entries.count() == 400
    assert max(steps_in_one) == 1


@pytest.mark.parametrize("way", ["peer", "archive"])
def test_many_forgets_that_arrive_together_are_stored_in_several_commits(homes, monkeypatch, way):
    a, b = homes.team("a", "b")
    entries = a.remember_many(facts(100))
    sync(a, b)
    assert len(b.list()) == 100
    a.forget(*(entry.id for entry in entries))
    monkeypatch.setattr(limits, "BULK_BATCH_ENTRIES", 10)
    db, erased_in = store_of(b).db, Counter()
    store_of(b).erase_listeners.append(lambda gone: erased_in.update([begun[-1]] * len(gone.ids)))
    begun, transaction = [0], db._transaction
    monkeypatch.setattr(
        db, "_transaction", lambda how: begun.append(len(begun)) or transaction(how)
    )

    if way == "peer":
        sync(a, b)
    for memory in (a, b) if way == "archive" else ():
        with Archive.open(memory, homes.folder / "storage") as archive:
            archive.add()
            archive.flush()

    assert b.list() == [] and max(erased_in.values()) <= limits.MAX_RUN_OPERATIONS + 10
