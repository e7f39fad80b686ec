"""Naming the entries that a new one may outdate, and finding what needs tidying."""

import pytest

from lorelog.search import pairs
from tests.hooks import start_block
from tests.repositories import needs_git, remember_in, repository

PAIRS = {
    "duplicate": ("Run the linter before you push", "Run the linter before you push, please"),
    "contradiction": ("Sessions expire after 30 minutes", "Sessions expire after two hours"),
    None: ("Backups of staging are kept for 3 days", "Backups of production are kept for 35 days"),
}
MOVED = ("Metrics are stored in Graphite", "We moved our metrics from Graphite to Prometheus")


def listed(memory, **filters):
    return [(f.kind, f.entry.text, f.other and f.other.text) for f in memory.tidy(**filters)]


@pytest.mark.parametrize("embedder", ["local", "keyword"])
def test_a_new_entry_is_told_what_it_may_outdate_where_both_show(homes, embedder):
    memory = homes.open("a", embedder=embedder)
    old = memory.remember(MOVED[0])
    memory.remember(MOVED[0], repo="example.org/acme/other")
    memory.remember(MOVED[0], namespace="app")
    memory.remember("Lunch is at noon")

    new = memory.remember(MOVED[1], repo="example.org/acme/shop")

    assert memory.related(new) == [old]
    memory.retire(old.id)
    assert memory.related(new) == []


def test_it_lists_repeats_and_contradictions_but_not_facts_that_both_hold(homes):
    memory = homes.open("a", embedder="local")
    memory.remember_many({"text": text} for pair in (*PAIRS.values(), MOVED) for text in pair)
    memory.edit(memory.list()[1].id, tags=["late"])  # A tag does not make it the newer one.
    before = memory.activity()

    assert listed(memory) == [
        ("duplicate", *PAIRS["duplicate"]),
        ("contradiction", *PAIRS["contradiction"]),
        ("contradiction", *MOVED),
    ]
    assert memory.activity() == before and memory.tidy(limit=1).has_more

    kept, *others = memory.tidy()
    memory.confirm(kept.entry.id)
    for finding in others:
        memory.retire(finding.entry.id, replaced_by=finding.replaced_by)
    assert listed(memory) == []


def test_without_a_model_it_compares_words_and_keeps_the_copy_that_more_people_get(memory):
    team = memory.remember("Run the linter before you push", scope="team")
    own = memory.remember("Run the linter before you push.")
    for repo in ("example.org/acme/a", "example.org/acme/b"):
        memory.remember("Sessions expire after 30 minutes", repo=repo)

    [finding] = found = memory.tidy()

    assert finding.command == f"lorelog retire {own.id[:12]} --replaced-by {team.id[:12]}"
    assert "keyword" in found.notice


@needs_git
def test_it_lists_disputes_missing_files_and_what_no_agent_was_given(memory, tmp_path):
    shop = repository(tmp_path / "shop", origin="https://example.org/acme/shop")
    (shop / "README.md").touch()
    agent = memory.as_caller(shop, "codex")
    agent.caller.retire(memory.remember("Use pnpm", pinned=True).id)
    remember_in(memory, shop, "Prices are in src/prices.py")
    assert [kind for kind, *_ in listed(memory.as_caller(shop))] == ["disputed", "missing file"]
    for text in ("Lunch is at noon", "Invoices go out monthly"):
        memory.remember(text, repo="example.org/acme/other")

    start_block(memory.home, shop)
    agent.recall("lunch")

    assert listed(memory) == [
        ("disputed", "Use pnpm", None),
        ("never shown", "Invoices go out monthly", None),
    ]


@pytest.mark.parametrize("most_compared_exactly", [0, 100])
def test_copies_in_other_repositories_hide_no_contradiction(
    memory, monkeypatch, most_compared_exactly
):
    monkeypatch.setattr(pairs, "_MAX_COMPARED_EXACTLY", most_compared_exactly)
    old, new = PAIRS["contradiction"]
    for number in range(5):
        memory.remember(old, repo=f"example.org/acme/old{number}")
        memory.remember(new, repo=f"example.org/acme/new{number}")
    memory.remember(new, repo="example.org/acme/old0")

    assert listed(memory) == [("contradiction", old, new)]
