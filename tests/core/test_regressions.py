"""Rare orders of events in the log, the roster and the views, each told as a plain story."""

import pytest

from lorelog import StoreError
from lorelog.errors import NotAllowedError
from tests.builders import RefusedError, files_holding, join, sync, sync_all, texts


class Refusing:
    """Secret rules by which one word is a secret."""

    version = 99

    def __init__(self, word):
        self._word = word.encode()

    def refusals(self, run):
        return {i: "word" for i, body in enumerate(run.columns.bodies) if self._word in body}


def decide(memory, kind, *, accept):
    reviews = memory.network.reviews
    assert reviews.decide([h.id for h in reviews.pending() if h.kind == kind], accept=accept)


def receive_newest_team_run(memory, sender):
    """As in the middle of a sync, before the views have caught up."""
    with sender.replica.db.read():
        *_, log = sender.replica.runs.tips_in(sender.replica.access().scopes["team"])
        *_, run = sender.replica.runs.after(log.id)
    with memory.replica.db.write():
        memory.replica.receive(run)


def test_concurrent_edits_of_different_lines_merge(homes):
    a, b = homes.team("a", "b")
    entry = a.remember("host one\nport 80", scope="team")
    sync(a, b)

    a.edit(entry.id, "host two\nport 80")
    b.edit(entry.id, "host one\nport 81")
    sync(a, b)

    assert texts(a) == texts(b) == ["host two\nport 81"]


def test_lines_that_two_people_add_alike_show_once(homes):
    a, b = homes.team("a", "b")
    entry = a.remember("build", scope="team")
    sync(a, b)

    a.edit(entry.id, "build\ntest\ndeploy")
    b.edit(entry.id, "lint\nbuild\ntest\ndeploy")
    sync(a, b)

    assert texts(a) == texts(b) == ["lint\nbuild\ntest\ndeploy"]


def test_a_computer_that_knows_it_is_out_refuses_writes_until_it_leaves(homes):
    _, b = homes.team("a", "b")
    entry = b.remember("before")
    b.network.resign()

    with pytest.raises(NotAllowedError, match="lorelog leave"):
        b.remember("after")
    with pytest.raises(NotAllowedError, match="lorelog leave"):
        b.forget(entry.id)

    b.network.leave()
    b.remember("after")
    assert texts(b) == ["after", "before"]


def test_a_computer_that_is_out_forgets_a_shared_entrys_source_once_it_leaves(homes):
    a, b = homes.team("a", "b")
    (copy,) = b.share(b.remember("a shared wombat").id)
    sync(a, b)
    a.forget(copy.id)
    b.network.resign()
    receive_newest_team_run(b, a)

    assert texts(b) == []
    b.network.leave()
    assert (texts(b), files_holding(b.home, "wombat")) == ([], [])


def test_personal_entries_survive_a_removal_and_a_return(homes):
    a, b = homes.team("a", "b")
    b.remember("mine alone")
    a.network.remove("b")

    b.network.leave()
    join(b, a)

    assert (texts(b), b.network.reviews.pending()) == (["mine alone"], [])


def test_an_invite_from_a_computer_known_to_be_removed_is_refused_with_the_reason(homes):
    a1, a2 = homes.team("a", "a2")
    a1.remember("mine")
    a1.network.remove("a2")
    a1.network.leave()

    with pytest.raises(RefusedError, match="ask another member"):
        join(a1, a2, device=True)
    assert texts(a1) == ["mine"]


def test_a_shared_entry_still_shows_where_its_team_copy_was_refused(homes):
    a1, a2 = homes.open("a"), homes.open("a2", policy=Refusing("wombat"))
    join(a2, a1, device=True)
    entry = a2.remember("a wombat")
    sync(a1, a2)

    (copy,) = a1.share(entry.id)
    sync(a1, a2)
    assert texts(a2) == ["a wombat"]

    a1.forget(copy.id)
    sync(a1, a2)
    assert (texts(a2), files_holding(a2.home, "wombat")) == ([], [])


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


def test_what_waits_for_a_review_leaves_out_what_a_shared_copys_forget_has_settled(homes):
    a1, a2, a3, b = homes.team("a", "a2", "a3", "b")
    entry = a1.remember("a wombat")
    sync_all(a1, a2, a3)
    (copy,) = a1.share(entry.id)
    a1.network.remove("a2")
    a2.edit(entry.id, "a numbat")
    sync(a2, a3)
    sync_all(a1, a3, b)
    assert [held.kind for held in a1.network.reviews.pending()] == ["edit"]

    b.forget(copy.id)
    receive_newest_team_run(a1, b)

    assert a1.network.reviews.pending() == []


def test_a_whole_id_finds_its_entry_while_it_and_a_duplicate_wait_for_their_shared_copy(homes):
    a1, a2 = homes.open("a"), homes.open("a2", policy=Refusing("wombat"))
    join(a2, a1, device=True)
    duplicates = [a2.remember("a wombat"), a2.remember("a wombat")]
    sync(a1, a2)
    a1.share(duplicates[0].id)
    sync(a1, a2)

    assert [a2.get(duplicate.id).id for duplicate in duplicates] == [
        duplicate.id for duplicate in duplicates
    ]


def test_damaged_text_in_the_table_gets_one_line_and_is_rebuilt(memory):
    memory.remember("fact")
    with memory.replica.db.write():
        memory.replica.db.execute("UPDATE entries SET text = CAST(x'ff' AS TEXT)")

    with pytest.raises(StoreError, match="lorelog verify"):
        memory.list()
    assert "lorelog rebuild" in str(memory.verify())
    memory.rebuild()
    assert texts(memory) == ["fact"]
