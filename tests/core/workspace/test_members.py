import pytest
from msgspec.structs import replace

from lorelog import NotAllowedError
from lorelog.engine.roster.events import HostWorkspace, SetWorkspaceRole, SignIn
from lorelog.memory.internals import replica_of, store_of
from lorelog.workspace.host import WorkspaceHost
from lorelog.workspace.membership import WorkspaceMembership
from lorelog.workspace.requests import IssueToken, ListTokens, RevokeToken, SetRole, Visit, Wipe
from lorelog.workspace.tokens import Token
from lorelog_replication.protocol.messages import Stale
from lorelog_replication.workspace import calls
from tests.builders import files_holding, join, sync, texts
from tests.workspaces import person_of


def roles(memory):
    return {
        one.name: (one.role, one.signed_in) for one in WorkspaceMembership(memory).status().members
    }


def sign(memory, event):
    with store_of(memory).writing():
        replica_of(memory).membership.sign(event)


def test_only_an_admin_invites_a_workspace_only_one_and_only_into_a_new_home(homes):
    a, b = homes.team("a", "b")
    used = homes.open("u")
    used.remember("personal")

    with pytest.raises(NotAllowedError, match="only an admin"):
        join(homes.open("w"), b, workspace=True)
    with pytest.raises(NotAllowedError, match="new home of its own"):
        join(used, a, workspace=True)
    join(w := homes.open("w"), a, workspace=True)
    with pytest.raises(NotAllowedError, match="has a workspace"):
        join(homes.open("x"), a, workspace=True)
    with pytest.raises(NotAllowedError, match="one computer"):
        join(homes.open("x"), w, device=True)
    with pytest.raises(NotAllowedError, match="not a workspace"):
        WorkspaceHost(a)

    assert roles(w) == {"a": ("admin", [])}


def test_being_in_the_network_is_not_being_a_member(office):
    _, b, _, c = office.people

    with pytest.raises(NotAllowedError, match="workspace add c"):
        WorkspaceMembership(c).sign_in()
    with pytest.raises(NotAllowedError, match="not signed in"):
        office.ask(c, Visit((), ()))
    for request in (SetRole(person_of(c), "member"), SetRole(person_of(b), None), Wipe()):
        with pytest.raises(NotAllowedError, match="only an admin"):
            office.ask(c, request)


def test_the_workspace_cannot_be_removed_from_itself(office):
    with pytest.raises(NotAllowedError, match="the workspace itself"):
        office.ask(office.memory, SetRole(person_of(office.memory), None))


def test_no_act_that_an_outsider_signs_lets_them_in(office):
    *_, c = office.people
    office.memory.remember("wombat", scope="workspace")
    for event in (SetWorkspaceRole(person_of(c), "admin"), SignIn(person_of(office.memory), True)):
        sign(c, event)
    sign(c, HostWorkspace(person_of(c)))

    office.sync()

    assert (roles(c), files_holding(c.home, "wombat")) == ({"a": ("admin", [])}, [])


def test_its_entries_show_as_the_teams_on_signed_in_computers_and_reach_no_other(office):
    a, b, b2, c = office.people
    office.add_member(a, b)
    entry = office.memory.remember("wombat", scope="workspace")
    a.remember("numbat")
    c.remember("from outside", scope="team")
    office.sync()

    assert texts(b, scope="team") == texts(office.memory) == ["from outside", "wombat"]
    assert b.get(entry.id).scope == "workspace"
    assert b.unshared(b.list()) == []
    assert files_holding(b2.home, "wombat") == files_holding(c.home, "wombat") == []
    assert files_holding(office.memory.home, "numbat") == []


def test_a_members_edit_and_forget_reach_the_workspace(office):
    a, b, *_ = office.people
    office.add_member(a, b)
    edited, doomed = (
        office.memory.remember(text, scope="workspace") for text in ("5433", "wombat")
    )
    office.sync()

    a.edit(edited.id, "6543")
    b.forget(doomed.id)
    office.sync()

    assert (texts(office.memory), files_holding(a.home.parent, "wombat")) == (["6543"], [])


