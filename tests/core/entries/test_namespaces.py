"""A home whose application keeps a namespace for each of its users."""

import io

import pytest

from lorelog import InvalidInputError, Memory, NotFoundError
from tests.builders import join, sync, texts


@pytest.fixture
def users(memory):
    """Each entry by its namespace."""
    return {
        name: memory.remember(f"fact of {name}", namespace=name, tags="x")
        for name in (None, "ann", "bob")
    }


@pytest.mark.parametrize(
    ("filters", "seen"),
    [
        ({}, [None]),
        ({"namespace": "ann"}, ["ann"]),
        ({"all_namespaces": True}, [None, "ann", "bob"]),
    ],
)
def test_a_call_sees_only_the_namespaces_that_it_asks_for(memory, users, filters, seen):
    expected = {users[name] for name in seen}

    assert set(memory.list(**filters)) == expected
    assert {hit.entry for hit in memory.recall("fact", **filters)} == expected
    assert set(memory.among(texts=[e.text for e in users.values()], **filters)) == expected
    assert set(memory.forget_matching(tags="x", **filters).ids) == {e.id for e in expected}
    assert set(memory.list(all_namespaces=True)) == set(users.values()) - expected


def test_counts_and_changes_are_of_the_entries_that_list_shows(memory, users):
    with (
        Memory.open(memory.home, embedder="keyword", all_namespaces=True) as whole,
        memory.changes() as plain,
        whole.changes() as every,
    ):
        assert (memory.status().entries, whole.status().entries, len(whole.list())) == (1, 3, 3)
        memory.edit(users["ann"].id, "corrected")
        memory.forget(users["bob"].id, users[None].id)

        heard = [{c.id for c in iter(lambda f=f: f.get(timeout=0), None)} for f in (plain, every)]

    assert heard == [{users[None].id}, {entry.id for entry in users.values()}]


def test_the_warning_about_single_copies_counts_every_namespace(memory, users):
    assert memory.status().single_copy == len(users)


def test_export_has_all_and_importing_it_again_adds_nothing(memory, users):
    file = io.StringIO()

    assert memory.export(file) == len(users)
    memory.import_file(io.StringIO(file.getvalue()))

    assert len(memory.list(all_namespaces=True)) == len(users)


def test_an_id_as_it_is_printed_names_its_entry_and_a_shorter_one_stays_outside(memory, users):
    shared = memory.share(users["bob"].id)[0]

    assert memory.get(users["ann"].id[:8]) == users["ann"]
    assert memory.get(users["bob"].id[:8]) == shared
    for name in ("ann", "bob"):
        with pytest.raises(NotFoundError):
            memory.get(users[name].id[:7])


def test_asking_for_all_is_no_filter_and_no_way_out_of_a_confined_memory(homes, memory, users):
    with pytest.raises(InvalidInputError, match="empty filter"):
        memory.forget_matching(all_namespaces=True)
    with pytest.raises(InvalidInputError, match="not both"):
        memory.list(namespace="ann", all_namespaces=True)
    assert homes.open("a", namespace="ann").list(all_namespaces=True) == [users["ann"]]


def test_a_similar_entry_is_never_from_another_namespace(homes):
    memory = homes.open("a", embedder="local")
    memory.remember("We deploy on Tuesdays", namespace="ann")
    memory.load_model()

    assert memory.similar(first := memory.remember("We deploy on Wednesdays")) is None
    assert memory.similar(memory.remember("We deploy on Thursdays")) == first


def test_contested_entries_and_drafts_wait_in_their_namespace(homes):
    a, b = homes.team("a", "b")
    id = b.remember("port 1", scope="team", namespace="ann").id
    sync(a, b)
    a.edit(id, "port 2"), b.edit(id, "port 3")
    sync(a, b)
    ann = homes.open("a", namespace="ann")
    drafts = [a.propose("Ann likes tea", namespace="ann"), ann.delegate.forget(id).request]

    assert (a.contested(), a.drafts.pending()) == ([], [])
    assert (ann.contested(), ann.drafts.pending()) == ([a.get(id)], drafts)


def test_namespaced_entries_move_with_a_computer_that_becomes_another_persons(homes, memory, users):
    join(memory, homes.open("b"), device=True)

    assert texts(memory, all_namespaces=True) == sorted(entry.text for entry in users.values())
