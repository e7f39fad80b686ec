"""Making two files trade names at one instant, which Python's `os` does not offer."""

import ctypes
import os
import sys
from contextlib import suppress
from pathlib import Path

_HERE = -100  # AT_FDCWD
_SWAP = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS


def exchange(new: Path, place: Path) -> None:
    """Put `new` at `place`. What was there, if anything, is then at `new`."""
    libc, one, other = ctypes.CDLL(None), os.fsencode(new), os.fsencode(place)
    if sys.platform == "darwin":
        failed = libc.renamex_np(one, other, _SWAP)
    else:
        failed = not hasattr(libc, "renameat2") or libc.renameat2(_HERE, one, _HERE, other, _SWAP)
    if failed:  # Nothing is there, or the file system cannot. This way leaves a moment's gap.
        aside = new.with_name(f"{new.name}0")
        with suppress(FileNotFoundError):
            place.rename(aside)
        with suppress(FileExistsError):  # An editor was quicker, and its save stays.
            os.link(new, place)
        new.unlink()
        with suppress(FileNotFoundError):
            aside.rename(new)
