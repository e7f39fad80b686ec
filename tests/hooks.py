"""Agents' hook events: sent to the real `lorelog-hook`, or recorded in this process."""

import json
import os
import subprocess
import sys
from pathlib import Path

from lorelog.sessions.capture import Capture
from lorelog_cli.hook import payloads

HOOK = Path(sys.executable).with_name("lorelog-hook")


def run_hook(home, host, payload, **variables):
    """Returns what it printed. It must succeed and have no complaint, whatever it is given."""
    data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    environment = os.environ | {"LORELOG_HOME": str(home), "HOME": str(home.parent)} | variables
    done = subprocess.run(
        [HOOK, host], input=data, env=environment, capture_output=True, timeout=30
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def start_block(home, cwd=None, session="s1"):
    event = {"hook_event_name": "SessionStart", "session_id": session, "cwd": cwd and str(cwd)}
    return json.loads(run_hook(home, "claude-code", event))["hookSpecificOutput"][
        "additionalContext"
    ]


class Agent:
    """A Claude Code session, unless `host` says otherwise."""

    def __init__(self, home, session="s1", *, cwd=None, host="claude-code"):
        self._home, self._host = str(home), host
        self._common = {"session_id": session, "cwd": cwd and str(cwd)}

    def send(self, name, **fields):
        payload = self._common | {"hook_event_name": name, **fields}
        event = payloads.event_in(self._host, payload)
        Capture(self._home, payloads.folders_in(payload)).record(event)

    def hears(self, prompt, **fields):
        self.send("UserPromptSubmit", prompt=prompt, **fields)

    def calls(self, tool, tool_input, **fields):
        self.send("PostToolUse", tool_name=tool, tool_input=tool_input, **fields)

    def says(self, reply, **fields):
        self.send("Stop", last_assistant_message=reply, **fields)


class Keyboard(Agent):
    """A Claude Code session with a transcript, whose lines have the fields that 2.1.358 writes."""

    def __init__(self, home, folder, session="s1", **options):
        super().__init__(home, session, **options)
        self._transcript = folder / f"{session}.jsonl"
        self._prompts = 0

    def types(self, prompt):
        self.submits(prompt, promptSource="typed", origin={"kind": "human"})

    def submits(self, prompt, **marks):
        self._prompts += 1
        id, message = f"prompt-{self._prompts}", {"role": "user", "content": prompt}
        self.hears(prompt, prompt_id=id, transcript_path=str(self._transcript))
        with self._transcript.open("a") as file:
            line = {"type": "user", "promptId": id, "message": message, **marks}
            print(json.dumps(line), file=file)
