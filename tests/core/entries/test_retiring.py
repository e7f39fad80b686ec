"""Retiring, replacing and bringing back: on one computer, and on several that work apart."""

import io
from itertools import pairwise, permutations
from unittest.mock import Mock

import pytest

from lorelog import InvalidInputError, NotAllowedError, NotFoundError, SecretError, limits
from lorelog.entries import lifecycle
from tests.builders import files_holding, join, sync, sync_all, texts
from tests.tokens import github_token

OLD, NEW = "Email goes through SendGrid", "Amazon SES delivers all our mail"


def found(memory, query, **filters):
    return [hit.entry.text for hit in memory.recall(query, **filters)]


def test_a_retired_entry_leaves_recall_and_lists_everywhere_and_comes_back_whole(homes):
    a, b = homes.team("a", "b")
    entry = a.remember(OLD, scope="team", tags=["mail"])
    sync(a, b)

    b.retire(entry.id, reason="The contract ended")
    sync(a, b)

    for memory in (a, b):
        assert texts(memory) == found(memory, "SendGrid") == []
        assert texts(memory, retired=True) == found(memory, "SendGrid", retired=True) == [OLD]
        [retirement] = memory.get(entry.id).retirements
        assert (retirement.author, retirement.reason) == ("b", "The contract ended")
        assert memory.status().entries == 0
    a.unretire(entry.id)
    sync(a, b)
    assert a.list() == b.list() == [entry]


def test_a_question_about_a_replaced_fact_gets_the_end_of_its_chain_once(memory):
    entry = memory.remember(OLD, tags=["mail"], repo="example.org/acme/shop", pinned=True)
    other = memory.remember("SendGrid invoices are in the shared drive")
    for number in range(30):
        entry = memory.remember(f"{OLD}, plan {number}", replaces=entry.id)
    last = memory.remember(NEW, replaces=[entry.id])

    assert found(memory, "email SendGrid", limit=2) == [NEW, other.text]
    assert (last.tags, last.repo, last.pinned) == (["mail"], "example.org/acme/shop", True)
    assert memory.get(entry.id).replaced_by == [last.id]
    memory.edit(last.id, untag=["mail"])
    assert found(memory, "email SendGrid", tags=["mail"]) == []


def test_concurrent_replacements_both_show_in_whatever_order_they_arrive(homes):
    a, b, *readers = homes.team("a", "b", "c", "d")
    old = a.remember(OLD, scope="team")
    sync_all(a, b, *readers)
    ours, theirs = (
        m.remember(text, scope="team", replaces=old.id) for m, text in ((a, NEW), (b, "Postmark"))
    )

    for reader, writers in zip(readers, permutations((a, b)), strict=True):
        for writer in writers:
            sync(reader, writer)

        assert sorted(found(reader, "SendGrid")) == [NEW, "Postmark"]
        assert reader.get(old.id).replaced_by == [ours.id, theirs.id]


def test_an_unretire_undoes_only_the_retirements_that_it_has_seen(homes):
    a, b = homes.team("a", "b")
    entry = a.remember(OLD, scope="team")
    sync(a, b)
    a.retire(entry.id)
    a.unretire(entry.id)
    b.retire(entry.id)

    sync(a, b)

    assert texts(a) == texts(b) == []


def test_a_cycle_is_refused_on_one_computer_and_becomes_a_dispute_across_two(homes):
    a, b = homes.team("a", "b")
    one, two = (a.remember(text, scope="team") for text in (OLD, NEW))
    sync(a, b)
    a.retire(one.id, replaced_by=two.id)
    with pytest.raises(NotAllowedError, match="retired itself"):
        a.retire(two.id, replaced_by=one.id)
    with pytest.raises(InvalidInputError, match="itself"):
        a.retire(two.id, replaced_by=two.id)
    b.retire(two.id, replaced_by=one.id)

    sync(a, b)

    assert [[entry.disputed for entry in m.list()] for m in (a, b)] == [[True, True]] * 2
    b.confirm(two.id)
    sync(a, b)
    assert texts(a) == found(a, "SendGrid") == [NEW]
    assert a.verify() == b.verify() == []


def test_a_long_chain_of_replacements_is_read_a_few_times_and_not_once_for_each(
    memory, monkeypatch
):
    ids = [entry.id for entry in memory.remember_many({"text": f"v{n}"} for n in range(60))]
    for old, new in pairwise(ids):
        memory.retire(old, replaced_by=new)
    reads = Mock(side_effect=lifecycle.open_retirements)
    monkeypatch.setattr(lifecycle, "open_retirements", reads)

    memory.rebuild()

    assert texts(memory) == ["v59"] and reads.call_count < 10 * len(ids)


