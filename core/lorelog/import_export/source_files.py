"""What an imported file is called in its entries, and which repository it belongs to."""

import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lorelog import limits
from lorelog.base import git
from lorelog.documents.kinds import kind_of
from lorelog.secrets import mask_secrets

_AGENTS_HOMES = (".claude", ".codex", ".gemini", ".cursor")
_OTHER_RULES = re.compile(r"(?:^|/)\.(?:(?:windsurf|cline|roo)/?rules|kiro/steering)\b|\.mdc$")


@dataclass(eq=False)
class SourceFile:
    path: Path  # absolute, and never stored
    name: str  # from the top of its repository, or else with no folder at all
    top: str | None  # of the working tree that holds it
    repo: str | None  # the name of that
    is_prose: bool = False  # Markdown, where other formats hold rows
    is_partial: bool = False  # Some of it could not be read or stored.

    @property
    def is_instructions(self) -> bool:
        """Whether it is about its repository, as CLAUDE.md and a decision record are."""
        return bool(self.repo and (kind_of(self.name) or _OTHER_RULES.search(self.name)))


class SourceFiles:
    """For one import. Git is asked once about each repository."""

    def __init__(self) -> None:
        self._top_of = cache(_project_around)
        self._repository_at = cache(git.repository_at)

    def at(self, given: Path) -> SourceFile | None:
        """None for a pipe, whose name says nothing of what comes through it."""
        if not (given.is_file() or given.is_dir()) or given.is_relative_to("/dev/fd"):
            return None
        if given == Path("/dev/stdin"):
            return None
        path = given.resolve() if given.is_dir() else given.parent.resolve() / given.name
        top = self._top_of(path.parent)
        repo = self._repository_at(top) if top else None
        name = str(path.relative_to(top)) if top and repo else path.name
        name = name.encode(errors="replace").decode()[-limits.MAX_PATH_CHARS :]
        return SourceFile(path, mask_secrets(name), top if repo else None, repo)


def searched_in_place(files: list[SourceFile]) -> list[str]:
    """The names of those that a recall in their repository finds without an import."""
    by_top = dict[str, list[str]]()
    for file in files:
        if file.top and kind_of(file.name):
            by_top.setdefault(file.top, []).append(file.name)
    found = list[str]()
    for top, names in by_top.items():
        asked = "".join(f"./{name}\0" for name in names)
        ignored = set(git.ask_briefly(top, ("check-ignore", "-z", "--stdin"), asked).split("\0"))
        found += (name for name in names if f"./{name}" not in ignored)
    return found


def _project_around(folder: Path) -> str | None:
    """A repository of dotfiles is no project: `~/.claude/CLAUDE.md` holds everywhere."""
    home, top = os.path.realpath(Path.home()), git.top_of(folder)
    is_settings = any(folder.is_relative_to(Path(home, name).resolve()) for name in _AGENTS_HOMES)
    is_worktree = top and "worktrees" in Path(top).parts
    return None if top == home or (is_settings and not is_worktree) else top
