import pytest

from lorelog import NotAllowedError
from lorelog.entries.content import EntryKind
from lorelog.memory.internals import replica_of
from tests.builders import files_holding, forget_every, join, sync, sync_all, texts
from tests.policies import Refusing


def receive_newest_team_run(memory, sender):
    """As in the middle of a sync, before the views have caught up."""
    with replica_of(sender).db.read():
        *_, log = replica_of(sender).runs.tips_in(replica_of(sender).access().scopes["team"])
        *_, run = replica_of(sender).runs.after(log.id)
    with replica_of(memory).db.write():
        replica_of(memory).receive(run)


def test_a_shared_entry_shows_once_and_reaches_the_team(homes):
    a, a2, b = homes.team("a", "a2", "b")
    personal = a.remember("Use pnpm", tags=["js"], created_at="2025-01-01")

    (shared,) = a.share(personal.id)
    sync_all(a, a2, b)

    assert a.list() == a2.list() == b.list() == [shared]
    assert (shared.scope, shared.tags, shared.created_at) == ("team", ["js"], personal.created_at)
    assert a2.get(personal.id) == shared
    assert a.share(personal.id, shared.id) == [shared, shared]
    assert files_holding(b.home, bytes.fromhex(personal.id)) == []


@pytest.mark.parametrize("who", ["owner by the old id", "owner by the new id", "teammate"])
def test_either_id_forgets_both(homes, who):
    a, b = homes.team("a", "b")
    personal = a.remember("The mascot is a quokka")
    (shared,) = a.share(personal.id)
    sync(a, b)

    (b if who == "teammate" else a).forget(personal.id if "old" in who else shared.id)
    sync(a, b)

    assert files_holding(homes.folder, "quokka") == []


def test_forgetting_on_one_device_while_sharing_on_another_forgets_both(homes):
    a, a2 = homes.team("a", "a2")
    personal = a.remember("The mascot is a quokka")
    sync(a, a2)

    a.share(personal.id)
    a2.forget(personal.id)
    sync(a, a2)

    assert files_holding(homes.folder, "quokka") == []


def test_a_correction_made_elsewhere_while_sharing_is_not_lost(homes):
    a, a2 = homes.team("a", "a2")
    personal = a.remember("port 1")
    sync(a, a2)

    a.share(personal.id)
    a2.edit(personal.id, "port 2")
    sync(a, a2)

    assert (texts(a, scope="team"), texts(a2, scope="me")) == (["port 1"], ["port 2"])
    assert a.get(personal.id).text == "port 2"


def test_saying_it_again_hides_no_tag_or_pin_and_sharing_drops_none(memory):
    memory.remember("never force push", pinned=True, tags=["git"], metadata={"k": 1})
    repeat = memory.remember("never force push", tags=["rule"])

    for (entry,) in (memory.list(), memory.share(repeat.id)):
        assert (entry.pinned, entry.tags, entry.metadata) == (True, ["git", "rule"], {"k": 1})


def test_with_team_off_nothing_is_written_for_the_team_but_it_still_arrives(homes):
    a, b = homes.team("a", "b")
    theirs = b.remember("from b", scope="team")
    mine = a.remember("mine")
    replica_of(a).settings.set("team", "off")
    sync(a, b)

    for write in (
        lambda: a.remember("x", scope="team"),
        lambda: a.share(mine.id),
        lambda: a.edit(theirs.id, "changed"),
    ):
        with pytest.raises(NotAllowedError, match="team on"):
            write()
    assert texts(a) == ["from b", "mine"]


def test_a_never_share_repository_keeps_its_entries_personal(memory):
    replica_of(memory).settings.set("never_share", ["git@host.org:client/app.git"])
    entry = memory.remember("client fact", repo="host.org/client/app")

    with pytest.raises(NotAllowedError, match="never-share"):
        memory.share(entry.id)
    with pytest.raises(NotAllowedError, match="never-share"):
        memory.remember("x", scope="team", repo="https://host.org/client/app")
    assert memory.remember("x", scope="team", repo="host.org/ours/app").scope == "team"


def test_sharing_by_filter_passes_over_what_has_expired(memory):
    memory.remember("Out of sight", expires_at="2020-01-01")
    memory.remember("Still true", created_at="2019-01-01")
    memory.remember("Still true", expires_at="2020-01-01")

    chosen = memory.unshared(memory.matching(scope="me"))

    assert [entry.text for entry in chosen] == ["Still true"]


