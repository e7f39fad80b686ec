"""Which documents a working tree has now, and whether each has changed.

Git says which files are not ignored. That takes a process and a walk of the tree, so it is asked
again only when its index or an ignore file has changed, or when a folder has gained or lost a
subfolder or a file that could be a document. Otherwise a look costs one `stat` for each folder and
each document.
"""

import os
import re
import time
from collections.abc import Iterable

from lorelog import limits
from lorelog.base import git
from lorelog.documents.kinds import KINDS, kind_of, may_be_document

Stamp = tuple[int, ...]  # It is empty if there is no such file.

_IGNORE_FILE = ".gitignore"
_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000  # of the clocks that file systems use


def stamp_of(path: str) -> Stamp:
    """It differs after any change. A file that has only just changed has a new one each time.

    That is because a second change within the same tick of the clock would leave no trace.
    """
    try:
        found = os.stat(path)
    except OSError:
        return ()
    changed_ns, now_ns = found.st_ctime_ns, time.time_ns()
    is_fresh = abs(now_ns - changed_ns) < (_TICK_NS if changed_ns % 10**9 else _COARSE_TICK_NS)
    return found.st_size, found.st_mtime_ns, now_ns if is_fresh else changed_ns, found.st_ino


class Listing:
    """Outside git, or where git fails, only the files at the top count."""

    def __init__(self, top: str) -> None:
        self._top = os.path.join(top, "")
        self._paths = list[str]()
        self._of_git: dict[str, Stamp] | None = None  # the files that bear on git's answer
        self._folders = dict[str, tuple[Stamp, set[str]]]()
        self.skipped = dict[str, str]()  # the reason, by path

    def stamps(self) -> dict[str, Stamp]:
        """By path from the top, the most important first."""
        if self._is_outdated():
            self._list()
        return {path: stamp for path in self._paths if (stamp := stamp_of(self._top + path))}

    def _is_outdated(self) -> bool:
        if self._of_git is None or any(stamp_of(f) != was for f, was in self._of_git.items()):
            return True
        for folder, (was, names) in self._folders.items():
            if (stamp := stamp_of(folder)) != was:
                if _names_in(folder) != names:
                    return True
                self._folders[folder] = stamp, names
        return False

    def _list(self) -> None:
        """Folders are stamped before git is asked, so that no change can fall between the two."""
        self._of_git, self._folders, self.skipped = None, {}, {}
        is_in_git = git.top_of(self._top) is not None
        of_git = {one: stamp_of(one) for one in git.listing_files(self._top) if is_in_git}
        folders = [""]
        while folders and len(self._folders) < limits.MAX_WATCHED_FOLDERS:
            below = list[str]()
            for folder in folders:
                names = self._watch(self._top + folder)
                if _IGNORE_FILE in names:
                    file = f"{self._top}{folder}{_IGNORE_FILE}"
                    of_git[file] = stamp_of(file)
                if is_in_git and not (folder and ".git" in names):
                    below += (folder + name for name in names if name.endswith("/"))
            folders = self._unignored(below)
        asked = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        files = self._ask(asked) if is_in_git else []
        at_top = list(filter(may_be_document, self._folders[self._top][1]))
        self._choose(set(files or (self._unignored(at_top) if is_in_git else at_top)))
        self._of_git = of_git

    def _watch(self, folder: str) -> set[str]:
        self._folders[folder] = stamp_of(folder), (names := _names_in(folder))
        return names

    def _unignored(self, paths: list[str]) -> list[str]:
        if not paths:
            return []
        asked = [f"./{path.rstrip('/')}" for path in paths]  # A colon would start a pattern.
        ignored = set(self._ask(("check-ignore", "-z", "--no-index", "--stdin"), asked))
        return [path for path, one in zip(paths, asked, strict=True) if one not in ignored]

    def _ask(self, arguments: tuple[str, ...], paths: Iterable[str] = ()) -> list[str]:
        given = "".join(f"{path}\0" for path in paths)
        return git.ask_briefly(self._top, arguments, given, limits.LISTING_SECONDS).split("\0")[:-1]

    def _choose(self, files: set[str]) -> None:
        kinds = {path: kind for path in files if (kind := kind_of(path))}
        self._paths, room_bytes = [], limits.MAX_DOCUMENTS_BYTES
        for path in sorted(kinds, key=lambda one: (KINDS.index(kinds[one]), one.count("/"), one)):
            whole = self._top + path
            target = os.path.realpath(whole).removeprefix(self._top)
            if re.search("[\\ud800-\\udfff]", path) or (
                "\ufffd" in path and not os.path.exists(whole)
            ):
                self.skipped[path] = "its name is not UTF-8"
            elif target not in files:
                self.skipped[path] = "it links to a file that is ignored or outside the repository"
            elif (target == path or target not in kinds) and os.path.isfile(whole):
                room_bytes -= min(os.path.getsize(whole), limits.MAX_INSTRUCTIONS_BYTES)
                if room_bytes < 0 or len(self._paths) >= limits.MAX_DOCUMENTS:
                    self.skipped[path] = "the repository has more documents than can be searched"
                else:
                    self._paths.append(path)


def _names_in(folder: str) -> set[str]:
    """Those that bear on the listing. A subfolder's ends with a slash."""
    names = set[str]()
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if (name := entry.name) in (".git", _IGNORE_FILE):
                    names.add(name)
                elif entry.is_dir(follow_symlinks=False):
                    names.add(f"{name}/")
                elif may_be_document(name):
                    names.add(name)
                    if entry.is_symlink():
                        names.add(f"{name} -> {os.readlink(entry.path)}.")
    except OSError:
        pass  # It has gone or cannot be read, and so holds no documents.
    return names
