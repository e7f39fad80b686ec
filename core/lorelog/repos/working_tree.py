"""Whether the files that a fact names are still in the reader's working tree.

A path is missing if no file here fits it, and it is known to be a path: it was given as one, it has
a folder and a usual ending, or git has had such a file. So `and/or` and `Node.js` are never marked.
Branches differ, so a missing path only marks a fact, and never hides it.

Most paths are found with one look at the disk. Git is asked about the rest, and its answers are
kept until its index or its HEAD changes. Hooks import this, so it imports little.
"""

import os
from collections import namedtuple
from functools import cached_property, lru_cache

from lorelog import limits
from lorelog.base import git
from lorelog.entries import file_paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# `paths` are all that the fact is tied to, and `renamed` has the new names of missing ones.
PathCheck = namedtuple("PathCheck", "paths missing renamed")


class WorkingTree:
    def __init__(self, top: str) -> None:
        self._top = top
        self._known = _knowledge(top, git.state_stamp(top))

    def check(self, text: str, given: Iterable[str]) -> PathCheck:
        """`given` are paths beyond doubt, and the text is searched for more."""
        found = PathCheck([], [], {})
        sure = dict.fromkeys(given, True)
        sure |= {p: file_paths.is_certain(p) for p in file_paths.candidates(text) if p not in sure}
        for path, is_sure in sure.items():
            if self._is_there(path):
                found.paths.append(path)
            elif (former := self._former_files(path)) or is_sure:
                found.paths.append(path)
                if self._known.is_visible(path):
                    found.missing.append(path)
                    if new := self._new_name(path, former):
                        found.renamed[path] = new
        return found

    def _is_there(self, path: str) -> bool:
        """If git has had this very path, a file of that name in another folder is not meant."""
        if self._exists(path):
            return True
        files = self._known.files.under(path)
        found = [one for one in files if self._exists(one) or one in self._known.not_checked_out]
        return bool(found) and (path in found or path not in self._former_files(path))

    def _exists(self, file: str) -> bool:
        return os.path.lexists(os.path.join(self._top, file))

    def _former_files(self, path: str) -> list[str]:
        """A file that is still in the index has been deleted here and not committed."""
        return [*self._known.files.under(path), *self._known.deleted_files.under(path)]

    def _new_name(self, path: str, former: list[str]) -> str | None:
        """For a folder, the one to which its files have moved."""
        if file_paths.is_pattern(path):
            return None
        names = set()
        for old in [path] if path in former else former[: limits.MAX_PATHS]:
            below = f"/{old}".partition(f"/{path.rstrip('/')}")[2]
            new = self._known.last_name(old)
            if new != old and new.endswith(below) and self._exists(new):
                names.add(new.removesuffix(below))
        return names.pop() if len(names) == 1 else None


class _Files:
    """Paths that can be looked up by any of their parts, so that a lookup is not a scan."""

    def __init__(self, files: Iterable[str]) -> None:
        self._files = list(files)
        self._found: dict[str, list[str]] = {}

    def under(self, path: str) -> list[str]:
        if path not in self._found:
            plain = (part for part in path.split("/") if part and not file_paths.is_pattern(part))
            near = min((self._by_part.get(one, []) for one in plain), key=len, default=self._files)
            self._found[path] = [file for file in near if file_paths.covers(path, file)]
        return self._found[path]

    @cached_property
    def _by_part(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for file in self._files:
            for part in set(file.split("/")):
                index.setdefault(part, []).append(file)
        return index


class _Knowledge:
    """What git says of a working tree. Each question is asked once, and only when it is needed."""

    def __init__(self, top: str) -> None:
        self._top = top
        self._renames: dict[str, dict[str, str]] = {}  # by commit
        self._visible: dict[str, bool] = {}

    @cached_property
    def files(self) -> _Files:
        return _Files(line[2:] for line in self._listing)

    @cached_property
    def not_checked_out(self) -> set[str]:
        """The files that a sparse checkout leaves out."""
        return {line[2:] for line in self._listing if line.startswith("S")}

    @cached_property
    def deleted_files(self) -> _Files:
        return _Files(self._deletions)

    def is_visible(self, path: str) -> bool:
        """Whether its absence means anything. A build's output or a submodule may come later."""
        if path not in self._visible:
            top = path.partition("/")[0]
            is_nested = any(path.startswith(f"{one}/") for one in self.files.under(top))
            is_ignored = self._ask("check-ignore", "-z", "--stdin", given=f"{path}\0{path}/\0")
            self._visible[path] = bool(self._listing) and not (is_nested or is_ignored)
        return self._visible[path]

    def last_name(self, file: str) -> str:
        seen = set()
        while file in self._deletions and file not in seen:
            seen.add(file)
            if (commit := self._deletions[file]) not in self._renames:
                words = self._changes("-M", "--diff-filter=R", commits=[commit])[bool(commit) :]
                self._renames[commit] = dict(zip(words[1::3], words[2::3], strict=False))
            file = self._renames[commit].get(file, file)
        return file

    @cached_property
    def _listing(self) -> list[str]:
        return self._ask("ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")

    @cached_property
    def _deletions(self) -> dict[str, str]:
        """The commit that last deleted each file, or an empty string if that is only staged."""
        listed = self._ask("rev-list", f"--max-count={limits.MAX_SEARCHED_COMMITS}", "HEAD", "--")
        found: dict[str, str] = {}
        for commits in ([""], "".join(listed).split()):
            commit, words = "", iter(self._changes("--diff-filter=D", commits=commits))
            for word in words:
                if word == "D":
                    found.setdefault(next(words, ""), commit)
                else:
                    commit = word
        return found

    def _changes(self, *options: str, commits: list[str]) -> list[str]:
        """Each commit's id, followed by a letter and the names for each of its changes."""
        if commits == [""]:
            return self._ask(
                "diff-index", "--cached", "-z", "--name-status", *options, "HEAD", "--"
            )
        given = "".join(f"{commit}\n" for commit in commits)
        return self._ask("diff-tree", "--stdin", "-r", "-z", "--name-status", *options, given=given)

    def _ask(self, *arguments: str, given: str = "") -> list[str]:
        return [word for word in git.ask_briefly(self._top, arguments, given).split("\0") if word]


@lru_cache(maxsize=8)
def _knowledge(top: str, _stamp: object) -> _Knowledge:
    return _Knowledge(top)