def test_a_shared_copy_lasts_as_long_as_any_duplicate_would_have(memory):
    expired = memory.remember("Use pnpm", expires_at="2020-01-01")
    memory.remember("Use pnpm")

    memory.share(expired.id)

    assert [(entry.scope, entry.expires_at) for entry in memory.list()] == [("team", None)]


def reject_all(memory):
    reviews = memory.network.reviews
    reviews.decide([held.id for held in reviews.pending()], accept=False)


def reject_a_forget_that_the_owner_followed(a, b, c, shared):
    sync_all(a, b, c)
    a.network.remove("c")
    c.forget(shared.id)
    sync(c, b)
    sync_all(a, b)
    reject_all(a)
    sync_all(a, b)


def test_a_removed_devices_forget_of_a_copy_is_undone_though_the_owner_had_followed_it(homes):
    a, b, c = homes.team("a", "b", "c")
    (shared,) = b.share(b.remember("Use pnpm").id)

    reject_a_forget_that_the_owner_followed(a, b, c, shared)

    assert a.list() == b.list() == [shared]


def test_the_owners_own_forget_still_reaches_a_copy_whose_forget_was_once_rejected(homes):
    a, b, b2, c, d = homes.team("a", "b", "b2", "c", "d")
    personal = b.remember("The mascot is a quokka")
    sync(b, b2)
    (shared,) = b.share(personal.id)
    sync_all(a, b, c, d)
    a.network.remove("c")
    c.forget(shared.id)
    sync(c, d)
    sync_all(a, d)
    reject_all(a)

    b2.forget(personal.id)
    sync(a, b)
    sync_all(a, b, b2, d)

    assert [files_holding(one.home, "quokka") for one in (a, b, b2, d)] == [[]] * 4


def test_the_owners_own_forget_reaches_a_copy_though_their_other_computer_had_cascaded_one(homes):
    a, b, b2, c = homes.team("a", "b", "b2", "c")
    personal = b.remember("The mascot is a quokka")
    sync(b, b2)
    (shared,) = b.share(personal.id)
    reject_a_forget_that_the_owner_followed(a, b, c, shared)

    b2.forget(personal.id)
    sync_all(a, b, b2)

    assert [files_holding(one.home, "quokka") for one in (a, b, b2)] == [[]] * 3


def test_computers_agree_on_a_link_whose_forget_waits_for_a_review(homes):
    a, a2, a3 = homes.team("a", "a2", "a3")
    a.share(a.remember("Use pnpm").id)
    sync_all(a, a2, a3)
    a.network.remove("a2")
    forget_every(a2, "me", EntryKind.LINK)
    sync(a2, a3)
    sync_all(a, a3)
    assert [texts(one, scope="me") for one in (a, a3)] == [["Use pnpm"]] * 2

    reject_all(a)
    sync_all(a, a3)

    assert [texts(one, scope="me") for one in (a, a3)] == [[]] * 2


def test_rejecting_a_removed_devices_share_leaves_the_personal_entry(homes):
    a, b, b2 = homes.team("a", "b", "b2")
    personal = b.remember("Use pnpm")
    sync(b, b2)
    a.network.remove("b2")
    b2.share(personal.id)
    sync(b2, b)
    sync_all(a, b)

    reject_all(a)
    sync_all(a, b)

    assert (a.list(), b.list()) == ([], [personal])


def test_an_accepted_share_shows_once_and_is_forgotten_whole(homes):
    a, a2, a3 = homes.team("a", "a2", "a3")
    a.network.remove("a2")
    a2.share(a2.remember("The mascot is a quokka").id)
    sync(a2, a3)
    sync_all(a, a3)
    held = a.network.reviews.pending()
    assert {one.text for one in held} == {"The mascot is a quokka"}

    a.network.reviews.decide([one.id for one in held], accept=True)

    (entry,) = a.list()
    a.forget(entry.id)
    assert files_holding(a.home, "quokka") == []


def test_forgetting_a_shared_entry_while_away_takes_nothing_from_the_team(homes):
    a, b = homes.team("a", "b")
    (shared,) = b.share(b.remember("Use pnpm").id)
    sync(b, a)
    b.network.leave()
    b.forget(shared.id)

    join(b, a)
    sync_all(a, b)

    assert texts(a) == texts(b) == ["Use pnpm"]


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
