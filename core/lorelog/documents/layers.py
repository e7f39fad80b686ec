"""The two layers of instructions: the user's AGENTS.md in the home, and below it the project's.

Both are only ever read, and secrets are masked as they are. A project may be a stranger's, so its
file cannot lead outside it. Hooks import this, so it avoids `pathlib` and `dataclasses`.
"""

import os
from collections import namedtuple

from lorelog.base import git, paths
from lorelog.documents import sections

PERSONAL, PROJECT = "personal", "project"

InstructionFile = namedtuple("InstructionFile", "layer path changed_us sections")

_NOT_TEXT = "(This file cannot be read until it is saved as UTF-8.)"


def files_by_layer(home: git.Folder, folder: git.Folder | None) -> dict[str, str]:
    """Where each layer that exists is, the higher first."""
    found = {PERSONAL: os.path.join(home, paths.INSTRUCTIONS)}
    if folder:
        root = git.project_root(folder)
        target = os.path.realpath(path := os.path.join(root, paths.INSTRUCTIONS))
        is_inside = target.startswith(os.path.join(root, ""))
        if is_inside and target != os.path.realpath(found[PERSONAL]):
            found[PROJECT] = path
    return {layer: path for layer, path in found.items() if os.path.isfile(path)}


def read(layer: str, path: str) -> InstructionFile:
    """One that cannot be read has no sections."""
    text = text_at(path)
    if "\0" in text:
        text = _NOT_TEXT
    changed_us = os.stat(path).st_mtime_ns // 1000 if text else 0
    return InstructionFile(layer, path, changed_us, sections.header_and_sections(text)[1])


def text_at(path: str) -> str:
    """As much of a regular file as the limit allows, or else nothing."""
    try:
        return (
            sections.start_of(path).decode("utf-8-sig", "replace") if os.path.isfile(path) else ""
        )
    except OSError:
        return ""
