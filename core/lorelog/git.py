"""What Lorelog asks of git: which repository a folder is in, and what the user is called.

Hooks import this, so it avoids `pathlib` and compiles its patterns only when they are used.
"""

import os
import re

from lorelog.errors import InvalidInputError

Folder = str | os.PathLike[str]

_SCP_FORM = r"(?:[^/]*@)?(?P<host>[^/:@]+):(?!//)(?P<path>.*)"
_URL_FORM = r"[A-Za-z][\w+.-]*://(?:.*@)?(?P<host>[^/:@]*)(?::\d*)?(?P<path>/.*)?"


def repository_at(folder: Folder) -> str | None:
    """A name that every clone and worktree of a repository shares, and no other does.

    It is the remote (`upstream` for a fork) or, where there is none, the root commit.
    """
    if not _top_of(folder):
        return None
    lines = _git(folder, "config", "--get-regexp", r"^remote\..*\.url$").splitlines()
    remotes = {key: url for key, _, url in (line.partition(" ") for line in reversed(lines))}
    for key in ("remote.upstream.url", "remote.origin.url", *sorted(remotes)):
        # A remote that is a local path means nothing on another computer, and has no name.
        if name := _remote_name(remotes.get(key, "")):
            return name
    roots = _git(folder, "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--").split()
    return f"commit:{roots[0][:16]}" if roots else None


def repository_meant(name: str, folder: Folder) -> str:
    """A repository as someone in `folder` gives it: a path, a name, or the end of its own."""
    if "\0" not in name and name.startswith((".", "/", "~/")):
        path = os.path.join(folder, os.path.expanduser(name))
        if found := os.path.isdir(path) and repository_at(path):
            return found
        raise InvalidInputError(f"{name} is in no repository; name one, as in host/owner/name")
    here = repository_at(folder)
    return here if here and here.endswith(f"/{name.lower()}") else repository_name(name)


def project_root(folder: Folder) -> str:
    """The real path of the top of the working tree or, outside any, of the folder itself."""
    return _top_of(folder) or os.path.realpath(folder)


def branch_at(folder: Folder) -> str | None:
    return (_top_of(folder) and _git(folder, "branch", "--show-current")) or None


def repository_name(name: str) -> str:
    """A repository as someone names it, in the form in which entries record it."""
    name = name.strip()
    if name.startswith("commit:"):
        return name
    has_host = re.match(r"[\w-]+(\.[\w-]+)+/", name)
    return _remote_name(f"https://{name}" if has_host else name) or name


def user_name() -> str:
    return _git(os.path.expanduser("~"), "config", "user.name")


def _top_of(folder: Folder) -> str | None:
    folder = os.path.realpath(folder)
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def _remote_name(url: str) -> str | None:
    """`host/owner/name`, without the scheme, credentials and port."""
    found = re.fullmatch(_URL_FORM if "://" in url else _SCP_FORM, url)
    if found is None or not found["host"]:
        return None
    path = re.split("[?#]", found["path"] or "")[0].strip("/").removesuffix(".git")
    return f"{found['host']}/{path}".lower()


def _git(folder: Folder, *arguments: str) -> str:
    import subprocess  # slow to import, and not needed outside a repository

    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except OSError:
        return ""  # Git is not installed.
    return done.stdout.strip() if done.returncode == 0 else ""
