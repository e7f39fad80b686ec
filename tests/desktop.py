"""A user's home folder with coding agents' settings in it, and no way to a real service manager."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

from tests.program import Computer

AGENTS = (".claude", ".codex", ".cursor", ".gemini")


class Desktop(Computer):
    def __init__(self, folder, agents=AGENTS):
        super().__init__(folder, 'it\'s a "100%" home')
        self.user = folder / "user"
        self.path = folder / "path"
        for made in (self.user, self.path, *(self.user / agent for agent in agents)):
            made.mkdir()
        unset = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "HF_HOME", "SHELL")
        self.variables |= dict.fromkeys((*unset, "CLINE_DATA_DIR"), "")
        self.variables |= {"HOME": str(self.user), "PATH": str(self.path)}
        self.variables |= {"HF_HUB_CACHE": str(folder / "models"), "HF_HUB_OFFLINE": "1"}

    def install_in(self, folder):
        """From now on, run a copy of the installed programs."""
        folder.mkdir()
        for name in ("lorelog", "lorelog-hook"):
            shutil.copy(Path(sysconfig.get_path("scripts"), name), folder)
        self.prefix = ("/bin/sh", "-c", 'shift 3; exec "$0" "$@"', str(folder / "lorelog"))

    def fake(self, program, script):
        """Put a program on the path. Returns a function that gives its calls so far."""
        calls = self.path / f"{program}.calls"
        calls.touch()
        (self.path / program).write_text(f'#!/bin/sh\necho "$*" >> "$0.calls"\n{script}\n')
        (self.path / program).chmod(0o755)
        return lambda: calls.read_text().splitlines()

    def fake_systemd(self, otherwise=""):
        shown = '[ "$2" = show ] && echo "UnitPath=$HOME/.config/systemd/user" && exit'
        return self.fake("systemctl", f"{shown}\n{otherwise or 'exit 0'}")

    def settings(self, path):
        return json.loads((self.user / path).read_text())

    def files(self):
        """All that is in the user's home folder."""
        return {
            str(path.relative_to(self.user)): path.read_bytes() if path.is_file() else None
            for path in self.user.rglob("*")
        }

    def bare_variables(self):
        """As an agent has them, except that a hook leaves no service running after the test."""
        return {"HOME": str(self.user), "PATH": os.defpath, "LORELOG_AUTOSTART": "off"}

    def fire(self, event, payload):
        """Run Claude Code's hook as it would, with none of our variables."""
        (handler,) = self.settings(".claude/settings.json")["hooks"][event][-1]["hooks"]
        return subprocess.run(
            ["/bin/sh", "-c", handler["command"]],
            input=payload,
            env=self.bare_variables(),
            capture_output=True,
            text=True,
            timeout=120,
        )

    def start_session(self):
        event = {"hook_event_name": "SessionStart", "session_id": "s1", "cwd": str(self.cwd)}
        return self.fire("SessionStart", json.dumps(event))
