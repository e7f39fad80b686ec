"""Forgetting what other people wrote."""

import pytest

from lorelog import NotAllowedError
from lorelog.drafts.draft import Refusal
from lorelog.memory.internals import replica_of
from tests.builders import sync, texts


@pytest.fixture
def team(homes):
    """An admin who has written eleven entries, and a member who holds them."""
    admin, member = homes.team("a", "b")
    admin.remember_many({"text": f"fact {n}", "scope": "team", "tags": "x"} for n in range(11))
    sync(admin, member)
    return admin, member


def ids(memory, **filters):
    return [entry.id for entry in memory.list(**filters)]


@pytest.mark.parametrize(
    "forget",
    [
        lambda memory: memory.forget(*ids(memory)),
        lambda memory: memory.forget_matching(tags="x"),
        lambda memory: memory.forget_matching(author="a"),
        lambda memory: memory.forget_matching(among=ids(memory), scope="team"),
        lambda memory: memory.check_forget(*ids(memory)),
        lambda memory: memory.check_forget(tags="x"),
    ],
)
def test_more_than_ten_take_an_admin_however_they_are_named(team, forget):
    _, member = team
    member.remember("the member's own", scope="team", tags="x")

    with pytest.raises(NotAllowedError, match="only an admin") as refusal:
        forget(member)

    assert len(member.list()) == 12
    assert not {"id", "ids", "--author", "filter"} & set(str(refusal.value).split())


@pytest.mark.parametrize("by_filter", [False, True])
def test_a_member_may_forget_ten_along_with_any_number_of_their_own(team, by_filter):
    _, member = team
    kept, *theirs = ids(member)
    own = member.remember_many({"text": f"own {n}", "scope": "team"} for n in range(20))
    doomed = theirs + [entry.id for entry in own]
    assert [entry.id for entry in member.check_forget(*doomed)] == theirs

    if by_filter:
        member.forget_matching(among=doomed, scope="team")
    else:
        member.forget(*doomed)

    assert ids(member) == [kept]


def test_an_admin_may_forget_any_number_and_is_told_whose_they_are(team):
    admin, member = team
    member.remember_many({"text": f"by b {n}", "scope": "team"} for n in range(11))
    sync(admin, member)

    assert [entry.author for entry in admin.check_forget(scope="team")] == ["b"] * 11
    admin.forget(*ids(admin))

    assert admin.list() == []


def test_repeating_teammates_words_does_not_make_their_entries_ones_own(team):
    _, member = team
    own = member.remember_many({"text": text, "scope": "team"} for text in texts(member))

    assert [entry.author for entry in member.check_forget(own[0].id)] == ["a"]
    with pytest.raises(NotAllowedError, match="only an admin"):
        member.forget(*(entry.id for entry in own))


def test_a_filter_for_one_author_leaves_what_others_wrote_in_the_same_words(team):
    _, member = team
    theirs = ids(member)
    member.remember_many({"text": text, "scope": "team"} for text in texts(member))

    assert member.check_forget(author="b") == []
    member.forget_matching(author="b")

    assert ids(member) == theirs


def test_approving_an_agents_requests_together_is_held_to_the_same_limit(team):
    _, member = team
    replica_of(member).settings.set("agent_drafts", "on")
    own = member.remember("the member's own", scope="team")
    for id in ids(member):
        member.delegate.forget(id, agent="codex")

    outcomes = list(member.drafts.approve_each(member.drafts.pending()))

    assert [one.entry.id for one in outcomes if not isinstance(one, Refusal)] == [own.id]
    assert len(member.list()) == len(member.drafts.pending()) == len(outcomes) - 1 == 11


def test_an_agents_request_shows_the_teammates_copy_that_it_would_reach(homes):
    a, b = homes.team("a", "b")
    own = a.remember("port 5433", scope="team")
    b.remember("port 5433", scope="team")
    sync(a, b)
    replica_of(a).settings.set("agent_drafts", "on")

    assert a.delegate.forget(own.id).request.entry.author == "b"
