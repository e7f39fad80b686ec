import pytest

from lorelog.base.git import repository_at
from lorelog.base.repo_names import repository_name
from tests.repositories import git, needs_git, repository


@pytest.mark.parametrize(
    "remote",
    [
        "git@host.org:Acme/API.git",
        "ssh://git@host.org:2222/acme/api",
        "https://host.org/acme/api.git/",
        "https://user:" + "hunter2@pass" + "@host.org/acme/api?token=x",
        "Host.org/Acme/API",
    ],
)
def test_every_form_of_a_remote_has_one_name_without_credentials(remote):
    assert repository_name(remote) == "host.org/acme/api"


@needs_git
def test_worktrees_clones_and_forks_share_a_name_and_a_namesake_does_not(tmp_path):
    main = repository(tmp_path / "one/api", origin="git@host.org:acme/api.git")
    git(main, "worktree", "add", tmp_path / "tree")
    (main / "src").mkdir()
    clone = repository(tmp_path / "two/api", origin="https://host.org/acme/api")
    fork = repository(
        tmp_path / "fork", origin="git@host.org:me/api", upstream="git@host.org:acme/api"
    )
    namesake = repository(tmp_path / "three/api")

    assert {repository_at(f) for f in (main / "src", tmp_path / "tree", clone, fork)} == {
        "host.org/acme/api"
    }
    assert repository_at(namesake).startswith("commit:")
    assert repository_at(tmp_path) is None


@needs_git
def test_without_a_remote_the_root_commit_names_it(tmp_path):
    one, other = repository(tmp_path / "one"), repository(tmp_path / "other")
    git(tmp_path, "clone", one, "copy")
    git(one, "commit", "--allow-empty", "-m", "more")

    assert repository_at(one) == repository_at(tmp_path / "copy") != repository_at(other)
