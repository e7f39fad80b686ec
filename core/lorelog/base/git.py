"""What Lorelog asks of git: which clone a folder is in, its names, and what the user is called.

Hooks import this, so it avoids `pathlib`, and reads a clone's remotes with one call of git.
"""

import os
import re
from functools import cached_property

from lorelog import limits
from lorelog.base import repo_names as names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

Folder = str | os.PathLike[str]

GLOBAL, ALL = "global", "all"  # what agents write in place of a repository's name

_REFLOG_CHARS = 8192
_VERSION = "core.repositoryformatversion"  # Only a repository that git accepts has it.
_WANTED = rf"^(remote\..*\.url|url\..*\.insteadof|core\.sshcommand|{_VERSION})$"


class Config:
    """The part of git's settings, as they are in one folder, that bears on remotes."""

    def __init__(self, folder: Folder | None) -> None:
        listed = _git(folder, "config", "--null", "--get-regexp", _WANTED) if folder else ""
        self.items = [item.partition("\n")[::2] for item in listed.split("\0")]

    def name_of(self, url: str) -> str | None:
        """The name of what git would reach at an address: after `insteadOf` and SSH aliases."""
        written, reached = names.remote_name(url), self._reached(self._rewritten(url))
        # Whatever stands in for a public host, as a mirror does, is reached only from here.
        if written and names.is_public(written) and not (reached and names.is_public(reached)):
            return written
        return reached or self._reached(url)

    def is_same(self, one: str, other: str) -> bool:
        """Whether two names are one, if either was made from an address with an alias in it."""
        if names.last_part(one) != names.last_part(other):
            return False  # This spares most names the reading of files.
        return self._expanded(one) == self._expanded(other)

    def _reached(self, url: str) -> str | None:
        if (parts := names.split_url(url)) is None:
            return None
        user, host, path = parts
        if "://" not in url or "ssh" in url.partition("://")[0]:
            host = self._real_host(host)
        if host.lower() == "vs-ssh.visualstudio.com" and user and not path.startswith("v3/"):
            host = f"{user.partition(':')[0]}.visualstudio.com"  # The user is the organisation.
        return f"{host}/{path}".lower()

    def _expanded(self, name: str) -> str:
        host, slash, path = name.partition("/")
        return names.canonical((slash and self.name_of(f"{host}:{path}")) or name)

    def _rewritten(self, url: str) -> str:
        rules = [(start, key) for key, start in self.items if key.startswith("url.")]
        matching = [rule for rule in rules if url.startswith(rule[0])]
        start, key = max(matching, key=lambda rule: len(rule[0]), default=("", ""))
        return key.removeprefix("url.").removesuffix(".insteadof") + url[len(start) :]

    def _real_host(self, host: str) -> str:
        if host.lower() in names.PUBLIC_HOSTS:
            return host
        from lorelog.base.ssh_config import real_host

        command = os.environ.get("GIT_SSH_COMMAND") or dict(self.items).get("core.sshcommand", "")
        file = re.search(r"""\s-F\s*(?:"([^"]+)"|'([^']+)'|(\S+))""", command)
        real = real_host(host, file and file[file.lastindex or 0])
        # A number or a tunnel's end is only this computer's way to a host that has a name.
        return host if "." in host and re.fullmatch(r"localhost|[\d.]+|.*:.*", real) else real


