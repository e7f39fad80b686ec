import shutil
import subprocess

import pytest

from lorelog import NotAllowedError
from lorelog.base.git import repository_at
from lorelog.base.ssh_config import real_host
from lorelog.memory.internals import replica_of
from tests.builders import texts
from tests.repositories import git, needs_git, remember_in, repository, texts_in

pytestmark = needs_git

SPELLINGS = {
    "github.com/acme/shop": [
        "https://github.com/acme/shop.git",
        "https://www.github.com/Acme/Shop",
        "git@github-work:acme/shop.git",
        "ssh://git@github-work/acme/shop",
        "ssh://git@ssh.github.com:443/acme/shop.git",
        "git@through-443:acme/shop",
        "gh:acme/shop",
        "acme:shop",
    ],
    "gitlab.com/acme/tools/shop": [
        "https://gitlab.com/acme/tools/shop.git",
        "ssh://git@altssh.gitlab.com:443/acme/tools/shop.git",
    ],
    "bitbucket.org/acme/shop": [
        "https://me@bitbucket.org/acme/shop.git",
        "ssh://git@altssh.bitbucket.org:443/acme/shop.git",
    ],
    "dev.azure.com/acme/web%20apps/_git/shop": [
        "https://acme@dev.azure.com/acme/Web%20Apps/_git/shop",
        "git@ssh.dev.azure.com:v3/acme/Web%20Apps/shop",
        "git@azure-work:v3/acme/Web Apps/shop",
        "https://acme.visualstudio.com/Web%20Apps/_git/shop",
        "https://acme.visualstudio.com/DefaultCollection/Web%20Apps/_git/_optimized/shop",
        "acme@vs-ssh.visualstudio.com:v3/acme/Web%20Apps/shop",
        "ssh://acme@vs-ssh.visualstudio.com:22/Web%20Apps/_ssh/shop",
    ],
    "dev.azure.com/acme/shop/_git/shop": [
        "https://dev.azure.com/acme/_git/shop",
        "https://acme.visualstudio.com/_git/shop",
        "git@ssh.dev.azure.com:v3/acme/shop/shop",
    ],
    "code.acme.org/web/shop": [
        "https://code.acme.org/scm/WEB/shop.git",
        "https://code.acme.org:8443/bitbucket/scm/web/shop.git",
        "ssh://git@code.acme.org:7999/web/shop.git",
    ],
    "code.acme.org/~ann/shop": [
        "https://code.acme.org/scm/~ann/shop.git",
        "ssh://git@code.acme.org:7999/~ann/shop.git",
    ],
}

SSH_CONFIG = """
Include conf.d/*.conf missing
Host github-work personal
    HostName github.com  # a comment
host=through-443
    hostname="ssh.github.com"
Host azure-* !azure-old
    HostName ssh.dev.azure.com
Host code.acme.org
    HostName 10.0.0.7
Match originalhost matched,other
    HostName matched.acme.org
Host inner
    Include inner.conf
Host git?
    HostName %h.acme.org
Host github-work
    HostName too-late.example
"""


@pytest.fixture
def aliases(ssh_folder, monkeypatch):
    (ssh_folder / "config").write_text(SSH_CONFIG)
    (ssh_folder / "conf.d").mkdir()
    (ssh_folder / "conf.d/lab.conf").write_text("Host lab\n  HostName gitlab.com\n")
    (ssh_folder / "inner.conf").write_text("HostName inner.acme.org\n")
    rules = ssh_folder.parent / "gitconfig"
    rules.write_text(
        '[url "https://github.com/"]\ninsteadOf = gh:\n'
        '[url "https://elsewhere.example/"]\ninsteadOf = ac\n'
        '[url "git@github-work:acme/"]\ninsteadOf = acme:\n'
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(rules))
    return ssh_folder


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_of_a_remote_has_one_memory_and_one_mark(memory, tmp_path, aliases, name):
    # The shorter `insteadOf` rule would catch the two addresses that begin with the user `acme`.
    git(tmp_path, "config", "--global", "--unset", "url.https://elsewhere.example/.insteadOf")
    clones = [repository(tmp_path / str(n), origin=url) for n, url in enumerate(SPELLINGS[name])]
    for folder in clones:
        remember_in(memory, folder, "said in every clone")
    own = [remember_in(memory, folder, folder.name) for folder in clones]
    memory.as_caller(clones[-1]).repos.mark("never_share")

    assert {entry.repo for entry in own} == {name}
    for folder, entry in zip(clones, own, strict=True):
        assert texts_in(memory, folder) == [*(one.text for one in own), "said in every clone"]
        with pytest.raises(NotAllowedError, match="never-share"):
            memory.as_caller(folder).remember("about something else", scope="team")
        with pytest.raises(NotAllowedError, match="never-share"):
            memory.share(entry.id)
    assert memory.verify() == []


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("acme:shop", "github.com/acme/shop"),
        ("git@lab:acme/shop", "gitlab.com/acme/shop"),
        ("git@code.acme.org:web/shop", "code.acme.org/web/shop"),
        ("git@unknown:acme/shop", "unknown/acme/shop"),
        ("https://github-work/acme/shop", "github-work/acme/shop"),
        ("https://gitlab.com/scm/tools/shop", "gitlab.com/scm/tools/shop"),
        ("https://code.acme.org/team/scm/tools/shop", "code.acme.org/team/scm/tools/shop"),
        ("https://ssh.com/acme/shop", "ssh.com/acme/shop"),
    ],
)
def test_only_what_is_another_spelling_is_changed(tmp_path, aliases, url, name):
    assert repository_at(repository(tmp_path / "shop", origin=url)) == name


