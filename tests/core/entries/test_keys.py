"""An entry with a key is updated in place, and devices agree on its value."""

import io
from itertools import count, permutations
from random import Random

import pytest

from lorelog import Draft, InvalidInputError, NotAllowedError, SecretError
from lorelog.engine.log.run_table import RunTable
from lorelog.memory.internals import replica_of
from tests import tokens
from tests.builders import files_holding, join, sync, sync_all, texts


def ticking():
    """One clock for several devices, on which no two writes are at the same time."""
    return count(1_800_000_000_000_000, 1_000).__next__


def test_writing_a_key_again_replaces_all_that_its_entry_holds(memory):
    first = memory.remember("dark", key="theme", tags=["ui"], metadata={"by": "me"}, pinned=True)
    second = memory.remember("light", key="theme", metadata={"at": "night"})

    assert (second.id, second.key, second.created_at) == (first.id, "theme", first.created_at)
    assert (second.tags, second.metadata, second.pinned) == ([], {"at": "night"}, False)
    assert memory.list() == [second] == [memory.get_by_key("theme")]
    assert [version.text for version in memory.history(first.id)] == ["dark", "light"]
    assert not memory.recall("dark")


def test_a_key_holds_within_its_scope_namespace_and_repository(memory):
    places = [{}, {"scope": "team"}, {"namespace": "ann"}, {"repo": "example.com/shop/web"}]
    for number, place in enumerate(places):
        memory.remember(f"value {number}", key="k", **place)

    for number, place in enumerate(places):
        assert memory.get_by_key("k", **place).text == f"value {number}"
    assert memory.get_by_key("k ") is memory.get_by_key("k", namespace="bob") is None


def test_entries_with_keys_are_no_duplicates_of_anything(memory):
    one, _, _ = (memory.remember("yes", key=key) for key in ("a", "b", None))

    assert len(memory.list()) == len(memory.recall("yes")) == 3
    assert memory.forget(one.id).ids == [one.id]
    assert [entry.key for entry in memory.list()] == [None, "b"]


def test_of_one_key_in_a_batch_the_last_value_stays(memory):
    memory.remember("0", key="a")
    given = [("1", "a"), ("2", "b"), ("3", None), ("4", "a"), ("5", "b")]
    saved = memory.remember_many({"text": text, "key": key} for text, key in given)

    assert [entry.text for entry in saved] == ["4", "5", "3", "4", "5"]
    assert texts(memory) == ["3", "4", "5"]


def test_writing_a_key_brings_back_its_retired_or_expired_entry(memory):
    entry = memory.remember("old", key="k", expires_at="2001-01-01")
    assert memory.get_by_key("k") is None
    memory.remember("newer", key="k"), memory.retire(entry.id)
    assert memory.get_by_key("k") is None

    assert memory.remember("newest", key="k", replaces=entry.id) == memory.get_by_key("k")
    assert [(one.id, one.text) for one in memory.list()] == [(entry.id, "newest")]


@pytest.mark.parametrize("is_known", [False, True])
def test_the_last_value_written_apart_wins_whole_in_any_order_of_arrival(homes, is_known):
    a, b, c = team = homes.team("a", "b", "c", clock=ticking())
    for number, order in enumerate(permutations(team)):
        where = {"key": "k", "scope": "team", "namespace": f"n{number}"}
        if is_known:
            a.remember("host\nport", **where), sync_all(*team)
        first = b.remember("b0", **where)
        a.remember("host a\nport", tags=["a"], **where), c.remember("c", **where)
        b.remember("host\nport b", metadata={"b": 1}, **where)
        sync(*order[:2]), sync(*order[1:]), sync(*order[:2])

        for memory in team:
            [entry] = memory.list(namespace=f"n{number}")
            assert (entry.id, entry.text, entry.contested) == (first.id, "host\nport b", False)
            assert (entry.tags, entry.metadata) == ([], {"b": 1})
    assert [memory.verify() for memory in team] == [[], [], []]


def test_a_write_beats_what_its_device_has_seen_even_with_a_slow_clock(homes):
    a, b = homes.open("a"), homes.open("b", clock=lambda: 1_000_000)
    join(b, a)
    b.remember("b1", key="k", scope="team"), a.remember("a1", key="k", scope="team")
    sync(a, b)
    b.remember("b2", key="k", scope="team")
    sync(a, b)

    assert texts(a) == texts(b) == ["b2"]


def test_the_id_of_an_entry_that_lost_its_key_leads_to_the_winner(homes):
    a, b = homes.team("a", "a2", clock=ticking())
    lost, won = a.remember("first", key="k"), b.remember("second", key="k")
    sync(a, b)

    assert a.get(lost.id).id == won.id
    assert [version.text for version in a.history(won.id)] == ["first", "second"]


def test_a_forget_erases_the_key_and_every_value_and_the_key_can_be_used_again(homes):
    a, b = homes.team("a", "b", clock=ticking())
    for memory, text in ((a, "quokka"), (a, "wombat"), (b, "numbat"), (b, "dingo")):
        entry = memory.remember(text, key="diagnosis-of-ann", scope="team")
    sync(a, b), a.forget(entry.id), sync(a, b)

    for word in ("diagnosis-of-ann", "quokka", "wombat", "numbat", "dingo"):
        assert files_holding(homes.folder, word) == []
    b.remember("again", key="diagnosis-of-ann", scope="team"), sync(a, b)
    assert texts(a) == texts(b) == ["again"]


