"""Which files an import reads: the notes in a folder, less what is excluded.

A walk never leaves its folder, and enters no hidden one.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import translate
from pathlib import Path

from lorelog import limits
from lorelog.errors import InvalidInputError


class Exclusions:
    """A pattern matches a file's or folder's name, or the end of its path. `*` may span folders."""

    def __init__(self, patterns: Iterable[str] | str | None) -> None:
        given = [patterns] if isinstance(patterns, str) else list(patterns or ())
        if not all(isinstance(one, str) and one.strip("/ ") for one in given):
            raise InvalidInputError("a pattern to exclude must not be blank; try 'drafts/*'")
        plain = {os.path.normpath(os.path.expanduser(one)) for one in given}  # noqa: PTH111
        plain |= {os.path.abspath(one) for one in plain if one.startswith("../")}  # noqa: PTH100
        plain |= {one.replace("**/", "") for one in plain}  # That may stand for no folder at all.
        self._pattern = re.compile("|".join(map(translate, plain))) if plain else None

    def cover(self, path: Path, named: Path) -> bool:
        """`named` is the path that was given. The folders above the current one do not count."""
        if self._pattern is None:
            return False
        whole, top, here = (Path(os.path.abspath(one)) for one in (path, named, "."))  # noqa: PTH100
        start = here if top.is_relative_to(here) else top.parent
        parts = whole.relative_to(start).parts
        runs = ["/".join(parts[a:b]) for b in range(len(parts) + 1) for a in range(b)]
        rooted = [f"/{path.relative_to(named)}", *map(str, whole.parents), str(whole)]
        is_rooted = (
            self._pattern.match(one) and not self._pattern.match(one[1:]) for one in rooted
        )
        return any(map(self._pattern.match, runs)) or any(is_rooted)


@dataclass
class Walk:
    files: list[Path] = field(default_factory=list)
    unreadable: list[OSError] = field(default_factory=list)  # one for each such folder
    excluded: int = 0
    links: int = 0  # that lead out of the folder


def walk(folder: Path, exclusions: Exclusions) -> Walk:
    found, top = Walk(), folder.resolve()

    def is_wanted(path: Path) -> bool:
        if path.name.startswith(".") or path.name == "node_modules":
            return False
        if exclusions.cover(path, folder):
            found.excluded += 1
            return False
        if is_link := os.path.islink(path):  # noqa: PTH114  Unlike Path's, this never raises.
            # What a link inside the folder leads to is found under its own name.
            found.links += not Path(os.path.realpath(path)).is_relative_to(top)
        return not is_link

    for parent, folders, names in os.walk(folder, onerror=found.unreadable.append):
        folders[:] = sorted(name for name in folders if is_wanted(Path(parent, name)))
        wanted = filter(is_wanted, (Path(parent, name) for name in sorted(names)))
        # A pipe would block the reading. A file that cannot be looked at is named when it is read.
        found.files += (p for p in wanted if os.path.isfile(p) or not os.path.exists(p))  # noqa: PTH110, PTH113
        if len(found.files) > limits.MAX_IMPORT_FILES:
            raise InvalidInputError(
                f"the folder has more than {limits.MAX_IMPORT_FILES:,} files; import a part of it"
            )
    return found
