from lorelog.workspace.reading import WorkspaceReader
from tests.hooks import Agent
from tests.repositories import needs_git, repository, set_url, texts_in
from tests.workspaces import turn


@needs_git
def test_a_mark_after_a_rename_holds_back_a_session_from_before(office, tmp_path):
    _, b, *_ = office.people
    office.add_member(b, upload="full")
    shop, blog = (
        repository(tmp_path / n, origin=f"git@host.org:acme/{n}") for n in ("shop", "blog")
    )
    for folder in (shop, blog):
        Agent(b.home, folder.name, cwd=folder).send("SessionEnd")
        texts_in(b, folder)
    b.tend()
    set_url(shop, "git@host.org:acme/store")

    b.as_caller(shop).repos.mark("never_share")

    assert [upload.id for upload in office.visit(b)] == ["blog"]


def test_an_agent_may_give_the_end_of_a_team_repositorys_name(office):
    office.add_member(admin := office.people[0])
    shared, _ = office.token(admin)
    office.memory.remember("Known", scope="workspace", repo="host.org/acme/shop")
    office.memory.remember("Not the team's", repo="host.org/private/shop")

    office.hear(shared, "ops", turn(1, "Staging runs on port 5433", repo="shop"))

    found = WorkspaceReader(office.workspace_host, shared, None).newest(9, repo="acme/shop")
    assert [entry.repo for entry in found] == ["host.org/acme/shop"] * 2