def test_forgetting_one_end_of_a_cycle_ends_the_cycle(homes):
    a, b = homes.team("a", "b")
    one, two = (a.remember(text, scope="team") for text in (OLD, NEW))
    sync(a, b)
    a.retire(one.id, replaced_by=two.id)
    b.retire(two.id, replaced_by=one.id)
    sync(a, b)

    a.forget(one.id)

    assert texts(a, retired=True) == [NEW] and a.verify() == []


def test_a_forget_that_waits_for_a_review_ends_a_cycle_until_it_is_rejected(homes):
    a, b, c = homes.team("a", "b", "c")
    one, two = (a.remember(text, scope="team") for text in (OLD, NEW))
    sync_all(a, b, c)
    a.retire(one.id, replaced_by=two.id)
    b.retire(two.id, replaced_by=one.id)
    sync_all(a, b, c)
    a.network.remove("c")
    c.forget(one.id)
    sync(b, c)  # b has not heard of the removal, and so erases the entry with its retirement.
    sync(a, b)
    assert texts(a, retired=True) == texts(b, retired=True) == [NEW]

    a.network.reviews.decide([held.id for held in a.network.reviews.pending()], accept=False)
    sync_all(a, b)

    assert texts(a, contested=True) == texts(b, contested=True) == [NEW, OLD]
    assert a.verify() == b.verify() == []


def test_a_forget_erases_the_reason_and_retired_copies_of_the_text(homes):
    a, b = homes.team("a", "b")
    old = a.remember(OLD, scope="team")
    sync(a, b)
    b.retire(old.id, reason="A quokka chewed the cable")
    sync(a, b)
    repeat = a.remember(OLD, scope="team")
    assert a.list() == [repeat]

    a.forget(repeat.id)
    sync(a, b)

    for needle in ("quokka", "SendGrid"):
        assert files_holding(a.home, needle) == files_holding(b.home, needle) == []


def test_a_forget_by_filter_includes_retired_entries(memory):
    memory.retire(memory.remember(OLD, tags=["mail"]).id)
    kept = memory.remember(NEW)

    memory.forget_matching(tags=["mail"])

    assert files_holding(memory.home, "SendGrid") == [] and memory.list() == [kept]


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ({"scope": "team"}, {}, "is the team's"),
        ({"scope": "team"}, {"scope": "team", "repo": "example.org/acme/a"}, "everywhere"),
        ({"repo": "example.org/acme/a"}, {"repo": "example.org/acme/b"}, "in example.org/acme/a"),
        ({"namespace": "one"}, {"namespace": "two"}, "another namespace"),
    ],
)
def test_a_replacement_that_would_hide_a_fact_is_refused_whole(memory, old, new, problem):
    entry = memory.remember(OLD, **old)

    with pytest.raises(NotAllowedError, match=problem):
        memory.remember(NEW, replaces=entry.id, **new)

    assert memory.list(all_namespaces=True) == [entry]


def test_the_team_learns_nothing_of_a_personal_entry_that_a_team_entry_replaces(homes):
    a, b = homes.team("a", "b")
    old = a.remember(OLD, tags=["quokka"], repo="example.org/a/quokka", pinned=True)
    with pytest.raises(InvalidInputError, match="which repository"):
        a.remember(NEW, scope="team", replaces=old.id)

    assert not a.remember(NEW, scope="team", replaces=old.id, repo=None).pinned
    sync(a, b)

    assert found(a, "SendGrid") == texts(b) == [NEW]
    for needle in ("SendGrid", "quokka", bytes.fromhex(old.id)):
        assert files_holding(b.home, needle) == []


def test_bad_input_changes_nothing(memory):
    entry, gone = memory.remember(OLD), memory.remember("a mistake")
    memory.forget(gone.id)

    with pytest.raises(NotFoundError, match="forgotten by a on a1"):
        memory.remember(NEW, replaces=[entry.id, gone.id])
    with pytest.raises(NotFoundError, match="no entry has"):
        memory.retire(entry.id, "0123456789ab")
    with pytest.raises(SecretError):
        memory.retire(entry.id, reason=f"now {github_token()}")
    with pytest.raises(InvalidInputError, match="at most 2,000"):
        memory.retire(entry.id, reason="x" * (limits.MAX_REASON_TO_RETIRE_CHARS + 1))
    with pytest.raises(InvalidInputError, match="list of strings"):
        memory.remember(NEW, replaces=[7])

    assert memory.list() == [entry]


