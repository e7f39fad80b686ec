"""The service where there is no supervisor: the first agent that needs it starts it."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

from lorelog.base import system
from lorelog.base.home import Home
from lorelog.errors import LorelogError
from lorelog.settings.file import SettingsFile
from lorelog_cli import hosts
from lorelog_cli.service import watchdog

PROGRAM = (sys.executable, "-P", "-m", "lorelog_cli")

_STOP_SECONDS = 30


def start_if_wanted(home: Home) -> None:
    """Returns at once and never fails, since nothing needs the service. It outlives the caller."""
    with suppress(OSError, LorelogError):
        if not SettingsFile(home.settings).read().autostart or home.is_served or is_running(home):
            return
        if not home.is_readers:  # There, hooks start one that ends by itself.
            detach(home, watchdog.command(home, [*PROGRAM, "serve"]))


def detach(home: Home, command: list[str], folder: str = "/") -> None:
    """The shell leaves at once, so an agent that ends its descendants does not find the command."""
    subprocess.run(
        ["/bin/sh", "-c", '"$@" &', "sh", *command],
        env=hosts.without_markers(os.environ) | {"LORELOG_HOME": str(home.folder)},
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def is_running(home: Home) -> bool:
    """A `lorelog serve` that a person started does not count."""
    return system.is_claimed(watchdog.id_file(home))


def stop(home: Home) -> bool:
    """Stop the service that was started on demand. False if it is still there after a while."""
    deadline = time.monotonic() + _STOP_SECONDS
    told = None
    while is_running(home):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)  # A new watchdog has yet to write its id.
        if (written := watchdog.id_file(home).read_text()).isdigit() and written != told:
            told = written
            with suppress(ProcessLookupError):
                os.kill(int(written), signal.SIGTERM)
    return True
