from contextlib import closing

import pytest

from lorelog import NotAllowedError, NotFoundError, SecretError, limits
from lorelog.base.encoding import encode
from lorelog.base.times import now_us
from lorelog.memory.internals import parts_of, replica_of
from lorelog.workspace.membership import WorkspaceMembership
from lorelog.workspace.requests import (
    DeleteAccount,
    ForgetInPart,
    ListPart,
    SetRole,
    Upload,
    UploadedCall,
    Visit,
    Wipe,
)
from tests.builders import files_holding, sync, texts
from tests.hooks import Agent
from tests.repositories import git, needs_git, repository
from tests.tokens import github_token
from tests.workspaces import Office, person_of, session_with_a_lesson


def uploaded(office):
    return [session.id.rpartition("/")[2] for session in office.memory.sessions.latest()]


def part(office, memory):
    return [entry["text"] for entry in office.ask(memory, ListPart())]


def lesson_for(office, memory, program):
    session_with_a_lesson(memory.home, f"with-{program}", program)
    office.visit(memory)
    return next(draft for draft in memory.drafts.pending() if program in draft.text)


def test_only_sessions_that_finish_while_uploads_are_on_and_signed_in_go_up_once(office):
    _, b, *_ = office.people
    office.add_member(b)
    membership = WorkspaceMembership(b)
    session_with_a_lesson(b.home, "before")
    session_with_a_lesson(b.home, "spanning", ends=False)
    assert (membership.uploads.mode, office.visit(b)) == (None, ())

    membership.uploads.set_mode("metadata")
    Agent(b.home, "spanning").send("SessionEnd")
    session_with_a_lesson(b.home, "unfinished", ends=False)
    assert [upload.id for upload in office.visit(b)] == ["spanning"]

    membership.sign_out()
    session_with_a_lesson(b.home, "signed-out")
    assert membership.uploads.due() == []
    office.add_member(b, upload="metadata")
    assert (office.visit(b), uploaded(office)) == ((), ["spanning"])


@pytest.mark.parametrize("way", ["logout", "deletion"])
def test_consent_ends_with_the_sign_in_that_it_was_given_in(office, way):
    _, b, *_ = office.people
    office.add_member(b, upload="full")
    WorkspaceMembership(b).sign_in()
    assert WorkspaceMembership(b).uploads.mode == "full"

    if way == "logout":
        WorkspaceMembership(b).sign_out()
    else:
        office.ask(b, DeleteAccount(person_of(b)))
    office.sync()
    office.add_member(b)
    session_with_a_lesson(b.home, "s1")

    assert (WorkspaceMembership(b).uploads.mode, office.visit(b)) == (None, ())


@pytest.mark.parametrize("mode", ["metadata", "full"])
def test_no_upload_holds_a_prompt_reply_or_output_and_only_a_full_one_a_summary(office, mode):
    _, b, *_ = office.people
    office.add_member(b, upload=mode)
    session_with_a_lesson(b.home, "s1")

    (upload,) = office.visit(b)

    assert [(c.tool, c.duration_ms, c.success) for c in upload.calls] == [
        ("Bash", 7, False),
        ("Bash", None, True),
    ]
    assert b"private" not in encode(upload)
    assert (b"pytest" in encode(upload), bool(b.drafts.pending())) == (mode == "full",) * 2


def test_a_session_that_finished_before_full_was_chosen_goes_without_summaries(office):
    _, b, *_ = office.people
    office.add_member(b, upload="metadata")
    session_with_a_lesson(b.home, "s1")

    WorkspaceMembership(b).uploads.set_mode("full")

    assert b"pytest" not in encode(office.visit(b)[0])


@needs_git
def test_no_session_that_worked_in_a_never_share_repository_goes_up(office, tmp_path, monkeypatch):
    _, b, *_ = office.people
    office.add_member(b, upload="full")
    api, web = (repository(tmp_path / n, origin=f"git@host.org:acme/{n}") for n in ("api", "web"))
    monkeypatch.setenv("LORELOG_NEVER_SHARE", "host.org/acme/api")
    git(api, "remote", "add", "upstream", "git@host.org:parent/api")
    for session, folders in {"in": [api], "through": [web, api, web], "out": [web]}.items():
        for number, folder in enumerate(folders):
            Agent(b.home, session, cwd=folder).calls("Read", {"file_path": f"file-{number}"})
        Agent(b.home, session).send("SessionEnd")

    assert [upload.id for upload in office.visit(b)] == ["out"]