@pytest.mark.parametrize("way", ["logout", "leave", "removal"])
def test_after_signing_out_what_is_here_stays_and_nothing_new_comes(office, way):
    a, b, *_ = office.people
    office.add_member(a, b)
    office.memory.remember("before", scope="workspace")
    office.sync()

    if way == "logout":
        WorkspaceMembership(b).sign_out()
    else:
        office.ask(b if way == "leave" else a, SetRole(person_of(b), None))
    office.sync()
    office.memory.remember("wombat", scope="workspace")
    office.sync()

    assert (texts(b), files_holding(b.home, "wombat")) == (["before"], [])
    assert roles(a).get("b") == (("member", []) if way == "logout" else None)


def test_a_removed_devices_work_in_the_workspace_counts_only_up_to_its_cut(office):
    a, b, b2, c = office.people
    office.add_member(a, b, b2)
    early, late = (office.memory.remember(text, scope="workspace") for text in ("early", "late"))
    office.sync()
    b2.edit(early.id, "edited in time")
    office.sync()

    b.network.remove("b2")
    sync(b, office.memory)
    b2.edit(late.id, "edited too late")
    sync(b2, a)
    office.people.remove(b2)
    office.sync()

    assert texts(a) == texts(office.memory) == ["edited in time", "late"]
    assert [held.scope for held in a.network.reviews.pending()] == ["workspace"]
    assert c.network.reviews.pending() == []


def test_its_entries_stay_when_the_workspace_is_removed_and_another_starts_empty(homes, office):
    a, *_ = office.people
    office.add_member(a)
    office.memory.remember("wombat", scope="workspace")
    office.sync()

    a.network.remove("w")
    join(second := homes.open("x"), a, workspace=True)
    WorkspaceMembership(a).sign_in()
    sync(a, second)

    assert (texts(a), texts(second)) == (["wombat"], [])


def test_a_call_is_refused_if_replayed_altered_or_from_a_stranger(homes, office):
    a, b, *_ = office.people
    call = office.signed(a, ListTokens())
    calls.answer(office.workspace_host, call)

    assert calls.answer(office.workspace_host, call) == Stale(call.number)
    for change in ({"number": call.number + 1}, {"device": office.signed(b, Wipe()).device}):
        with pytest.raises(NotAllowedError, match="not signed for"):
            calls.answer(office.workspace_host, replace(call, **change))
    with pytest.raises(NotAllowedError, match="not in the workspace's network"):
        office.ask(homes.open("s"), ListTokens())


def test_a_token_lasts_until_it_is_revoked_or_its_issuer_could_not_issue_it(office):
    a, b, *_ = office.people
    office.add_member(b)
    with pytest.raises(NotAllowedError, match="only an admin"):
        office.ask(b, IssueToken("bot", False))
    shared, shared_secret = office.ask(a, IssueToken("bot", False), tuple[Token, str])
    own, own_secret = office.ask(b, IssueToken("mine", True), tuple[Token, str])
    assert (office.workspace_host.token(shared_secret), office.workspace_host.token("wrong")) == (
        shared,
        None,
    )
    assert office.ask(b, ListTokens(), list[Token]) == [own]
    assert files_holding(office.memory.home, own_secret) == []

    with pytest.raises(LookupError):
        office.ask(b, RevokeToken(shared.id))
    office.ask(a, RevokeToken(shared.id))
    a.network.remove("b")
    sync(a, office.memory)

    assert [office.workspace_host.token(secret) for secret in (shared_secret, own_secret)] == [
        None,
        None,
    ]


def test_a_token_ends_with_the_computer_that_made_it(office):
    _, b, b2, _ = office.people
    office.add_member(b, b2)
    (kept, kept_secret), (_, lost_secret) = (office.token(one, personal=True) for one in (b, b2))

    b.network.remove(b2.status().device)
    sync(b, office.memory)

    assert [office.workspace_host.token(secret) for secret in (kept_secret, lost_secret)] == [
        kept,
        None,
    ]
