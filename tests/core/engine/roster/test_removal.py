import pytest

from lorelog import InvalidInputError, NotAllowedError, NotFoundError
from lorelog_replication.protocol.messages import Bye
from tests.builders import RefusedError, files_holding, join, sync, sync_all, texts
from tests.replication.protocol.frames import messages_in


@pytest.fixture
def after_removal(homes):
    """`a` has removed `x`, which then writes and forgets through `b`, who has not heard."""
    a, b, x = homes.team("a", "b", "x")
    kept = a.remember("a's quokka", scope="team")
    x.remember("written in time", scope="team")
    sync_all(a, b, x)
    a.network.remove("x")
    x.remember("back-dated wombat", scope="team", created_at="2001-01-01")
    x.forget(kept.id)
    sync(x, b)
    return a, b, x


def test_a_removed_device_gets_nothing_from_a_peer_that_knows(after_removal):
    a, _, x = after_removal
    a.remember("news", scope="team")

    conversation = sync(a, x)

    assert conversation.moved == 0
    assert [type(message) for message in messages_in(conversation.said[0])] == [Bye]
    assert "removed" in next(p for p in x.status().peers if p.author == "a").last_error


def test_its_later_writes_are_hidden_and_its_later_forgets_erase_nothing(after_removal):
    a, b, _ = after_removal

    sync(a, b)

    assert texts(a) == texts(b) == ["written in time"]
    assert a.recall("wombat") == []
    assert files_holding(a.home, "quokka")
    assert a.status().digests["team"] == b.status().digests["team"]
    assert [(held.kind, held.text) for held in a.network.reviews.pending()] == [
        ("entry", "back-dated wombat"),
        ("forget", "a's quokka"),
    ]


def test_the_id_of_an_entry_that_its_forget_hides_points_to_the_review(after_removal):
    a, b, _ = after_removal
    (kept,) = a.list(author="a")
    sync(a, b)

    with pytest.raises(NotFoundError, match="lorelog review"):
        a.forget(kept.id[:8])
    a.network.reviews.decide([held.id for held in a.network.reviews.pending()], accept=True)
    with pytest.raises(NotFoundError, match="forgotten by x"):
        a.forget(kept.id)


def test_rejecting_brings_back_what_it_forgot_and_erases_what_it_wrote(homes, after_removal):
    a, b, _ = after_removal
    sync(a, b)
    ids = [held.id for held in a.network.reviews.pending()]
    with pytest.raises(NotAllowedError):
        b.network.reviews.decide(ids, accept=False)

    a.network.reviews.decide(ids, accept=False)
    sync(a, b)

    assert texts(a) == texts(b) == ["a's quokka", "written in time"]
    assert files_holding(a.home, "wombat") == files_holding(b.home, "wombat") == []
    assert b.status().awaiting_review == 0


def test_accepting_makes_its_operations_count(homes, after_removal):
    a, b, _ = after_removal
    sync(a, b)

    a.network.reviews.decide([held.id[:8] for held in a.network.reviews.pending()], accept=True)
    sync(a, b)

    assert texts(a) == texts(b) == ["back-dated wombat", "written in time"]
    assert files_holding(homes.folder, "quokka") == []


@pytest.mark.parametrize("blank", ["", " "])
def test_a_blank_or_tiny_id_decides_nothing_even_if_only_one_operation_waits(homes, blank):
    a, b, x = homes.team("a", "b", "x")
    a.network.remove("x")
    x.remember("too late", scope="team")
    sync(x, b)
    sync(a, b)

    with pytest.raises(NotFoundError):
        a.network.reviews.decide([blank], accept=False)
    with pytest.raises(InvalidInputError, match="at least 4"):
        a.network.reviews.decide([a.network.reviews.pending()[0].id[0]], accept=False)

    assert [held.text for held in a.network.reviews.pending()] == ["too late"]


def test_a_fork_from_before_the_cutoff_is_beyond_it(homes):
    a, b, x = homes.team("a", "b", "x")
    x.remember("first", scope="team")
    backup = homes.copy(x, "x9")
    x.remember_many({"text": text, "scope": "team"} for text in ("second", "third"))
    sync(a, x)
    a.network.remove("x")

    backup.remember("slipped in", scope="team")
    sync(backup, b)
    sync(a, b)

    assert texts(a) == texts(b) == ["first", "second", "third"]


@pytest.mark.parametrize("remover", ["its person", "an admin"])
def test_a_removed_device_cannot_erase_its_persons_entries(homes, remover):
    admin, b, b2, stolen = homes.team("a", "b", "b2", "b3")
    entry = b.remember("personal quokka")
    stolen.remember("in time")
    sync_all(b, b2, stolen)
    (b if remover == "its person" else admin).network.remove("b3")
    sync(admin, b)

    stolen.forget(entry.id)
    sync(stolen, b2)
    sync(b, b2)
    b.network.reviews.decide([held.id for held in b.network.reviews.pending()], accept=False)
    sync(b, b2)

    assert texts(b) == texts(b2) == ["in time", "personal quokka"]


def test_a_device_that_was_behind_does_not_cut_short_what_the_remover_had(homes):
    teammate, b, behind, old = homes.team("a", "b", "b2", "b3")
    old.remember("written in time")
    sync(b, old)
    b.network.remove("b3")

    sync(b, teammate)
    sync(teammate, behind)
    sync(b, behind)

    assert texts(b) == texts(behind) == ["written in time"]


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
