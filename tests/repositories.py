"""Real git repositories."""

import shutil
import subprocess

import pytest

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def git(folder, *arguments):
    identity = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
    subprocess.run(
        ["git", *identity, *map(str, arguments)], cwd=folder, check=True, capture_output=True
    )


def repository(folder, **remotes):
    folder.mkdir(parents=True)
    git(folder, "init", "--initial-branch=trunk")
    git(folder, "commit", "--allow-empty", "-m", str(folder))
    for name, url in remotes.items():
        git(folder, "remote", "add", name, url)
    return folder


def clone(source, folder, url):
    """A real clone of a local repository, which git takes to have come from `url`."""
    git(source, "-c", f"url.{source}.insteadOf={url}", "clone", url, folder)
    return folder


def set_url(folder, url):
    git(folder, "remote", "set-url", "origin", url)


def remember_in(memory, folder, text, **details):
    """As the command does in that folder."""
    there = memory.as_caller(folder)
    return there.remember(text, repo=there.repos.here(), **details)


def texts_in(memory, folder):
    """What `list` shows in that folder."""
    here = memory.as_caller(folder).repos.here()
    return sorted(entry.text for entry in memory.list(repos=(here, None)))


def write(folder, texts, *, commit=False):
    """`texts` are by path."""
    for path, text in texts.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    if commit:
        git(folder, "add", "--all")
        git(folder, "commit", "-m", "Change")
