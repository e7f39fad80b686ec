"""What Lorelog asks of git: which repository a folder is in, and what the user is called.

Hooks import this, so it avoids `pathlib` and compiles its patterns only when they are used.
"""

import os
import re

from lorelog.errors import InvalidInputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

Folder = str | os.PathLike[str]

GLOBAL, ALL = "global", "all"  # what agents write in place of a repository's name

_SCP_FORM = r"(?:[^/]*@)?(?P<host>[^/:@]+):(?!//)(?P<path>.*)"
_URL_FORM = r"[A-Za-z][\w+.-]*://(?:.*@)?(?P<host>[^/:@]*)(?::\d*)?(?P<path>/.*)?"


def repository_at(folder: Folder) -> str | None:
    """A name that every clone and worktree of a repository shares, and no other does.

    It is the remote (`upstream` for a fork) or, where there is none, the root commit.
    """
    if not _top_of(folder):
        return None
    return next(iter(_remotes(folder)), None) or _root_commit(folder)


def names_at(folder: Folder) -> set[str]:
    """All that the folder's own repository can have been called."""
    return set(filter(None, [*_remotes(folder), _root_commit(folder)]))


def marked_at(folder: Folder, marked: "Iterable[str]") -> str | None:
    """Which of these repositories a folder is in, by any name that it has or had.

    So a mark outlasts the adding of a remote, and holds in submodules too.
    """
    names = set(map(repository_name, marked))
    while names and folder and _top_of(folder):
        known = _remotes(folder)
        if any(name.startswith("commit:") for name in names):
            known.append(_root_commit(folder) or "")
        if found := names.intersection(known):
            return min(found)
        is_nested = _top_of(os.path.dirname(project_root(folder)))  # spares most a process
        folder = _git(folder, "rev-parse", "--show-superproject-working-tree") if is_nested else ""
    return None


def repository_meant(name: str, folder: Folder) -> str:
    """A repository as someone in `folder` gives it: a path, a name, or the end of its own."""
    if path := folder_meant(name, folder):
        if found := os.path.isdir(path) and repository_at(path):
            return found
        raise InvalidInputError(f"{name} is in no repository; name one, as in host/owner/name")
    here = repository_at(folder)
    return here if here and here.endswith(f"/{name.lower()}") else repository_name(name)


def names_none(name: str) -> bool:
    return name.strip().lower() in (GLOBAL, ALL)


def folder_meant(name: str, folder: Folder) -> str | None:
    """Where a repository is, if it is given as a path."""
    is_path = "\0" not in name and name.startswith((".", "/", "~/"))
    return os.path.join(folder, os.path.expanduser(name)) if is_path else None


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


def _remotes(folder: Folder) -> list[str]:
    """The best name first. A local path means nothing on another computer, and is left out."""
    lines = _git(folder, "config", "--get-regexp", r"^remote\..*\.url$").splitlines()
    urls = {key: url for key, _, url in (line.partition(" ") for line in reversed(lines))}
    keys = ("remote.upstream.url", "remote.origin.url", *sorted(urls))
    return [name for key in keys if (name := _remote_name(urls.get(key, "")))]


def _root_commit(folder: Folder) -> str | None:
    roots = _git(folder, "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--").split()
    return f"commit:{roots[0][:16]}" if roots else None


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
