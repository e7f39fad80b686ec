"""Repositories in a team that runs both versions, and in a home that the release wrote."""

from tests.mixed_versions.teams import Versioned, linked
from tests.repositories import clone, git, needs_git, repository, set_url

pytestmark = needs_git


def listed(computer, folder):
    return sorted(entry["text"] for entry in computer.run("list", cwd=folder))


def test_the_release_relays_a_rename_shows_a_move_and_follows_once_upgraded(tmp_path, release):
    old = Versioned(tmp_path, "old", release)
    new, third = Versioned(tmp_path, "new"), Versioned(tmp_path, "third")
    url, renamed = "git@ssh.dev.azure.com:v3/acme/web/shop", "https://github.com/acme/store"
    shop = repository(tmp_path / "shop", origin=url)
    olds, thirds = clone(shop, tmp_path / "olds", url), clone(shop, tmp_path / "thirds", renamed)
    with linked("direct", old) as link:
        link.admit(new)
        link.admit(third)
        new.run("remember", "before", "--team", cwd=shop)
        moved = new.run("remember", "moved", "--team", "--repo", "example.com/acme/blog")
        new.run("edit", moved["id"], "--repo", "shop", cwd=shop)
        set_url(shop, renamed)
        new.run("remember", "after", "--team", cwd=shop)
        link.sync(new, third)

    assert listed(third, thirds) == ["after", "before", "moved"]
    assert listed(old, olds) == ["before", "moved"]
    old.upgrade()
    assert listed(old, olds) == ["after", "before", "moved"]


def test_what_the_release_stored_under_other_names_is_found_and_holds(tmp_path, release):
    home = Versioned(tmp_path, "old", release)
    home.variables["HOME"] = str(tmp_path)
    (tmp_path / ".ssh").mkdir()
    (tmp_path / ".ssh/config").write_text("Host work\n  HostName github.com\n")
    aliased = repository(tmp_path / "aliased", origin="git@work:acme/shop")
    plain = clone(aliased, tmp_path / "plain", "https://github.com/acme/shop")
    young = repository(tmp_path / "young")
    entry = home.run("remember", "by an alias", cwd=aliased)
    home.run("repo", "never-share", cwd=aliased)
    home.run("remember", "before a remote", cwd=young)
    git(young, "remote", "add", "origin", "https://github.com/acme/blog")

    home.upgrade()

    assert "never-share" in home.refusal("share", entry["id"])
    assert "never-share" in home.refusal("remember", "x", "--team", cwd=plain)
    assert (listed(home, plain), listed(home, young)) == (["by an alias"], ["before a remote"])
