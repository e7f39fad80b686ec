from collections import Counter

import pytest

from tests.builders import files_holding, sync

SHOP = "example.org/acme/shop"


def story(memory, **filters):
    return [(one.action, one.author, one.agent, one.text) for one in memory.activity(**filters)]


def test_it_tells_who_did_what_newest_first_and_the_same_on_every_computer(homes, tmp_path):
    a, b = homes.team("a", "b")
    entry = a.remember("port 1", scope="team", created_at="2020-01-01")
    doomed = a.remember("a mistake", scope="team")
    sync(a, b)
    b.edit(entry.id, "port 2")
    b.as_caller(tmp_path, "codex").caller.retire(entry.id, reason="It moved")
    sync(a, b)
    a.unretire(entry.id)
    a.confirm(entry.id)
    a.as_caller(tmp_path, "gemini").caller.forget(doomed.id)
    sync(a, b)

    assert story(b) == [
        ("forgot", "a", "gemini", None),
        ("confirmed", "a", None, "port 2"),
        ("unretired", "a", None, "port 2"),
        ("retired", "b", "codex", "port 2"),
        ("edited", "b", None, "port 2"),
        ("added", "a", None, "port 2"),
    ]
    assert a.activity() == b.activity() and a.activity(limit=2) == a.activity()[:2]
    assert [one.reason for one in a.activity(agent="codex")] == ["It moved"]
    assert [one.action for one in a.activity(author="b")] == ["retired", "edited"]
    assert [one.action for one in a.activity(until="1d")] == ["added"]
    assert len(a.activity(since="1d")) == 5


@pytest.mark.parametrize(
    ("filters", "is_listed"),
    [
        ({}, False),
        ({"namespace": "quokka"}, True),
        ({"namespace": "other"}, False),
        ({"all_namespaces": True, "repo": SHOP, "scope": "me"}, True),
        ({"all_namespaces": True, "repos": [None]}, False),
        ({"all_namespaces": True, "scope": "team"}, False),
        ({"all_namespaces": True, "tags": ["ops"]}, False),
    ],
)
def test_a_forget_is_filtered_by_names_that_are_no_longer_stored(memory, filters, is_listed):
    memory.forget(memory.remember("a fact", namespace="quokka", repo=SHOP).id)

    assert [one.action for one in memory.activity(**filters)] == ["forgot"] * is_listed
    assert files_holding(memory.home, "quokka") == []


def test_a_shared_entry_is_added_once_and_forgotten_once(memory):
    [copy] = memory.share(memory.remember("a fact").id)
    assert [one.id for one in memory.activity()] == [copy.id]

    memory.forget(copy.id)

    assert [(one.action, one.id) for one in memory.activity()] == [("forgot", copy.id)]


def test_the_counts_of_activity_are_those_of_its_list(memory):
    old = memory.remember_many([{"text": "old", "created_at": "2020-01-01", "agent": "codex"}])[0]
    memory.edit(old.id, "edited")
    memory.retire(memory.remember("retired", agent="gemini").id)
    memory.forget(memory.remember("forgotten").id)

    for filters in ({}, {"since": "7d"}, {"until": "2021-01-01"}, {"agent": "codex"}):
        listed = Counter((one.author, one.agent, one.action) for one in memory.activity(**filters))
        assert memory.activity_counts(**filters) == listed != {}
