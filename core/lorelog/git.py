"""What Lorelog asks of git: which repository a folder is in, and what the user is called."""

import re
from pathlib import Path

_SCP_FORM = re.compile(r"(?:[^/]*@)?(?P<host>[^/:@]+):(?!//)(?P<path>.*)")
_URL_FORM = re.compile(r"[a-z][\w+.-]*://(?:.*@)?(?P<host>[^/:@]*)(?::\d*)?(?P<path>/.*)?", re.I)


def repository_at(folder: Path) -> str | None:
    """A name that every clone and worktree of a repository shares, and no other does.

    It is the remote (`upstream` for a fork) or, where there is none, the root commit.
    """
    if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        return None
    lines = _git(folder, "config", "--get-regexp", r"^remote\..*\.url$").splitlines()
    remotes = {key: url for key, _, url in (line.partition(" ") for line in reversed(lines))}
    for key in ("remote.upstream.url", "remote.origin.url", *sorted(remotes)):
        # A remote that is a local path means nothing on another computer, and has no name.
        if name := _remote_name(remotes.get(key, "")):
            return name
    roots = _git(folder, "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--").split()
    return f"commit:{roots[0][:16]}" if roots else None


def repository_name(name: str) -> str:
    """A repository as someone names it, in the form in which entries record it."""
    name = name.strip()
    if name.startswith("commit:"):
        return name
    has_host = re.match(r"[\w-]+(\.[\w-]+)+/", name)
    return _remote_name(f"https://{name}" if has_host else name) or name


def user_name() -> str:
    return _git(Path.home(), "config", "user.name")


def _remote_name(url: str) -> str | None:
    """`host/owner/name`, without the scheme, credentials and port."""
    found = _URL_FORM.fullmatch(url) or _SCP_FORM.fullmatch(url)
    if found is None or not found["host"]:
        return None
    path = re.split("[?#]", found["path"] or "")[0].strip("/").removesuffix(".git")
    return f"{found['host']}/{path}".lower()


def _git(folder: Path, *arguments: str) -> str:
    import subprocess  # slow to import, and not needed outside a repository

    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, capture_output=True, encoding="utf-8", errors="replace"
        )
    except OSError:
        return ""  # Git is not installed.
    return done.stdout.strip() if done.returncode == 0 else ""