class Clone:
    """A repository on this computer, with its worktrees, as it is when this is made."""

    def __init__(self, top: str, config: Config) -> None:
        self.top, self.config = top, config
        self.git_folder = _common_folder(top)
        # Git writes one of these when it makes a clone. They stay as they are if that is moved.
        made = [os.path.join(self.git_folder, name) for name in ("description", "objects/info")]
        born = os.stat(next(filter(os.path.exists, made), top))
        self.born_us = born.st_ctime_ns // 1000  # A copy may keep the time of modification.
        self.key = f"{(born.st_ino * 0x9E3779B97F4A7C15 ^ born.st_mtime_ns) % 2**64:016x}"

    @cached_property
    def name(self) -> str:
        """What entries record: the remote (`upstream` for a fork), or else the root commit.

        A clone that was cut off from its remote shares its root with every other that was, as
        projects made from one template do. Like one with no commit, it has a name to itself.
        """
        if self.remotes:
            return next(iter(self.remotes))
        is_cut_off = bool(self.source and self.config.name_of(self.source))
        return (None if is_cut_off else self.root) or names.LOCAL + self.key

    @cached_property
    def remotes(self) -> dict[str, str]:
        """Each remote's name, the best first, with the name that its address has as written."""
        urls = {key: url for key, url in reversed(self.config.items) if key.startswith("remote.")}
        named = {key: name for key, url in urls.items() if (name := self.config.name_of(url))}
        best = ["remote.upstream.url", "remote.origin.url"]
        if names.is_template_of(*(named.get(key, "") for key in best)):
            best.reverse()
        keys = (key for key in dict.fromkeys(best + sorted(named)) if key in named)
        return {named[key]: names.remote_name(urls[key]) or named[key] for key in keys}

    @cached_property
    def root(self) -> str | None:
        """The name that the root commit gives. Finding it walks the whole history."""
        asked = ("rev-list", "--first-parent", "--max-parents=0", "HEAD", "--")
        roots = _git(self.top, *asked).split()
        return names.COMMIT + roots[0][:16] if roots else None

    @cached_property
    def source(self) -> str | None:
        """The address or path that it was cloned from, for as long as git's reflog says so."""
        first = _reflog(os.path.join(self.git_folder, "logs", "HEAD")).partition("\n")[0]
        return first.partition("\tclone: from ")[2].strip() or None

    @property
    def has_exchanged(self) -> bool:
        """Whether it has pushed or fetched a commit since it was cloned."""
        walked = os.walk(os.path.join(self.git_folder, "logs", "refs", "remotes"))
        logs = (
            _reflog(os.path.join(folder, file)) for folder, _, files in walked for file in files
        )
        return any(re.search(r"\t(update by push|fetch|pull)", log) for log in logs)


def clone_at(folder: Folder) -> Clone | None:
    if top := top_of(folder):
        config = Config(top)
        if _VERSION in dict(config.items):
            return Clone(top, config)
    return None


def is_unreadable(folder: Folder, clone: Clone | None) -> bool:
    """Whether a folder is in a repository although `clone_at` gave None for it.

    That is so if git is missing, or refuses a repository because another user owns it.
    """
    if clone or not (top := top_of(folder)):
        return False
    return any(os.path.isfile(os.path.join(top, name)) for name in (".git", ".git/HEAD"))


def require_readable(folder: Folder, clone: Clone | None) -> None:
    """Taking such a folder for no repository would lose its facts, its marks and its team."""
    if is_unreadable(folder, clone):
        from lorelog.errors import AmbiguousError

        raise AmbiguousError(
            f"git cannot read the repository in {top_of(folder)}, so its name is unknown; "
            "see what `git status` says there, or run this in another folder"
        )


def clones_around(clone: Clone | None) -> Iterator[Clone]:
    """The clone, and then each one on this computer of which it is a submodule or a copy."""
    waiting, seen = [clone], set()
    for one in waiting:
        if one and one.top not in seen:
            seen.add(one.top)
            yield one
            is_nested = top_of(os.path.dirname(one.top))  # spares most a process
            if above := is_nested and _git(
                one.top, "rev-parse", "--show-superproject-working-tree"
            ):
                waiting.append(clone_at(above))
            waiting.append(_original_of(one))


def _original_of(clone: Clone) -> Clone | None:
    """The working tree that it was cloned from, until it gets a remote of its own."""
    source = "" if clone.remotes else (clone.source or "").removeprefix("file://")
    return clone_at(source) if os.path.isabs(source) and os.path.isdir(source) else None