@needs_git
def test_a_mark_holds_back_a_session_that_had_the_repository_open_beside_another(office, tmp_path):
    _, b, *_ = office.people
    office.add_member(b, upload="full")
    roots = [str(repository(tmp_path / n, origin=f"git@host.org:acme/{n}")) for n in ("web", "api")]
    Agent(b.home, host="cursor").send("sessionEnd", workspace_roots=roots)
    assert len(WorkspaceMembership(b).uploads.due()) == 1

    replica_of(b).settings.set("never_share", ["host.org/acme/api"])

    assert office.visit(b) == ()


def test_a_huge_session_is_cut_to_fit_and_holds_up_no_other(office, monkeypatch):
    _, b, *_ = office.people
    office.add_member(b, upload="full")
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 1000)
    for number in range(60):
        Agent(b.home, "huge").calls("Read", {"file_path": f"file-{number}"})
    Agent(b.home, "huge").send("SessionEnd")
    session_with_a_lesson(b.home, "small")

    (huge, *_), _ = office.visit(b), office.visit(b)

    assert (huge.calls[-1].summary, sorted(uploaded(office))) == ("file-59", ["huge", "small"])


def test_the_workspace_masks_a_secret_that_a_computer_let_through(office):
    _, b, *_ = office.people
    office.add_member(b)
    token = github_token()
    call = UploadedCall(token, 1, None, True, f"login {token}")

    office.ask(b, Visit((Upload("s", "codex", token, token, 1, now_us(), None, (call,)),), ()))

    assert (uploaded(office), files_holding(office.memory.home, token)) == (["s"], [])


def test_a_secret_in_a_tools_name_does_not_leave_the_computer(office):
    _, b, *_ = office.people
    office.add_member(b, upload="metadata")
    Agent(b.home, "s").calls(token := github_token(), {})
    Agent(b.home, "s").send("SessionEnd")

    (upload,) = office.visit(b)

    assert (len(upload.calls), token.encode() in encode(upload)) == (1, False)


def test_a_draft_goes_to_all_of_its_persons_computers_and_nobody_elses(office):
    a, b, b2, _ = office.people
    office.add_member(a, b, b2, upload="full")

    draft = lesson_for(office, b, "wombat")
    office.visit(a), office.visit(b2)
    assert ([d.id for d in b2.drafts.pending()], a.drafts.pending()) == ([draft.id], [])

    b2.drafts.dismiss(draft.id)
    office.visit(b2), office.visit(b)
    assert b.drafts.pending() == []
    assert lesson_for(office, a, "wombat").text == draft.text


def test_an_approved_lesson_is_in_its_persons_own_part_and_on_no_computer(office):
    a, b, *_ = office.people
    office.add_member(a, b, upload="full")
    draft = lesson_for(office, b, "wombat")
    with pytest.raises(SecretError):
        b.drafts.approve(draft.id, text=github_token())

    b.drafts.approve(draft.id, text="Use the numbat launcher")
    office.visit(b)
    office.sync()

    assert (part(office, b), part(office, a)) == (["Use the numbat launcher"], [])
    assert files_holding(a.home, "numbat") == files_holding(b.home, "numbat") == []
    (entry,) = office.ask(b, ListPart())
    with pytest.raises(NotFoundError, match="workspace lessons"):
        office.ask(a, ForgetInPart(entry["id"]))
    office.ask(b, ForgetInPart(entry["id"]))
    assert files_holding(office.memory.home, "numbat") == []


def test_a_lesson_approved_for_the_team_reaches_the_workspaces_members_alone(office):
    a, b, _, c = office.people
    office.add_member(a, b, upload="full")
    draft = lesson_for(office, b, "wombat")

    b.drafts.approve(draft.id, team=True)
    office.visit(b)
    office.sync()

    assert (texts(a), texts(c), part(office, b), b.drafts.pending()) == ([draft.text], [], [], [])


@pytest.mark.parametrize("way", ["leave", "removal from the network", "deletion"])
def test_what_goes_with_a_person(office, way):
    a, b, *_ = office.people
    office.add_member(a, b, upload="full")
    b.remember("a team fact", scope="team")
    b.drafts.approve(lesson_for(office, b, "wombat").id)
    b.drafts.approve(lesson_for(office, b, "numbat").id, team=True, text="A shared lesson")
    lesson_for(office, b, "bilby"), lesson_for(office, a, "quokka")
    office.sync()

    if way == "removal from the network":
        a.network.remove("b")
        sync(a, office.memory)
        office.workspace_host.run_pending()
    else:
        office.ask(
            b, SetRole(person_of(b), None) if way == "leave" else DeleteAccount(person_of(b))
        )

    for word in ("wombat", "numbat", "bilby"):
        assert files_holding(office.memory.home, word) == []
    assert texts(office.memory, all_namespaces=True) == ["A shared lesson"] * (
        way != "deletion"
    ) + ["a team fact"]
    assert uploaded(office) == ["with-quokka"]


