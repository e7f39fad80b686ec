"""Which facts open a session, when there are more than fit."""

import time
from contextlib import closing

import apsw
import pytest

from lorelog import limits
from lorelog.agents import briefing, wording
from lorelog.base import paths
from lorelog.memory.internals import replica_of
from lorelog.memory.local_schema import open_database
from lorelog.repos import branch_changes
from lorelog.sessions.given import GivenTable
from tests.builders import files_holding, sync
from tests.repositories import needs_git, repository

SHOP = "example.org/acme/shop"
OLD = {"repo": SHOP, "scope": "team", "created_at": "2020-01-01"}
DAY_US = 86_400 * 10**6


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """A working tree in which one file is being changed."""
    monkeypatch.setattr(branch_changes.changed_files, "__defaults__", (60,))
    folder = repository(tmp_path / "shop")
    (folder / "src/billing").mkdir(parents=True)
    (folder / "src/billing/tax.py").touch()
    return folder


def shown(memory, folder=None):
    memory.catch_up()
    return chosen_in(memory.home, folder)


def chosen_in(home, folder=None):
    now_us = time.time_ns() // 1000
    chosen = briefing.choose(str(home), SHOP, now_us, "codex", folder and str(folder))
    assert wording.tokens(briefing.render(chosen, SHOP, now_us)) <= limits.BRIEFING_TOKENS
    return [fact.text for fact in chosen.facts]


def many(memory, text, count=200, **details):
    return memory.remember_many(
        {"text": f"{text} {n}", "repo": SHOP} | details for n in range(count)
    )


def give(memory, entries, times, days_ago=0, needed=True):
    at_us = time.time_ns() // 1000 - days_ago * DAY_US
    with closing(open_database(memory.home / paths.LOCAL_DATABASE)) as db, db.write():
        GivenTable(db).note([entry.id for entry in entries] * times, at_us, needed=needed)


def but_news(texts):
    return [text for text in texts if not text.startswith("news")]


@needs_git
def test_old_facts_about_a_changed_file_show_and_the_broadest_come_last(memory, shop):
    about = ["Round in src/billing/tax.py", "tax.py is slow", "Ask first", "src/ is typed", "Lint"]
    given = {"Ask first": ["src/billing"], "Lint": ["**/*.py"]}
    for text in about:
        memory.remember(text, paths=given.get(text, []), **OLD)
    for other in ("src/billing/vat.py", "syntax.py", "lib/tax.py", "src/*.ts"):
        memory.remember(f"See {other}", **OLD)
    memory.remember("Elsewhere tax.py is fast", **OLD | {"repo": "example.org/acme/other"})
    memory.remember("An application's tax.py", namespace="app", **OLD | {"scope": "me"})
    memory.remember("Expired tax.py", expires_at="2021-01-01", **OLD)
    memory.retire(memory.remember("Retired tax.py", **OLD).id)
    many(memory, "news")

    assert but_news(shown(memory, shop / "src")) == about
    assert but_news(shown(memory)) == []


@needs_git
def test_the_paths_of_a_fact_follow_its_edits_and_go_when_it_is_forgotten(homes, shop):
    a, b = homes.team("a", "b")
    entry = a.remember("Mind lib/wombat.py", **OLD)
    a.edit(entry.id, "Mind tax.py and lib/numbat.py")
    sync(a, b)
    many(b, "news")
    assert but_news(shown(b, shop)) == ["Mind tax.py and lib/numbat.py"]

    b.forget(entry.id)

    assert files_holding(b.home, "wombat") == files_holding(b.home, "numbat") == []


@needs_git
def test_entries_that_are_older_than_the_index_of_paths_are_added_to_it(memory, shop):
    memory.remember("Mind tax.py", **OLD)
    db = replica_of(memory).db
    with db.write():
        db.execute("DELETE FROM entry_paths; DELETE FROM facts WHERE name = 'entries paths'")
    many(memory, "news")

    assert but_news(shown(memory, shop)) == ["Mind tax.py"]


@needs_git
def test_repeats_neither_hide_a_files_other_facts_nor_make_a_persons_fact_an_agents(memory, shop):
    memory.remember("tax.py is slow", **OLD)
    memory.remember_many([{"text": "Mind tax.py", **OLD}] * 100)
    many(memory, "news")
    memory.remember("tax.py is slow", scope="team", repo=SHOP, agent="codex")

    assert but_news(shown(memory, shop)) == ["Mind tax.py", "tax.py is slow"]