def repository_at(folder: Folder) -> str | None:
    """The canonical name of the folder's clone. The log may know that by a newer one."""
    clone = clone_at(folder)
    return names.canonical(clone.name) if clone else None


def names_around(folder: Folder) -> list[str]:
    """The canonical name of the folder's clone, then those of its remotes and superprojects."""
    clones = clones_around(clone_at(folder))
    return [names.canonical(name) for clone in clones for name in (clone.name, *clone.remotes)]


def names_none(name: str) -> bool:
    return name.strip().lower() in (GLOBAL, ALL)


def folder_meant(name: str, folder: Folder) -> str | None:
    """Where a repository is, if it is given as a path."""
    is_path = "\0" not in name and name.startswith((".", "/", "~/"))
    return os.path.join(folder, os.path.expanduser(name)) if is_path else None


def project_root(folder: Folder) -> str:
    """The real path of the top of the working tree or, outside any, of the folder itself."""
    return top_of(folder) or os.path.realpath(folder)


def branch_at(folder: Folder) -> str | None:
    return (top_of(folder) and _git(folder, "branch", "--show-current")) or None


def user_name() -> str:
    return _git(os.path.expanduser("~"), "config", "user.name")


def top_of(folder: Folder) -> str | None:
    folder = os.path.realpath(folder)
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def state_stamp(top: str) -> tuple[tuple[int, int], ...]:
    """It changes when a working tree's index does, and when its HEAD moves."""
    own = _pointed_at(top, ".git") or os.path.join(top, ".git")
    files = (os.path.join(own, name) for name in ("index", "HEAD", "logs/HEAD"))
    found = map(os.stat, filter(os.path.exists, files))
    return tuple((one.st_mtime_ns, one.st_size) for one in found)


def listing_files(top: str) -> list[str]:
    """The files outside a working tree that bear on which of its files git lists."""
    own = _pointed_at(top, ".git") or os.path.join(top, ".git")
    users = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return [f"{own}/index", f"{_common_folder(top)}/info/exclude", f"{users}/git/ignore"]


def main_tree_of(top: str) -> str:
    """The working tree to which a worktree was added."""
    return os.path.dirname(_common_folder(top))


def ask_briefly(
    top: str, arguments: Sequence[str], given: str, seconds: float = limits.GIT_SECONDS
) -> str:
    """The output, or nothing if git fails or is slow. A partial clone fetches nothing for this."""
    safe = ("--no-optional-locks", "-c", "core.fsmonitor=")
    # Unlike `protocol.allow`, these overrule what the repository allows for a single protocol.
    offline = os.environ | {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}
    return _git(top, *safe, *arguments, given=given, seconds=seconds, variables=offline)


def _common_folder(top: str) -> str:
    own = _pointed_at(top, ".git") or os.path.join(top, ".git")
    return _pointed_at(own, "commondir") or own


def _pointed_at(folder: str, pointer: str) -> str | None:
    """In a worktree or a submodule, `.git` is a file that points to the folder."""
    if not os.path.isfile(file := os.path.join(folder, pointer)):
        return None
    with open(file, "rb") as opened:
        target = os.fsdecode(opened.read()).removeprefix("gitdir:").strip()
    return os.path.realpath(os.path.join(folder, target))


def _reflog(path: str) -> str:
    """The start of one. Git writes its messages in English, whatever the locale."""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read(_REFLOG_CHARS)
    except OSError:
        return ""


def _git(
    folder: Folder,
    *arguments: str,
    given: str = "",
    seconds: float | None = None,
    variables: dict[str, str] | None = None,
) -> str:
    import subprocess  # slow to import, and not needed outside a repository

    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=variables,
            input=given,
            timeout=seconds,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except OSError, subprocess.TimeoutExpired:
        return ""  # Git is not installed, or is too slow.
    return done.stdout.strip() if done.returncode == 0 else ""