@pytest.mark.parametrize("way", ["leave", "forget"])
def test_one_persons_deleting_costs_nobody_else_the_same_lesson(office, way):
    a, b, *_ = office.people
    office.add_member(a, b, upload="full")
    ours, theirs = lesson_for(office, a, "wombat"), lesson_for(office, b, "wombat")
    b.drafts.approve(theirs.id)
    office.visit(b)
    (entry,) = office.ask(b, ListPart())
    a.drafts.approve(ours.id)

    office.ask(b, SetRole(person_of(b), None) if way == "leave" else ForgetInPart(entry["id"]))
    office.visit(a)

    assert part(office, a) == texts(office.memory, all_namespaces=True) == [ours.text]


def test_forgetting_a_lesson_leaves_other_peoples_uploads_and_dismissals_whole(office):
    a, b, *_ = office.people
    office.add_member(a, b, upload="full")
    a.drafts.dismiss(lesson_for(office, a, "wombat").id)
    office.visit(a)
    b.drafts.approve(lesson_for(office, b, "wombat").id)
    b.drafts.approve(lesson_for(office, b, "numbat").id, text="uv run wombat tests")
    office.visit(b)

    for entry in office.ask(b, ListPart()):
        office.ask(b, ForgetInPart(entry["id"]))
    session_with_a_lesson(a.home, "again", "wombat")
    office.visit(a)

    with parts_of(office.memory).local.db.read():
        kept = parts_of(office.memory).local.sessions.summaries(
            [*range(1_000)], prefix=person_of(a).hex()
        )
    assert [summary for _, summary in kept].count("uv run wombat tests") == 2
    assert a.drafts.pending() == []


def test_deleting_an_account_leaves_the_same_lesson_that_someone_else_shared(office):
    a, b, *_ = office.people
    office.add_member(a, b, upload="full")
    drafts = [lesson_for(office, one, "wombat") for one in (a, b)]
    for one, draft in zip((a, b), drafts, strict=True):
        one.drafts.approve(draft.id, team=True)
    office.sync()

    office.ask(b, DeleteAccount(person_of(b)))
    office.sync()

    assert [(entry.text, entry.author) for entry in a.list()] == [(drafts[0].text, "a")]


def test_a_wipe_empties_the_workspace_and_nothing_flows_back(office):
    a, b, *_ = office.people
    office.add_member(a, b, upload="full")
    office.memory.remember("extracted wombat", scope="workspace")
    b.remember("shared wombat", scope="team")
    b.drafts.approve(lesson_for(office, b, "wombat-one").id)
    lesson_for(office, b, "wombat-two")
    office.sync()

    office.ask(a, Wipe())
    b.remember("new", scope="team")
    office.sync()
    office.visit(b)

    assert (
        files_holding(office.memory.home, "wombat"),
        texts(office.memory, all_namespaces=True),
    ) == ([], ["new"])
    assert (texts(a), b.drafts.pending()) == (["extracted wombat", "new", "shared wombat"], [])
    assert (office.memory.verify(), office.memory.status().wanted) == ([], 0)


def test_uploads_expire_and_the_evaluator_keeps_to_its_quota(homes):
    days = 0
    with closing(Office(homes, "a", clock=lambda: now_us() + days * 86_400 * 10**6)) as office:
        (a,) = office.people
        office.add_member(a, upload="full")
        replica_of(office.memory).settings.set("workspace_quota", "1")
        lesson_for(office, a, "wombat")
        session_with_a_lesson(a.home, "later", "numbat")
        office.visit(a)
        assert len(a.drafts.pending()) == 1

        days = 32
        office.visit(a), office.workspace_host.run_pending()
        assert (len(a.drafts.pending()), len(uploaded(office))) == (2, 2)

        for _ in range(3):  # The clock jumps ahead, and comes back.
            days += 400
            office.workspace_host.run_pending()
        assert len(uploaded(office)) == 2

        for days in range(32, 400, 7):  # noqa: B007
            office.workspace_host.run_pending()
        assert files_holding(office.memory.home, "wombat") == []


def test_uploads_cannot_be_turned_on_before_signing_in(office):
    with pytest.raises(NotAllowedError, match="lorelog login"):
        WorkspaceMembership(office.people[0]).uploads.set_mode("full")
