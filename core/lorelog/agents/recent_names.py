"""Which repository a folder is in, remembered briefly, so that not every cue has to run git.

An answer is used only while the clone's settings and HEAD are as they were. Its short life is for
what else can change a name: the user's own settings for git and SSH.
"""

import time
from contextlib import suppress
from pathlib import Path

from lorelog.base import git
from lorelog.repos.repos import Repos

_LIFETIME_SECONDS = 60
_MOST_KEPT = 64

_seen: dict[str, tuple[git.Clone, object]] = {}  # by the top of the working tree


def here(repos: Repos) -> str | None:
    """As `Repos.here`."""
    top = git.top_of(repos.folder) if repos.folder else None
    if top is None:
        return None
    with suppress(KeyError, OSError):
        clone, stamp = _seen[top]
        if stamp == _stamp(clone):
            return repos.known().current(clone.name)
    if len(_seen) >= _MOST_KEPT:
        _seen.clear()
    if repos.clone:
        with suppress(OSError):
            _seen[top] = repos.clone, _stamp(repos.clone)
    return repos.here()


def _stamp(clone: git.Clone) -> object:
    config = Path(clone.git_folder, "config").read_bytes()
    return config, git.state_stamp(clone.top), time.monotonic() // _LIFETIME_SECONDS
