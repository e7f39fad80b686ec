"""Whether a folder that an agent has worked in belongs to one repository."""

import os
from functools import cache
from pathlib import Path

from lorelog.base import git
from lorelog.base import repo_names as names


class Project:
    """A repository with its subfolders, worktrees and other clones, but none nested in it."""

    def __init__(self, clone: git.Clone) -> None:
        self.top = Path(clone.top)
        self.name = names.canonical(clone.name)
        self._clone = clone
        self._top_of = cache(git.top_of)
        self._is_own_top = cache(self._compare)

    def working_trees(self) -> list[str]:
        listed = git.ask_briefly(self._clone.top, ("worktree", "list", "--porcelain"), "", 10)
        lines = (line.partition(" ") for line in listed.split("\n"))
        return [self._clone.top, *(path for label, _, path in lines if label == "worktree")]

    def holds(self, folder: str, remote: str | None = None) -> bool:
        """`remote` is the address that the folder had then. It may be gone or reused by now."""
        if not os.path.isabs(folder) or "\0" in folder:  # noqa: PTH117
            return False
        name = remote and self._clone.config.name_of(remote)
        if name and (own := set(map(names.canonical, self._clone.remotes))):
            if names.canonical(name) in own:
                return True
            if names.last_part(name) not in map(names.last_part, own):  # It may have a new owner.
                return False
        top = self._top_of(folder)
        return top is not None and self._is_own_top(top)

    def _compare(self, top: str) -> bool:
        other = git.clone_at(top)
        if other is None or other.git_folder == self._clone.git_folder:
            return other is not None
        # A root commit is not enough, since projects that were made from one template share it.
        return bool(other.remotes) and names.canonical(other.name) == self.name