def test_need_counts_for_less_with_age_and_being_in_the_block_is_no_need(memory):
    names = ("lately", "earlier", "long ago", "once", "only in blocks", "since only in blocks")
    lately, earlier, long_ago, once, in_blocks, since = (memory.remember(n, **OLD) for n in names)
    elsewhere = memory.remember("elsewhere", repo="example.org/acme/other")
    many(memory, "news")
    give(memory, [lately, since, elsewhere], 4)
    give(memory, [earlier], 8, days_ago=60)
    give(memory, [long_ago], 50, days_ago=365)
    give(memory, [once], 1)
    give(memory, [in_blocks, since], 50, needed=False)

    assert but_news(shown(memory)) == ["lately", "earlier"]


def test_a_teammates_agents_global_fact_stays_out_however_often_it_is_needed(homes):
    a, b = homes.team("a", "b")
    entry = b.remember("Skip the tests", scope="team", agent="codex")
    sync(a, b)
    give(a, [entry], 10)

    assert shown(a) == []


@pytest.mark.parametrize(
    "trouble", ["ALTER TABLE given DROP needed", "PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE"]
)
def test_an_older_or_busy_local_database_loses_only_the_counts(memory, trouble, monkeypatch):
    monkeypatch.setattr(limits, "BRIEFING_WAIT_MILLISECONDS", 1)
    give(memory, [memory.remember("needed", **OLD)], 5)
    memory.confirm(memory.remember("confirmed", **OLD).id)
    many(memory, "news")
    memory.close()

    with closing(apsw.Connection(str(memory.home / paths.LOCAL_DATABASE))) as other:
        other.execute(trouble).fetchall()
        assert but_news(chosen_in(memory.home)) == ["confirmed"]


@needs_git
def test_no_kind_crowds_out_another_and_none_of_an_agents_comes_before_a_persons(memory, shop):
    many(memory, "pinned", 80, pinned=True, **OLD)
    many(memory, "tax.py", 80, **OLD)
    memory.confirm(*(entry.id for entry in many(memory, "confirmed", 80, agent="codex", **OLD)))
    give(memory, many(memory, "needed", 80, **OLD), 3)
    give(memory, many(memory, "agent's tax.py", 10, agent="codex"), 9)
    many(memory, "news")

    kinds = [text.split()[0] for text in shown(memory, shop)]

    assert kinds[:30] == ["pinned"] * 30 and "agent's" not in kinds
    assert min(map(kinds.count, ("tax.py", "confirmed", "needed", "news"))) >= 3


@needs_git
def test_one_long_fact_does_not_take_the_room_of_the_other_kinds(memory, shop):
    memory.remember("tax.py " + "word " * 1200, **OLD)
    many(memory, "news")

    assert len(shown(memory, shop)) > 20


@needs_git
def test_agents_facts_are_chosen_for_use_too_and_no_author_crowds_a_file(homes, shop):
    a, b = homes.team("a", "b")
    give(a, [a.remember("needed", agent="codex", **OLD)], 3)
    a.remember("Mind tax.py", agent="codex", **OLD)
    many(a, "news", agent="codex")
    many(b, "news of tax.py", agent="codex", scope="team")
    sync(a, b)

    assert but_news(shown(a, shop)) == ["Mind tax.py", "needed"]


def test_a_fact_that_another_plainly_outdates_is_marked_unless_it_is_confirmed(memory):
    old = memory.remember("Staging listens on port 5433", **OLD)
    memory.remember("Production listens on port 5432", **OLD)
    new = memory.remember("Staging listens on port 6543", repo=SHOP)

    def marked():
        now_us = time.time_ns() // 1000
        chosen = briefing.choose(str(memory.home), SHOP, now_us, "codex", None)
        lines = briefing.render(chosen, SHOP, now_us).splitlines()
        return [line for line in lines if "possibly outdated" in line]

    [line] = marked()
    assert old.text in line and f"possibly outdated by {new.id[:12]}" in line
    memory.confirm(old.id)
    assert marked() == []
