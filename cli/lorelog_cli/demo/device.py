"""One device of the demo: a home, its `lorelog serve`, and commands run as a user would."""

import json
import os
import subprocess
import sys
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lorelog import LorelogError
from lorelog_cli import hosts

_PROGRAM = (sys.executable, "-m", "lorelog_cli")
_HOOK = (sys.executable, "-c", "from lorelog_cli.hook.main import main; main()", "claude-code")


class DemoError(LorelogError):
    def __init__(self, what: str) -> None:
        super().__init__(f"the demo failed: {what}")


class DemoDevice:
    def __init__(self, folder: Path, name: str, embedder: str) -> None:
        self.name = name
        self._folder = folder
        self._home = folder / name
        self._listen = "127.0.0.1:0"
        self._service: subprocess.Popen[str] | None = None
        self._environment = {
            k: v
            for k, v in hosts.without_markers(os.environ).items()
            if not k.startswith("LORELOG_")
        } | {
            "LORELOG_HOME": str(self._home),
            "LORELOG_NAME": name,
            "LORELOG_DEVICE_NAME": f"laptop-{name.lower()}",
            "LORELOG_EMBEDDER": embedder,
        }

    def attempt(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return self._call([*_PROGRAM, *arguments, "--json"])

    def run(self, *arguments: str) -> Any:
        done = self.attempt(*arguments)
        if done.returncode != 0:
            raise DemoError(f"`{arguments[0]}` on {self.name} said: {done.stderr.strip()}")
        return json.loads(done.stdout)

    def given_for(self, prompt: str) -> list[str]:
        """The lines with facts that the hook adds to a prompt, in a new session of Claude Code."""
        session = {"session_id": str(uuid.uuid4()), "cwd": str(self._folder)}
        event = session | {"hook_event_name": "UserPromptSubmit", "prompt": prompt}
        answer = json.loads(self._call(_HOOK, json.dumps(event)).stdout or "{}")
        context: str = answer.get("hookSpecificOutput", {}).get("additionalContext", "")
        return [line for line in context.splitlines() if line.startswith("- ")]

    def start(self) -> str:
        """Returns the service's address, which stays the same when it is started again."""
        self._service = subprocess.Popen(
            [*_PROGRAM, "serve", "--listen", self._listen, "--json"],
            env=self._environment,
            cwd=self._folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
        )
        assert self._service.stdout
        if not (ready := self._service.stdout.readline()):
            raise DemoError(f"the service of {self.name} did not start")
        self._listen = str(json.loads(ready)["address"])
        return self._listen

    def stop(self) -> None:
        if service := self._service:
            self._service = None
            service.terminate()
            service.communicate()

    def texts(self) -> list[str]:
        return [entry["text"] for entry in self.run("list", "--all-repos")]

    def has_on_disk(self, text: str) -> bool:
        """A search of every byte of every file in the home."""
        files = (path for path in self._home.rglob("*") if path.is_file())
        return any(text.encode() in path.read_bytes() for path in files)

    def _call(self, command: Sequence[str], given: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            env=self._environment,
            cwd=self._folder,
            input=given,
            capture_output=True,
            encoding="utf-8",
        )
