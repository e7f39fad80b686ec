import time

import pytest

from lorelog import InvalidInputError
from lorelog.entries.file_paths import candidates, covers
from tests.builders import sync, texts


@pytest.fixture
def zone(monkeypatch):
    def move_to(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield move_to
    monkeypatch.undo()
    time.tzset()


def agreed(memory, **filters):
    """What a filter matches, on which list, recall and forget must agree."""
    listed = texts(memory, **filters)
    assert sorted(hit.entry.text for hit in memory.recall("fact", limit=50, **filters)) == listed
    assert sorted(entry.text for entry in memory.matching(**filters)) == listed
    return listed


def test_each_filter_picks_its_entries(homes):
    a, b = homes.team("a", "b")
    a.remember("fact 1", scope="team", tags=["ops", "db"], repo="host.org/x/api", agent="codex")
    a.remember("fact 4", namespace="app")
    a.remember("fact 2", tags=["ops"], session="s1", pinned=True)
    b.remember("fact 3", scope="team", tags=["devops"], created_at="2020-06-01T12:00Z")
    sync(a, b)

    assert agreed(a, scope="team") == ["fact 1", "fact 3"]
    assert (agreed(a, scope="me"), agreed(a, namespace="app")) == (["fact 2"], ["fact 4"])
    assert agreed(a, session="s1") == agreed(a, pinned=True) == ["fact 2"]
    assert agreed(a, tags=["ops"]) == agreed(a, author="A") == ["fact 1", "fact 2"]
    assert agreed(a, tags=["ops", "db"]) == agreed(a, agent="codex") == ["fact 1"]
    assert agreed(a, repo="https://host.org/X/api.git") == ["fact 1"]
    assert agreed(a, author="b1") == agreed(a, until="2021-01-01") == ["fact 3"]
    assert agreed(a, since="7d") == ["fact 1", "fact 2"]
    assert agreed(a, author="nobody") == agreed(a, tags=["%"]) == []
    assert texts(a, repos=[None]) == ["fact 2", "fact 3"]


def test_a_day_is_the_users_day(memory, zone):
    memory.remember("late fact", created_at="2026-05-04T23:30Z")

    zone("JST-9")
    assert agreed(memory, since="2026-05-05", until="2026-05-05") == ["late fact"]
    zone("PST8")
    assert agreed(memory, since="2026-05-05", until="2026-05-05") == []


def test_forgetting_by_a_tag_takes_exactly_those_that_have_it(memory):
    memory.remember_many({"text": f"fact {n}", "tags": ["old"] * (n < 250)} for n in range(255))

    assert len(memory.forget_matching(tags=["old"])) == 250
    assert len(memory.list()) == 5


@pytest.mark.parametrize(
    "filters",
    [{}, {"tags": []}, {"repos": ["x", None]}, {"scope": "me", "tags": [""]}, {"session": " "}],
)
def test_an_empty_or_blank_filter_forgets_nothing(memory, filters):
    memory.remember("fact")

    with pytest.raises(InvalidInputError):
        memory.forget_matching(**filters)
    assert texts(memory) == ["fact"]


def test_a_bulk_forget_spares_what_came_after_the_preview(memory):
    memory.remember("previewed", tags=["old"])
    previewed = [entry.id for entry in memory.matching(tags=["old"])]
    memory.remember("newer", tags=["old"])

    memory.forget_matching(among=previewed, tags=["old"])

    assert texts(memory) == ["newer"]


def test_filters_tell_expiry_by_the_clock_that_list_uses(homes):
    memory = homes.open("a", clock=lambda: 10**15)  # in 2001
    memory.remember("fact", tags=["one"], pinned=True, expires_at="2002-01-01")
    memory.remember("fact", tags=["two"], expires_at="2002-01-01")

    assert agreed(memory, tags=["one", "two"]) == ["fact"]
    assert agreed(memory, pinned=False) == []


def test_the_labels_to_filter_by_are_those_of_current_entries_the_commonest_first(memory):
    memory.remember("one", tags=["db", "ops"], repo="host.org/x/api")
    memory.remember("two", tags=["ops"], agent="codex")
    memory.remember("three")
    memory.remember("elsewhere", tags=["hidden"], namespace="ann")
    memory.retire(memory.remember("retired", tags=["old"]).id)

    labels = memory.labels()

    assert labels[:2] == [("author", "a"), ("tag", "ops")]
    assert sorted(labels[2:]) == [("agent", "codex"), ("repo", "host.org/x/api"), ("tag", "db")]


def test_the_short_cuts_of_a_filter_by_path_lose_no_entry(memory):
    named = ["src/", "src/pay", "src/pay/", "pay/rates.py", "rates.py", "src/pay/rates.py:12"]
    named += ["src/**/*.py", "src/payroll/a.py", "app/[id]/page.tsx", "lib/src/pay/b.py", "docs/"]
    every = [form.format(one) for one in named for form in ("See {}", "In `{}`.", "({}) holds")]
    memory.remember_many({"text": text} for text in every)

    for asked in ("src/pay/rates.py", "src/pay", "src/pay/*.py", "*.py", "app/[id]", "*/*"):
        expected = [
            text
            for text in sorted(every)
            if any(covers(one, asked) or covers(asked, one) for one in candidates(text))
        ]
        assert texts(memory, path=asked) == expected != []
