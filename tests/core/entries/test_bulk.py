"""Changes of many entries commit in batches, and counts are kept without reading every entry."""

from contextlib import suppress
from random import Random

import pytest

from lorelog import LorelogError, NotAllowedError, NotFoundError, limits
from lorelog.entries import counts
from lorelog.entries.writer import Writer
from tests.builders import files_holding, texts


@pytest.fixture
def ids(memory, monkeypatch):
    monkeypatch.setattr(limits, "BULK_BATCH_ENTRIES", 2)
    return [one.id for one in memory.remember_many({"text": f"quokka {n}"} for n in range(5))]


def test_changes_in_batches_give_every_entry_in_order(memory, ids):
    assert [one.id for one in memory.retire(*ids) if one.retired] == ids
    assert [one.id for one in memory.unretire(*ids) if not one.retired] == ids
    assert [one.id for one in memory.confirm(*ids) if one.confirmed] == ids
    repeat = memory.remember("quokka 0").id
    shared = memory.share(*ids, repeat)
    assert [one.text[-1] for one in shared if one.scope == "team"] == list("012340")
    memory.forget(*(one.id for one in shared))

    assert files_holding(memory.home, "quokka") == memory.verify() == []


def test_a_refusal_in_the_last_batch_changes_nothing(memory, ids):
    memory.retire(ids[-1])
    operations = memory.status().operations

    for change in (memory.share, memory.confirm):
        with pytest.raises(NotAllowedError, match="retired"):
            change(*ids)
    for change in (memory.retire, memory.forget):
        with pytest.raises(NotFoundError):
            change(*ids, "0" * 12)
    with pytest.raises(NotAllowedError):
        memory.retire(*ids[:-1], replaced_by=ids[-1])
    assert memory.status().operations == operations


def test_a_forget_that_is_cut_short_leaves_no_duplicate_and_can_be_run_again(
    memory, ids, monkeypatch
):
    memory.retire(*ids)  # These are forgotten with their repeats, though they lack the tag.
    memory.remember_many({"text": f"quokka {n}", "tags": ["old"]} for n in range(5))
    batches, forget = iter(range(2)), Writer.forget_exactly
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(Writer, "forget_exactly", lambda *all: (next(batches), forget(*all))[1])
        memory.forget_matching(tags=["old"])

    assert texts(memory) == texts(memory, retired=True) == [f"quokka {n}" for n in range(3)]
    memory.forget_matching(tags=["old"])
    assert files_holding(memory.home, "quokka") == []


def test_a_forget_reaches_an_entry_that_is_shared_between_its_batches(memory, ids, monkeypatch):
    forget = Writer.forget_exactly

    def share_and_forget(*given):
        monkeypatch.setattr(Writer, "forget_exactly", forget)
        memory.share(ids[0])  # The oldest is in the last batch.
        return forget(*given)

    monkeypatch.setattr(Writer, "forget_exactly", share_and_forget)
    memory.forget_matching(scope="me")

    assert files_holding(memory.home, "quokka") == []


def test_a_forget_by_filter_takes_iterators(memory, ids):
    gone = memory.remember("An old quokka", tags=["old"]).id

    assert memory.forget_matching(tags=iter(["old"]), among=iter([gone, *ids])).ids == [gone]


def test_confirming_both_sides_of_a_dispute_in_two_batches_keeps_both(memory, ids):
    memory.confirm(ids[0])
    agent = memory.as_caller(None, "codex").caller
    proposal = agent.remember("A wombat", replaces=ids[0])

    assert not any(entry.retired for entry in memory.confirm(*ids, proposal.id))


def test_the_counts_equal_what_is_listed_after_any_change(memory, homes, monkeypatch):
    monkeypatch.setattr(counts, "_MOST_UNCOUNTED", 2)
    random, ids = Random(0), []
    whole = type(memory).open(memory.home, embedder="keyword", all_namespaces=True)
    changes = (memory.retire, memory.unretire, memory.share, memory.forget)
    with whole:
        for step in range(60):
            details = {
                "scope": random.choice(["me", "team"]),
                "namespace": random.choice([None, None, "n"]),
                "expires_at": random.choice([None, None, "2001-01-01", "2999-01-01"]),
            }
            ids.append(memory.remember(random.choice("abc"), **details).id)
            with suppress(LorelogError):
                random.choice([*changes, lambda id: memory.edit(id, "a")])(random.choice(ids))
            if step == 20:
                memory.rebuild()
            for one in (memory, whole) if step % 3 == 0 else ():
                scopes = [entry.scope for entry in one.list()]
                assert one.status().entries_by_scope == {s: scopes.count(s) for s in ("me", "team")}
