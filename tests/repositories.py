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
