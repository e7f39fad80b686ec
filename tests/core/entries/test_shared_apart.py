"""A personal entry and its team copy, once they no longer say the same."""

import pytest

from lorelog.entries.content import EntryKind, Link, read_body
from lorelog.memory.internals import replica_of, store_of
from tests.builders import files_holding, sync, sync_all, texts


@pytest.fixture
def raced(homes):
    """Shared on a1 while corrected on a2. Nothing has synced since."""
    a, a2, b = homes.team("a", "a2", "b")
    personal = a.remember("port 1")
    sync(a, a2)
    (shared,) = a.share(personal.id)
    a2.edit(personal.id, "port 2")
    return (a, a2, b), personal.id, shared.id


def everywhere(team):
    """Twice, since a device that reads may then write its answer to what came."""
    for _ in range(2):
        sync_all(*team)
        shown = [texts(memory) for memory in team]
    return shown


@pytest.mark.parametrize(("device", "has_synced"), [(0, True), (1, True), (1, False)])
def test_forgetting_the_personal_row_leaves_the_teams(raced, device, has_synced):
    team, personal, _ = raced
    if has_synced:
        sync_all(*team)

    assert team[device].forget(personal).ids == [personal]

    assert everywhere(team) == [["port 1"]] * 3
    assert [files_holding(memory.home, "port 2") for memory in team] == [[]] * 3


@pytest.mark.parametrize("device", [0, 1, 2])
def test_forgetting_the_teams_row_leaves_the_personal_one(raced, device):
    team, _, shared = raced
    sync_all(*team)

    assert team[device].forget(shared).ids == [shared]

    assert everywhere(team) == [["port 2"], ["port 2"], []]


def test_the_link_is_erased_as_soon_as_they_show_apart_so_that_no_release_follows_it(raced):
    (a, a2, _), _, _ = raced

    sync(a, a2)

    with store_of(a).reading():
        headers = replica_of(a).ledger.headers.of_kind(
            replica_of(a).access().scopes["me"], EntryKind.LINK
        )
        held = replica_of(a).runs.read(header.ref for header in headers)
    assert [read_body(payload, Link) for _, payload in held] == [None]


def test_the_correction_can_be_shared_and_forgotten_without_the_first_copy(raced):
    team, personal, _ = raced
    sync_all(*team)

    team[0].share(personal)
    team[0].forget(personal)

    assert everywhere(team) == [["port 1"]] * 3


@pytest.mark.parametrize("device", [0, 2])
def test_two_copies_of_one_entry_that_have_come_to_differ_are_forgotten_apart(homes, device):
    team = a, a2, _ = homes.team("a", "a2", "b")
    personal = a.remember("the quokka")
    sync(a, a2)
    (first,), (second,) = a.share(personal.id), a2.share(personal.id)
    a2.edit(second.id, "the wombat")
    sync_all(*team)

    team[device].forget(first.id)

    assert everywhere(team) == [["the wombat"]] * 3


def test_the_owner_keeps_the_versions_from_before_sharing_and_the_team_gets_none(homes):
    a, a2, b = homes.team("a", "a2", "b")
    personal = a.remember("a quokka")
    a.edit(personal.id, "a wombat"), a.edit(personal.id, "a koala", agent="codex")

    (shared,) = a.share(personal.id)
    sync_all(a, a2, b)
    b.edit(shared.id, "two koalas")
    sync_all(a, a2, b)

    history = a.history(shared.id)
    assert history == a.history(personal.id) == a2.history(shared.id)
    assert [(v.text, v.scope, v.agent) for v in history] == [
        ("a quokka", "me", None),
        ("a wombat", "me", None),
        ("a koala", "team", "codex"),
        ("two koalas", "team", None),
    ]
    assert [v.parents for v in history[1:]] == [(v.id,) for v in history[:-1]]
    assert [v.text for v in b.history(shared.id)] == ["a koala", "two koalas"]
    assert files_holding(b.home, "quokka") == files_holding(b.home, "wombat") == []


def test_a_copy_of_a_merge_comes_after_both_of_its_sides(homes):
    a, a2 = homes.team("a", "a2")
    id = a.remember("one\ntwo").id
    sync(a, a2)
    a.edit(id, "ONE\ntwo"), a2.edit(id, "one\nTWO")
    sync(a, a2)

    *earlier, copy = a.history(a.share(id)[0].id)

    assert [v.text for v in earlier] == ["one\ntwo", "ONE\ntwo", "one\nTWO"]
    assert (copy.text, set(copy.parents)) == ("ONE\nTWO", {v.id for v in earlier[1:]})
