"""The files that facts are tied to, as a caller in some folder types them and sees them."""

from contextlib import suppress
from dataclasses import replace
from os.path import normpath, relpath
from pathlib import Path

from lorelog.entries.entry import Entry
from lorelog.entries.file_paths import candidates, is_pattern
from lorelog.errors import InvalidInputError
from lorelog.repos.repos import Repos


def with_file_checks(repos: Repos, entries: list[Entry]) -> list[Entry]:
    """With what the working tree says of their paths, for those about its repository."""
    if not repos.folder:
        return entries
    named = [i for i, one in enumerate(entries) if one.repo and (one.paths or candidates(one.text))]
    with suppress(InvalidInputError):  # The folder has been deleted.
        if named and repos.clone:
            from lorelog.repos.working_tree import WorkingTree  # Most calls need no git.

            tree, here = WorkingTree(repos.clone.top), repos.known().current(repos.clone.name)
            for index in (index for index in named if entries[index].repo == here):
                paths, missing, renamed = tree.check(entries[index].text, entries[index].paths)
                entries[index] = replace(
                    entries[index], paths=paths, missing_paths=missing, renamed_paths=renamed
                )
    return entries


def path_meant(repos: Repos, typed: str) -> str:
    """A path as entries record it: from the top of the working tree, wherever it was typed.

    One that leads to nothing from the folder is taken to start at the top already.
    """
    if not (repos.folder and repos.clone and typed.strip() and typed.isprintable()):
        return typed
    beside = Path(
        normpath(Path(repos.folder, Path(typed).expanduser() if typed[:2] == "~/" else typed))
    )
    plain = next(one for one in (beside, *beside.parents) if not is_pattern(str(one)))
    is_beside = False
    with suppress(OSError):  # as for a name that is too long
        is_beside = plain.exists()
    if is_beside or typed.startswith(("/", "./", "../", "~/")):
        return relpath(beside.parent.resolve() / beside.name, repos.clone.top)
    return typed
