"""Where this Lorelog is installed and which home it uses: all that other programs must be told."""

import os
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lorelog.base import paths
from lorelog.base.home import Home
from lorelog.errors import InvalidInputError, NotFoundError

PROGRAM = "lorelog"
HOOK = "lorelog-hook"

# These move the model's cache. Agents and service managers do not pass them on by themselves.
_CACHE_VARIABLES = ("HF_HUB_CACHE", "HF_HOME", "XDG_CACHE_HOME")
HOME_VARIABLE = "LORELOG_HOME"


@dataclass(frozen=True)
class Installation:
    scripts: Path
    home: Home

    @classmethod
    def find(cls) -> Self:
        """Creates nothing, not even the home."""
        home = Home(Path(paths.member_home()))
        started = Path(sys.argv[0])
        folders = [started.resolve().parent] if started.name == PROGRAM else []
        for scheme in (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user")):
            folders.append(Path(sysconfig.get_path("scripts", scheme)).resolve())
        for folder in folders:
            if all(os.access(folder / name, os.X_OK) for name in (PROGRAM, HOOK)):
                for path in (folder, home.folder):
                    if not str(path).isprintable():
                        raise InvalidInputError(f"agents cannot be given {str(path)!r}; rename it")
                return cls(folder, home)
        raise NotFoundError(f"{folders[0]} lacks {PROGRAM} or {HOOK}; install Lorelog again")

    @property
    def program(self) -> Path:
        return self.scripts / PROGRAM

    @property
    def hook(self) -> Path:
        return self.scripts / HOOK

    @property
    def has_default_home(self) -> bool:
        return self.home.folder == Path.home() / ".lorelog"

    @property
    def environment(self) -> dict[str, str]:
        """What the MCP server and the service need, to find the home and the model."""
        needed = {} if self.has_default_home else {HOME_VARIABLE: str(self.home.folder)}
        cache = next((name for name in _CACHE_VARIABLES if os.environ.get(name)), None)
        return needed | ({cache: str(folder_from(cache, ""))} if cache else {})


def folder_from(variable: str, in_home: str) -> Path:
    """The folder that a variable names, or else the usual one in the user's home folder."""
    return Path(os.environ.get(variable) or Path.home() / in_home).expanduser().absolute()
