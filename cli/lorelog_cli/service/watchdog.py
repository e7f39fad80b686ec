"""A small process that stands in for a supervisor: it runs the service, and keeps its log short.

It holds a lock on the file that has its process id. So a home has one watchdog at a time, and the
id is trusted only while it is still the watchdog's. SIGTERM is passed on to the service.
"""

import os
import signal
import subprocess
import sys
from pathlib import Path

from lorelog.base import system
from lorelog.base.home import Home

MAX_LOG_BYTES = 256 * 1024

_FAILED = "The service failed, with exit code"


def command(home: Home, service: list[str]) -> list[str]:
    return [sys.executable, "-P", "-m", "lorelog_cli.service.watchdog", str(home.folder), *service]


def log_file(home: Home) -> Path:
    return home.folder / "service.log"


def id_file(home: Home) -> Path:
    return home.folder / "service.pid"


def last_failure(home: Home) -> str | None:
    """The last thing that the service logged, if its last run failed."""
    try:
        lines = log_file(home).read_text("utf-8", "replace").splitlines()
    except OSError:
        return None
    return lines[-2:][0] if lines and lines[-1].startswith(_FAILED) else None


def keep(home: Home, service: list[str]) -> int:
    os.umask(0o077)
    with system.claimed(id_file(home)) as is_only_watchdog:
        if not is_only_watchdog:
            return 1
        with subprocess.Popen(
            service, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as process:
            signal.signal(signal.SIGTERM, lambda *_: process.terminate())
            try:
                id_file(home).write_text(str(os.getpid()))
            except OSError:  # Nobody could stop it.
                process.terminate()
            for line in process.stdout or ():
                _log(home, line)
        # A shutdown ends the service with a signal, so that is no failure.
        if process.returncode > 0:
            _log(home, f"{_FAILED} {process.returncode}.\n".encode())
        os.truncate(id_file(home), 0)
    return process.returncode


def _log(home: Home, line: bytes) -> None:
    path = log_file(home)
    try:
        with path.open("ab") as file:
            file.write(line)
        if path.stat().st_size > MAX_LOG_BYTES:
            path.write_bytes(path.read_bytes()[-MAX_LOG_BYTES // 2 :].partition(b"\n")[2])
    except OSError:
        pass  # A full disk must not stop the service.


if __name__ == "__main__":
    sys.exit(keep(Home(Path(sys.argv[1])), sys.argv[2:]))
