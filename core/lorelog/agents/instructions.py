"""The two layers of instructions: the user's AGENTS.md in the home, and below it the project's.

Both are only ever read, and secrets are masked as they are. A project may be a stranger's, so its
file cannot lead outside it. Hooks import this, so it avoids `pathlib` and `dataclasses`.
"""

import os
import re
from collections import namedtuple
from collections.abc import Iterator

from lorelog import limits
from lorelog.base import git, paths
from lorelog.secrets import mask_secrets

PERSONAL, PROJECT = "personal", "project"

Section = namedtuple("Section", "title text")  # The title has those above it: "Web > Tests".
InstructionFile = namedtuple("InstructionFile", "layer path changed_us sections")

_PART_CHARS = 600
_TITLE_CHARS = 200
_HEADING = r" {0,3}(#{1,6})[ \t]+(\S.*)"
_FENCE = r"\s*(`{3,}+(?!.*`)|~{3,})"
_ITEM = r"(?:[-*+]|\d+[.)])\s"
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
    return InstructionFile(layer, path, changed_us, list(_sections(mask_secrets(text))))


def text_at(path: str) -> str:
    """As much of a regular file as the limit allows, or else nothing."""
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            data = file.read(limits.MAX_INSTRUCTIONS_BYTES)
            if file.read(1):  # The cut may have split a character, or a secret.
                data = data[: max(0, data.rfind(b" "), data.rfind(b"\n"))]
                # Nor may the start of the last section pass for the whole of it.
                if (heading := data.rfind(b"\n#", -limits.LONG_SECTION_CHARS)) > 0:
                    data = data[:heading]
    except OSError:
        return ""
    return data.decode("utf-8-sig", "replace")


def marked_lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line of Markdown, and whether it belongs to a block of code."""
    fence = ""
    for line in text.splitlines():
        found = re.match(_FENCE, line) if "```" in line or "~~~" in line else None
        yield line.rstrip(), bool(fence or found)
        if found and not fence:
            fence = found[1]
        elif found and found[1].startswith(fence) and line.strip() == found[1]:
            fence = ""


def _sections(text: str) -> Iterator[Section]:
    titles: dict[int, str] = {}  # by level
    blocks: list[list[str]] = [[]]  # paragraphs and list items
    for line, is_code in marked_lines(text):
        heading = not is_code and "#" in line and re.fullmatch(_HEADING, line)
        if heading:
            level = len(heading[1])
            # A heading with nothing under it is kept only if no later title will repeat it.
            if any(map(any, blocks)) or level <= max(titles, default=0):
                yield from _parts(titles, blocks)
            titles = {above: title for above, title in titles.items() if above < level}
            titles[level], blocks = heading[2][:_TITLE_CHARS], [[]]
        elif not is_code and _starts_block(line, blocks[-1]):
            blocks.append([line])
        else:
            blocks[-1].append(line)
    if titles or any(map(any, blocks)):
        yield from _parts(titles, blocks)


def _starts_block(line: str, before: list[str]) -> bool:
    return bool(line[:1].strip() and before and (not before[-1] or re.match(_ITEM, line)))


def _parts(titles: dict[int, str], blocks: list[list[str]]) -> Iterator[Section]:
    """A section whole or, if it is very long, divided between its paragraphs and list items."""
    texts = ["\n".join(block) + "\n" for block in blocks]
    is_long, parts = sum(map(len, texts)) > limits.LONG_SECTION_CHARS, [""]
    for text in texts:
        if is_long and len(parts[-1]) > _PART_CHARS:
            parts.append("")
        parts[-1] += text
    return (Section(" > ".join(titles.values()), part.strip("\n")) for part in parts)
