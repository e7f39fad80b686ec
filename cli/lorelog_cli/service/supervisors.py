"""All that is particular to systemd and to launchd. Both run the service as the user."""

import os
import plistlib
import pwd
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from lorelog.base.home import Home
from lorelog.errors import LorelogError
from lorelog_cli.service import watchdog

_COMMAND_SECONDS = 60
_RETRY_SECONDS = 30
_UNIT = "lorelog.service"
_LABEL = "lorelog.serve"


class SupervisorError(LorelogError):
    """systemd or launchd did not do as asked."""


class Supervisor(Protocol):
    name: str

    @property
    def path(self) -> Path:
        """Where the definition goes."""

    def is_usable(self) -> bool:
        """Whether it runs, and for this HOME: a trial in another must not touch the real one."""

    def definition(
        self, program: Path, home: Home, environment: Mapping[str, str], comment: str
    ) -> str: ...

    def start(self) -> None:
        """Run the definition as it now is, and again at each login."""

    def stop(self) -> None:
        """Now and for later logins."""

    def log(self, home: Home) -> str:
        """Where a person finds the service's output."""


class Systemd:
    name = "systemd"

    @property
    def path(self) -> Path:
        settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        return settings / "systemd/user" / _UNIT

    def is_usable(self) -> bool:
        try:
            searched = _run("systemctl", "--user", "show", "--property=UnitPath")
        except SupervisorError:
            return False
        return str(self.path.parent) in searched.replace("\\", "")

    def definition(
        self, program: Path, home: Home, environment: Mapping[str, str], comment: str
    ) -> str:
        variables = (f"{name}={value}" for name, value in environment.items())
        lines = [
            f"# {comment}",
            "[Unit]",
            "Description=Lorelog, memory for AI agents",
            "",
            "[Service]",
            # Through the shell, since systemd refuses a program with a quote in its path.
            f"ExecStart=/bin/sh -c 'exec \"$$0\" serve' {_quoted(str(program)).replace('$', '$$')}",
            *(f"Environment={_quoted(variable)}" for variable in variables),
            "Restart=on-failure",
            f"RestartSec={_RETRY_SECONDS}",
            "RestartPreventExitStatus=126 127",  # Lorelog has been uninstalled.
            "",
            "[Install]",
            "WantedBy=default.target",
        ]
        return "\n".join(lines) + "\n"

    def start(self) -> None:
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", _UNIT)
        _run("systemctl", "--user", "restart", _UNIT)

    def stop(self) -> None:
        _run("systemctl", "--user", "disable", "--now", _UNIT)

    def log(self, home: Home) -> str:
        return f"`journalctl --user -u {_UNIT}`"


class Launchd:
    name = "launchd"

    @property
    def path(self) -> Path:
        return Path.home() / "Library/LaunchAgents" / f"{_LABEL}.plist"

    def is_usable(self) -> bool:
        return self._knows(self._domain) and Path.home() == Path(pwd.getpwuid(os.getuid()).pw_dir)

    def definition(
        self, program: Path, home: Home, environment: Mapping[str, str], comment: str
    ) -> str:
        job = {
            "Label": _LABEL,
            # launchd would let a log file grow for ever.
            "ProgramArguments": watchdog.command(home, [str(program), "serve"]),
            "EnvironmentVariables": dict(environment),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": _RETRY_SECONDS,
        }
        # An XML comment cannot hold two hyphens, so this is a key, which launchd passes over.
        return plistlib.dumps(job | {"Comment": comment}).decode()

    def start(self) -> None:
        self.stop()
        _run("launchctl", "bootstrap", self._domain, str(self.path))

    def stop(self) -> None:
        if self._knows(job := f"{self._domain}/{_LABEL}"):
            _run("launchctl", "bootout", job)
        # That returns before the job has gone, and until it has, the label cannot be used again.
        deadline = time.monotonic() + _COMMAND_SECONDS
        while self._knows(job) and time.monotonic() < deadline:
            time.sleep(0.1)

    def log(self, home: Home) -> str:
        return str(watchdog.log_file(home))

    @property
    def _domain(self) -> str:
        return f"gui/{os.getuid()}"

    def _knows(self, name: str) -> bool:
        try:
            _run("launchctl", "print", name)
        except SupervisorError:
            return False
        return True


ALL: tuple[Supervisor, ...] = (Systemd(), Launchd())


def usable() -> Supervisor | None:
    return next((supervisor for supervisor in ALL if supervisor.is_usable()), None)


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return f'"{escaped}"'


def _run(*command: str) -> str:
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_COMMAND_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SupervisorError(f"`{' '.join(command)}` failed ({error})") from error
    if done.returncode:
        cause = done.stderr.strip().partition("\n")[0] or f"exit code {done.returncode}"
        raise SupervisorError(f"`{' '.join(command)}` failed ({cause})")
    return done.stdout