def test_a_retired_entry_is_not_edited_shared_or_confirmed_by_mistake(memory):
    [entry] = memory.retire(memory.remember(OLD).id)

    for change in (lambda id: memory.edit(id, NEW), memory.share, memory.confirm):
        with pytest.raises(NotAllowedError, match="is retired"):
            change(entry.id)


def test_a_successor_is_still_found_once_shared_and_after_a_move_to_another_person(homes):
    a, alone = homes.open("a"), homes.open("x")
    alone.remember(NEW, replaces=alone.remember(OLD).id)

    join(alone, a, device=True)
    assert found(alone, "SendGrid") == [NEW]
    [copy] = alone.share(alone.list()[0].id)

    assert found(alone, "SendGrid") == [NEW]
    assert alone.list(retired=True)[0].replaced_by == [copy.id]


@pytest.mark.parametrize("accept", [True, False])
def test_what_a_removed_device_retires_waits_for_a_review(homes, accept):
    a, b, c = homes.team("a", "b", "c")
    entry = a.remember(OLD, scope="team")
    sync_all(a, b, c)
    a.network.remove("b")
    b.retire(entry.id, reason="out of spite")
    sync(b, c)
    sync(a, c)
    [waiting] = a.network.reviews.pending()
    assert (waiting.kind, waiting.text, texts(a)) == ("retire", OLD, [OLD])

    a.network.reviews.decide([waiting.id], accept=accept)
    sync(a, c)

    assert texts(a) == texts(c) == [OLD] * (not accept)
    assert bool(files_holding(c.home, "spite")) == accept


@pytest.mark.parametrize("format", ["jsonl", "markdown", "csv"])
def test_an_export_brings_back_retirements_confirmations_and_paths(homes, format):
    a, b = homes.open("a"), homes.open("b")
    old = a.remember(OLD, paths=["mail/*.py"])
    a.confirm(new := a.remember(NEW, agent="codex").id)
    a.retire(old.id, reason="The contract ended", replaced_by=new)
    a.export(file := io.StringIO(), format)

    for expected in (2, 0):
        report = b.import_file(io.StringIO(file.getvalue()))
        assert (report.imported, report.problems) == (expected, [])

    [current], [retired] = b.list(), b.list(retired=True)
    assert (current.text, current.confirmed, found(b, "SendGrid")) == (NEW, True, [NEW])
    assert (retired.replaced_by, retired.paths) == ([current.id], ["mail/*.py"])
    assert retired.retirements[0].reason == "The contract ended"


def test_an_import_takes_no_agents_text_for_a_persons_and_guesses_at_no_retirement(homes):
    a, b = homes.open("a"), homes.open("b")
    a.edit(a.remember(OLD).id, NEW, agent="codex")
    a.export(file := io.StringIO(), "csv")
    b.import_file(io.StringIO(file.getvalue()))

    report = b.import_file(io.StringIO("text,confirmed,retired\none,not yet,no\ntwo,,not yet\n"))

    assert [(e.text, e.last_agent, e.confirmed) for e in b.list()] == [
        ("one", None, False),
        (NEW, "codex", False),
    ]
    assert [str(problem) for problem in report.problems] == [
        'line 3: its "retired" must be true or false'
    ]


def test_importing_again_does_not_bring_back_what_was_retired_since(memory):
    memory.import_file(io.StringIO(line := f'{{"text": "{OLD}"}}\n'))
    memory.export(backup := io.StringIO())
    memory.retire(memory.list()[0].id)

    for file in (line, backup.getvalue()):
        assert memory.import_file(io.StringIO(file)).imported == 0
    assert texts(memory) == []


def test_the_memory_file_loses_and_regains_the_line_and_an_old_copy_revives_nothing(memory):
    entry = memory.remember(OLD)
    memory.file.update()
    before = memory.file.path.read_text()

    memory.retire(entry.id)
    assert OLD not in memory.file.path.read_text()
    memory.file.path.write_text(before)
    assert texts(memory) == [] and memory.drafts.pending() == []

    memory.unretire(entry.id)
    assert memory.file.path.read_text().count(OLD) == 1


def test_filters_and_ages_go_by_the_last_change(memory):
    edited, untouched = (memory.remember(text, created_at="2020-01-01") for text in (OLD, "Lunch"))

    memory.edit(edited.id, NEW)

    assert (texts(memory, since="1d"), texts(memory, until="1d")) == ([NEW], [untouched.text])
    assert memory.get(edited.id).updated_at > edited.updated_at == edited.created_at
