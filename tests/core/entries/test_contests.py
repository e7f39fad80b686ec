"""Edits of a contested entry that leave its text alone."""

import pytest

from tests.builders import sync_all


@pytest.fixture
def contest(homes):
    team = a, b, _ = homes.team("a", "b", "c")
    id = a.remember("staging\nport 1", scope="team", tags="old", metadata={"k": 0}).id
    sync_all(*team)
    a.edit(id, "staging\nport 2", tags="from-a", metadata={"k": 1})
    b.edit(id, "staging\nport 3", metadata={"k": 2})
    sync_all(*team)
    return team, a.get(id)


@pytest.mark.parametrize(
    ("changes", "field", "value"),
    [
        ({"tags": iter(["new"])}, "tags", ["from-a", "new", "old"]),
        ({"untag": "old"}, "tags", ["from-a"]),
        ({"untag": "from-a"}, "tags", ["old"]),
        ({"pinned": True}, "pinned", True),
        ({"metadata": {"k": 1}}, "metadata", {"k": 1}),
        ({"metadata": {"k": 2}}, "metadata", {"k": 2}),
        ({"metadata": {"k": None}}, "metadata", {}),
        ({"expires_at": "2999-01-01T00:00Z"}, "expires_at", "2999-01-01T00:00:00Z"),
        ({}, "pinned", False),
    ],
)
def test_it_stays_contested_between_the_same_people(contest, changes, field, value):
    team, before = contest

    edited = team[2].edit(before.id, **changes)
    sync_all(*team)

    changed = {field: value, "updated_at": edited.to_json()["updated_at"]}
    assert edited.to_json() == before.to_json() | changed
    assert (edited.contested, edited.editors) == (True, ("b",))
    assert [memory.get(before.id) for memory in team] == [edited] * 3


@pytest.mark.parametrize("text", ["staging\nport 3", "staging\nport 2\nport 3"])
def test_a_text_settles_it_even_while_someone_else_adds_a_tag(contest, text):
    team, before = contest

    team[0].edit(before.id, text)
    team[2].edit(before.id, tags="new")
    sync_all(*team)

    settled = team[1].get(before.id)
    assert (settled.text, settled.contested, "new" in settled.tags) == (text, False, True)
