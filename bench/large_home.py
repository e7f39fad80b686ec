"""A home with vectors for every entry, which is made once and copied for each use."""

import shutil
from pathlib import Path

from bench import hooks
from bench.interfaces.rig import Rig
from bench.search.cache import fingerprint

_EMBEDDED = 500  # by the model; `hooks.py` says what the others get


def large_home(entries: int, folder: Path, cache: Path) -> Rig:
    """Copies the home and a clone of one of its ten repositories into a new folder."""
    if not (made := cache / f"home-{fingerprint(entries)}").exists():
        shutil.rmtree(unfinished := made.with_suffix(".part"), ignore_errors=True)
        unfinished.mkdir(parents=True)
        hooks.fill(Rig(unfinished, "local", 1), entries, _EMBEDDED, False, cache)
        unfinished.rename(made)
    return Rig(shutil.copytree(made, folder), "local", 1)
