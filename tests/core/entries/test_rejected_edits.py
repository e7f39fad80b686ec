"""Edits made on top of a removed device's edit, which a review then rejects."""

import pytest
from msgspec.structs import replace

from lorelog.entries.versions import Current
from lorelog.memory.internals import replica_of
from lorelog_cli.mcp_server import replies
from tests.builders import files_holding, sync, sync_all, texts
from tests.hooks import start_block

TEXT = "staging\nport 2\nhost db"


@pytest.fixture
def story(homes):
    """x has been removed. b has not heard of that, and holds the edit that x made afterwards."""
    a, b, c, x = homes.team("a", "b", "c", "x")
    id = a.remember("staging\nport 1\nhost db", scope="team", tags="ops").id
    a.edit(id, TEXT)
    sync_all(a, b, c, x)
    a.network.remove("x")
    x.edit(id, "staging\nport wombat\nhost db\nwombat too", tags="wombats", pinned=True)
    sync(x, b), sync(x, c)
    return a, b, c, id


def reject(admin):
    admin.network.reviews.decide([h.id for h in admin.network.reviews.pending()], accept=False)


def agreed(id, *team):
    sync_all(*team)
    entries = [memory.get(id) for memory in team]
    assert entries == entries[:1] * len(team)
    for memory in team:
        assert (files_holding(memory.home, "wombat"), memory.verify()) == ([], [])
    return entries[0]


def decide(memory, kind, *, accept):
    reviews = memory.network.reviews
    assert reviews.decide([h.id for h in reviews.pending() if h.kind == kind], accept=accept)


@pytest.mark.parametrize("arrives", ["before the review", "after the review"])
def test_the_rejected_words_go_and_the_tags_stay(story, arrives):
    a, b, c, id = story
    b.edit(id, tags="one"), b.edit(id, tags="two", untag="ops")
    sync(a, b if arrives == "before the review" else c)

    reject(a)

    entry = agreed(id, a, b, c)
    assert (entry.text, entry.tags, entry.pinned) == (TEXT, ["one", "two"], False)
    assert (entry.contested, entry.editors) == (False, ())


def test_an_edit_that_records_no_delta_is_compared_with_its_parent(story, monkeypatch):
    a, b, c, id = story
    edits = Current.edits
    with monkeypatch.context() as patch:  # as the first release writes them
        patch.setattr(
            Current, "edits", lambda *a, **k: [replace(e, delta=None) for e in edits(*a, **k)]
        )
        b.edit(id, tags="one")
    sync(a, b)

    reject(a)

    entry = agreed(id, a, b, c)
    assert (entry.text, entry.tags) == (TEXT, ["one", "ops"])


@pytest.mark.parametrize("arrives", ["before the review", "after the review"])
def test_a_correction_of_another_line_is_kept(story, arrives):
    a, b, c, id = story
    b.edit(id, b.get(id).text.replace("host db", "host db2"))
    sync(a, b if arrives == "before the review" else c)

    reject(a)

    entry = agreed(id, a, b, c)
    assert (entry.text, entry.contested) == ("staging\nport 2\nhost db2", False)


def test_a_tag_and_then_a_whole_new_text_are_both_kept(story):
    a, b, c, id = story
    b.edit(id, tags="one")
    b.edit(id, "moved to the cloud", untag="wombats", pinned=False)
    sync(a, b)

    reject(a)

    entry = agreed(id, a, b, c)
    assert (entry.text, entry.tags) == ("moved to the cloud", ["one", "ops"])


def test_an_edit_that_replaced_all_of_it_stays_as_its_authors(story):
    a, b, c, id = story
    b.edit(id, "moved to the cloud", untag="wombats", pinned=False)
    sync(a, b)

    reject(a)

    entry = agreed(id, a, b, c)
    assert (entry.text, entry.contested, entry.editors) == ("moved to the cloud", False, ("b",))


def test_a_tag_added_to_a_contest_with_the_rejected_edit_ends_with_the_other_side(story):
    a, b, c, id = story
    a.edit(id, "staging\nport 3\nhost db")
    with (
        replica_of(b).db.write(),
        replica_of(a).db.read(),
    ):  # b gets the edit without the roster's news
        for log in replica_of(a).runs.tips_in(replica_of(a).access().scopes["team"]):
            for run in replica_of(a).runs.after(log.id):
                replica_of(b).receive(run)
    assert b.edit(id, tags="one").contested
    sync(a, b)

    reject(a)

    entry = agreed(id, a, b, c)
    assert (entry.text, entry.tags) == ("staging\nport 3\nhost db", ["ops", "one"])


def test_nothing_is_written_again_once_it_is_done(story):
    a, b, c, id = story
    b.edit(id, tags="one")
    sync(a, b)
    reject(a)
    agreed(id, a, b, c)
    b.edit(id, "port 4"), c.edit(id, "port 5")
    sync_all(a, b, c)
    before = a.status().operations

    a.rebuild()

    assert (a.status().operations, a.get(id).contested) == (before, True)


def test_accepting_keeps_both_edits_and_credits_the_words_to_their_writer(story):
    a, b, _, id = story
    b.edit(id, tags="one")
    sync(a, b)
    assert a.get(id).editors == ("x",)

    a.network.reviews.decide([held.id for held in a.network.reviews.pending()], accept=True)

    entry = a.get(id)
    assert ("wombat" in entry.text, "one" in entry.tags, entry.editors) == (True, True, ("x",))


@pytest.mark.parametrize("is_rejected", [False, True])
def test_agents_are_not_told_of_an_editor_whose_edit_does_not_count(story, is_rejected):
    a, b, _, _ = story
    sync(a, b)
    if is_rejected:
        reject(a)

    for shown in (replies.listed(a.list()), start_block(a.home), a.last_briefing().block):
        assert "port 2" in shown and "edited by" not in shown


def test_rejecting_a_forget_does_not_bring_back_a_rejected_edit(homes):
    a, b, c, d = homes.team("a", "b", "c", "d")
    entry = a.remember("port 80", scope="team")
    sync_all(a, b, c, d)
    a.network.remove("b")
    b.edit(entry.id, "port wombat")
    sync(b, c)
    sync(c, d)
    b.forget(entry.id)
    sync(b, c)
    sync(a, d)
    kept_edit = homes.copy(d, "d9")
    sync(a, c)

    decide(a, "edit", accept=False)
    sync(a, c)
    decide(a, "forget", accept=False)
    sync(a, c)
    sync(c, kept_edit)

    assert (texts(c), files_holding(c.home, "wombat"), c.status().wanted) == (["port 80"], [], 0)


def test_an_edit_that_a_removed_admin_rejected_shows_alike_wherever_it_was_erased(homes):
    a, b, c, d = homes.team("a", "b", "c", "d")
    a.network.set_admin("b", True)
    entry = a.remember("port 80", scope="team")
    sync_all(a, b, c, d)
    a.network.remove("c")
    c.edit(entry.id, "port 81")
    sync(c, d)
    sync_all(a, b, d)

    a.network.remove("b")
    decide(b, "edit", accept=False)
    sync(b, d)
    decide(a, "edit", accept=True)
    sync(a, d)
    assert texts(a) == texts(d) == ["port 80"]

    decide(a, "forget", accept=False)
    sync_all(a, d)
    sync(a, d)
    assert texts(a) == texts(d) == ["port 81"]
