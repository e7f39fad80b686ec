import pytest

from lorelog import NotAllowedError, NotFoundError, SecretError
from tests.builders import files_holding, sync, texts
from tests.tokens import github_token


@pytest.fixture
def team(homes):
    a, b = homes.team("a", "b")
    theirs = b.remember("port 5433", scope="team")
    sync(a, b)
    return a, b, theirs


def test_an_agent_changes_its_own_persons_entries_from_any_of_their_devices(homes):
    a, a2 = homes.team("a", "a2")
    entry = a2.remember("port 5433", scope="team")
    sync(a, a2)

    assert a.delegate.edit(entry.id, "port 6543").request is None
    assert texts(a) == ["port 6543"]
    assert a.delegate.forget(entry.id).done == [entry.id]


def test_a_teammates_entry_changes_only_once_the_person_approves(team):
    a, b, theirs = team

    request = a.delegate.edit(theirs.id, "port 6543", tags="db", agent="codex").request
    assert a.delegate.edit(theirs.id, "port 6543", tags="db", agent="codex").request == request
    assert (sync(a, b).moved, texts(a), a.drafts.pending()) == (0, ["port 5433"], [request])

    a.drafts.approve(request.id[:6])
    sync(a, b)
    assert (b.get(theirs.id).text, b.get(theirs.id).tags) == ("port 6543", ["db"])
    assert a.drafts.pending() == []


def test_a_request_cannot_undo_a_later_correction(team):
    a, b, theirs = team
    request = a.delegate.edit(theirs.id, "port 6543").request
    b.edit(theirs.id, "port 7000")
    sync(a, b)

    with pytest.raises(NotAllowedError, match="has changed"):
        a.drafts.approve(request.id)
    assert texts(a) == ["port 7000"]


def test_a_dismissed_request_does_nothing(team):
    a, _, theirs = team
    request = a.delegate.forget(theirs.id).request

    a.drafts.dismiss(request.id)

    with pytest.raises(NotFoundError):
        a.drafts.approve(request.id)
    assert texts(a) == ["port 5433"]


def test_an_agent_cannot_reach_a_teammates_entry_by_repeating_it(team):
    a, _, theirs = team
    duplicate = a.remember("port 5433", scope="team")

    outcome = a.delegate.forget(duplicate.id)

    assert (outcome.done, outcome.request.entry, a.list()) == ([duplicate.id], theirs, [theirs])


def test_a_request_is_checked_for_secrets_and_goes_with_its_entry(team):
    a, b, theirs = team
    with pytest.raises(SecretError):
        a.delegate.edit(theirs.id, github_token())
    a.delegate.edit(theirs.id, "port wombat")

    b.forget(theirs.id)
    sync(a, b)

    assert files_holding(a.home, "wombat") == []
