"""What happens while many operations have yet to reach the table of entries."""

from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from lorelog import limits
from lorelog.entries.projection import Projection
from lorelog.memory.internals import store_of
from tests.builders import files_holding, sync, texts

START = datetime(2024, 1, 1, tzinfo=UTC)
REPOS = ["example.org/team/one", "example.org/team/two"]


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


def first_list(memory, **options):
    """As if from a new process."""
    store_of(memory)._has_previewed = False
    return memory.list(**options)


def test_the_first_list_does_not_wait_for_the_table_and_the_second_fills_it(homes):
    a, b = homes.team("a", "b")
    a.remember_many(facts(200))
    sync(a, b)
    changes = store_of(b).entries

    assert b.list(limit=3, offset=1) == a.list(limit=3, offset=1)
    assert rows_in(b) == 0
    assert b.list(limit=3) == a.list(limit=3)
    with store_of(b).db.read():
        assert [row.text for row in changes.after(0, 200)] == [f["text"] for f in facts(200)]


@pytest.mark.parametrize("seed", range(2))
def test_an_early_list_is_what_the_whole_table_gives(homes, seed):
    random = Random(seed)
    a, b, c = homes.team("a", "b", "c")

    def write(memory, count):
        return memory.remember_many(
            {
                "text": f"Fact {random.randrange(300)}",
                "scope": "team",
                "created_at": at(random.randrange(100)),
                "repo": random.choice(REPOS),
                "tags": random.sample(["x", "y"], random.randrange(2)),
                "pinned": random.random() < 0.2,
            }
            for _ in range(count)
        )

    write(a, 30)
    sync(a, c)
    c.list()
    write(a, 150)
    write(b, 150)
    for memory, day in ((a, 1), (b, 2)):
        memory.remember(f"Day {day}", scope="team", key="day", created_at=at(300 - 290 * (day - 1)))
    gone, edited, retired, *rest = a.list(limit=12, repo=REPOS[0])
    a.forget(gone.id)
    a.edit(edited.id, text=rest[0].text)
    a.retire(retired.id)
    sync(a, b)
    sync(a, c)
    held, early = rows_in(c), 0

    for options in (
        {"limit": 1},
        {"limit": 6},
        {"limit": 2, "repo": REPOS[0]},
        {"limit": 2, "tags": ["x"]},
        {"limit": 3, "pinned": False},
        {"limit": 2, "author": "b"},
        {"limit": 1, "retired": True},
    ):
        assert first_list(c, **options) == a.list(**options)
        early += rows_in(c) == held
    assert early >= 3


def test_an_early_list_names_the_successor_of_a_retired_entry(homes):
    a, b = homes.team("a", "b")
    *_, newest = a.remember_many(facts(200))
    a.remember("Its successor", scope="team", replaces=[newest.id], created_at=at(-1))
    sync(a, b)

    assert b.list(limit=1, retired=True) == a.list(limit=1, retired=True)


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