def test_a_mirror_of_a_public_host_renames_nothing_but_another_owner_does(tmp_path):
    shop = repository(tmp_path / "shop", origin="https://github.com/acme/shop")
    git(shop, "config", "url.https://mirror.acme.org/github/.insteadOf", "https://github.com/")

    assert repository_at(shop) == "github.com/acme/shop"

    git(shop, "config", "url.git@github.com:newco/.insteadOf", "https://github.com/acme/")
    assert repository_at(shop) == "github.com/newco/shop"


def test_the_file_that_git_gives_to_ssh_is_read(tmp_path, ssh_folder):
    (file := tmp_path / "ssh settings").write_text("Host work\nHostName github.com")
    shop = repository(tmp_path / "shop", origin="git@work:acme/shop")
    git(shop, "config", "core.sshCommand", f"ssh -F '{file}'")

    assert repository_at(shop) == "github.com/acme/shop"


@pytest.mark.skipif(not shutil.which("ssh"), reason="ssh is not installed")
def test_aliases_are_read_as_openssh_reads_them(aliases):
    # OpenSSH finds its folder without $HOME, so the includes get whole paths.
    config = aliases / "config"
    config.write_text(SSH_CONFIG.replace("Include ", f"Include {aliases}/").replace(" missing", ""))
    hosts = "github-work personal through-443 azure-x azure-old lab matched inner git1 git12 none"
    for host in hosts.split():
        told = subprocess.check_output(["ssh", "-TG", "-F", config, host], text=True)
        assert f"\nhostname {real_host(host, str(config))}\n" in told


def test_a_file_that_includes_itself_or_would_run_a_command_does_no_harm(ssh_folder):
    ran = ssh_folder / "ran"
    (ssh_folder / "config").write_bytes(
        f'Include *\nMatch exec "touch {ran}"\nHostName no.example\n'.encode()
        + b"\xff\nHost work\nHostName github.com"
    )

    assert (real_host("work"), ran.exists()) == ("github.com", False)


@pytest.mark.parametrize(
    "old", ["github-work/acme/shop", "gh/acme/shop", "ssh.github.com/acme/shop"]
)
def test_what_was_stored_under_an_old_spelling_is_found_and_holds(memory, tmp_path, aliases, old):
    entry = memory.remember("from before", repo=old)
    replica_of(memory).settings.set("never_share", [old])
    shop = repository(tmp_path / "shop", origin="https://github.com/acme/shop")

    with pytest.raises(NotAllowedError, match="never-share"):
        memory.as_caller(shop).remember("x", scope="team")
    assert texts_in(memory, shop) == texts(memory, repo=old) == ["from before"]
    with pytest.raises(NotAllowedError, match="never-share"):
        memory.remember("x", scope="team", repo="github.com/acme/shop")

    memory.as_caller(shop).repos.unmark("never_share")
    assert memory.share(entry.id)[0].repo == "github.com/acme/shop"


def test_an_entry_that_arrives_later_under_an_alias_is_found_too(memory, tmp_path, aliases):
    shop = repository(tmp_path / "shop", origin="https://github.com/acme/shop")
    texts_in(memory, shop)

    memory.remember("from an older device", repo="github-work/acme/shop")

    assert texts_in(memory, shop) == ["from an older device"]
