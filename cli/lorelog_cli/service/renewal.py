"""A service that is older than the installed Lorelog replaces itself.

Import this as the service starts: what is installed at that moment counts as what is running.
"""

import os
import subprocess
import sys
from contextlib import suppress
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

import trio

_LOOK_SECONDS = 60.0
_PACKAGES = ("lorelog", "lorelog_replication", "lorelog_cli")
_FOLDERS = [
    Path(folder)
    for spec in map(find_spec, _PACKAGES)
    if spec
    for folder in spec.submodule_search_locations or ()
]


def _installed() -> frozenset[object]:
    """The version and the state of the files, since updating a checkout keeps its version."""
    marks: set[object] = set()
    with suppress(OSError, metadata.PackageNotFoundError):  # An installer is at work.
        for path in (path for folder in _FOLDERS for path in folder.rglob("*.py")):
            status = path.stat()
            marks.add((path, status.st_size, status.st_mtime_ns))
        marks.add(metadata.version("lorelog"))
    return frozenset(marks)


_RUNNING = _installed()


async def until_outdated(look_seconds: float = _LOOK_SECONDS) -> None:
    """Return once the installation differs, has stopped changing, and can be loaded."""
    previous = _RUNNING
    while True:
        await trio.sleep(look_seconds)
        present = await trio.to_thread.run_sync(_installed)
        if present != _RUNNING and present == previous and await _loads():
            return
        previous = present


def restart() -> NoReturn:
    """Become the same command again, under the same process id. Close the home first."""
    sys.stdout.flush()
    sys.stderr.flush()
    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


async def _loads() -> bool:
    """An old service is better than none, so a half-removed or broken Lorelog is not started."""
    trial = "import lorelog.memory.memory, lorelog_replication.node, lorelog_cli.commands.main"
    try:
        await trio.run_process(
            [sys.executable, "-P", "-c", trial],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
    except OSError, subprocess.CalledProcessError:
        return False
    return True