def test_a_personal_key_never_reaches_a_teammate(homes):
    a, a2, b = homes.team("a", "a2", "b", clock=ticking())
    a2.remember("earlier", key="my-diagnosis")
    entry = a.remember("later", key="my-diagnosis")
    sync(a, a2), a.share(entry.id), sync_all(a, a2, b)

    for memory in (a, a2, b):
        assert [(one.text, one.key, one.scope) for one in memory.list()] == [
            ("later", None, "team")
        ]
    assert files_holding(b.home, "my-diagnosis") == []


def test_an_agent_only_asks_to_overwrite_a_teammates_key(homes):
    a, b = homes.team("a", "b")
    b.remember("theirs", key="k", scope="team"), sync(a, b)

    draft = a.delegate.remember("mine", key="k", scope="team")
    assert isinstance(draft, Draft) and texts(a) == ["theirs"]
    a.drafts.approve(draft.id, team=True)
    assert texts(a) == ["mine"]


@pytest.mark.parametrize("format", ["jsonl", "markdown", "csv"])
def test_keys_survive_an_export_and_an_import(homes, format):
    source, target, file = homes.open("a"), homes.open("b"), io.StringIO()
    keys = ["plain", " spaced ", "two\nlines", "=1+1", "0"]
    source.remember_many({"text": "same", "key": key} for key in keys)
    source.export(file, format)
    for _ in range(2):
        target.import_file(io.StringIO(file.getvalue()))

    assert sorted(entry.key for entry in target.list()) == sorted(keys)
    target.remember("changed", key="plain")
    assert texts(target) == ["changed", *["same"] * 4]


def test_an_import_neither_overwrites_a_key_nor_gives_the_team_a_personal_one(homes):
    source, target, file = homes.open("a"), homes.open("b"), io.StringIO()
    source.remember("old", key="k"), source.export(file), target.remember("new", key="k")

    assert target.import_file(io.StringIO(file.getvalue())).duplicates == 1
    target.import_file(io.StringIO(file.getvalue()), team=True)
    assert {(e.text, e.key, e.scope) for e in target.list()} == {
        ("new", "k", "me"),
        ("old", None, "team"),
    }


def test_bad_keys_and_changes_of_a_key_are_refused(memory):
    for key in ("", 7, "k" * 1025, "\ud800"):
        with pytest.raises(InvalidInputError, match="the key"):
            memory.remember("text", key=key)
    with pytest.raises(SecretError):
        memory.remember("text", key=tokens.github_token())
    entry = memory.remember("text", key="3f2b8c1e-9d4a-4e7b-a6c5-0f1e2d3c4b5a")
    with pytest.raises(NotAllowedError, match="cannot change an entry's key"):
        memory.edit(entry.id, repo="example.com/shop/web")

    assert memory.edit(entry.id, "new", tags=["t"]).key == entry.key


@pytest.mark.parametrize("seed", range(4))
def test_devices_agree_after_any_writes_forgets_and_syncs(homes, seed):
    random, team = Random(seed), homes.team("a", "b", "c", clock=ticking())
    for step in range(70):
        memory, key, dice = random.choice(team), random.choice("xy"), random.random()
        entry = memory.get_by_key(key)
        if dice < 0.45 or not entry:
            assert memory.remember(f"v{step}", key=key, scope="team") == memory.get_by_key(key)
        elif dice < 0.55:
            memory.forget(entry.id)
            assert memory.get_by_key(key) is None
        elif dice < 0.62:
            memory.retire(entry.id)
        elif dice < 0.7:
            memory.edit(entry.id, tags=[f"t{step}"])
        else:
            sync(*random.sample(team, 2))
    sync_all(*team)
    shown = [memory.matching(scope="team") for memory in team]
    team[0].rebuild()

    assert shown[0] == shown[1] == shown[2] == team[0].matching(scope="team")
    assert len(shown[0]) == len({entry.key for entry in shown[0]})
    assert [memory.verify() for memory in team] == [[], [], []]


@pytest.mark.parametrize("key", ["k", None])
def test_an_update_reads_no_more_rows_after_many_versions(memory, key):
    entry, rows = memory.remember("v", key=key), count()

    def update(times):
        before = next(rows)
        for number in range(times):
            memory.remember(f"v{number}", key=key) if key else memory.edit(entry.id, f"w{number}")
            key or memory.edit(entry.id, "v")
        return next(rows) - before

    replica_of(memory).db.connection.row_trace = lambda _, row: (next(rows), row)[1]
    _, early, _, late = map(update, (3, 1, 30, 1))
    assert late == early


def test_updates_at_once_on_two_devices_read_no_more_versions_later(homes, monkeypatch):
    a, b = homes.team("a", "b", clock=ticking())
    reads, read = count(), RunTable.read

    def counted(self, refs):
        return [(next(reads), found)[1] for found in read(self, refs)]

    def update(times):
        before = next(reads)
        for number in range(times):
            for memory in (a, b):
                memory.remember(f"v{number}", key="k", scope="team", agent="server")
            sync(a, b)
        return next(reads) - before

    monkeypatch.setattr(RunTable, "read", counted)
    _, early, _, late = map(update, (3, 1, 8, 1))
    assert late == early


@pytest.mark.parametrize("agents", [[None], ["server"], [None] * 9 + ["server"]])
def test_a_keys_branches_add_up_to_the_same_one_by_one_as_all_at_once(homes, agents):
    random, team = Random(1), homes.team("a", "b", "c", clock=ticking())
    team[0].remember("0", key="k", scope="team", agent=agents[0])
    sync_all(*team)
    for _ in range(20):
        for memory in random.sample(team, 2):
            text = random.choices("01", [9, 1])[0]
            memory.remember(text, key="k", scope="team", agent=random.choice(agents))
        sync(*(pair := random.sample(team, 2)))
        assert pair[0].verify() == []
