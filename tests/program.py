"""Running `lorelog` as a user would: a real process for each command.

The first use of each command starts a new interpreter, which shows that it imports what it needs.
Later ones are forked, which is several times as quick.
"""

import hashlib
import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

from tests import forking

PROGRAM = (sys.executable, "-m", "lorelog_cli")

# A folder with a file for each command that has had its new interpreter. All workers share it.
started_afresh = None


class Computer:
    def __init__(self, folder, name, *, prefix=(), **settings):
        """`prefix` is a command to run each one under. Settings become LORELOG_* variables."""
        self.home = folder / name
        self.cwd = folder
        self.prefix = prefix
        values = {"home": self.home, "name": name[0], "device_name": name, "embedder": "keyword"}
        self.variables = {f"LORELOG_{k.upper()}": str(v) for k, v in (values | settings).items()}

    def start(self, *arguments, **options):
        options = {"stdin": subprocess.DEVNULL, "cwd": self.cwd, "encoding": "utf-8"} | options
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        command = [*self.prefix, *PROGRAM, *map(str, arguments)]
        return subprocess.Popen(command, env=os.environ | self.variables, **options)

    def start_quickly(self, *arguments, **options):
        """As `start`, for a test that needs of the process only what a `Fork` has."""
        if self._may_fork(arguments, options):
            cwd, stderr = options.get("cwd", self.cwd), options.get("stderr", subprocess.PIPE)
            return forking.Fork(arguments, os.environ | self.variables, cwd, stderr)
        return self.start(*arguments, **{"stdin": subprocess.PIPE} | options)

    def attempt(self, *arguments, input=None, **options):
        with self.start_quickly(*arguments, **options) as process:
            try:
                stdout, stderr = process.communicate(input, timeout=120)
            finally:
                process.kill()
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def say(self, *arguments, **options):
        """What a command that must succeed prints for people."""
        done = self.attempt(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def run(self, *arguments, **options):
        """What a command that must succeed prints as JSON."""
        return json.loads(self.say(*arguments, "--json", **options))

    def refusal(self, *arguments, **options):
        """The one line of a command that must be refused."""
        done = self.attempt(*arguments, **options)
        assert done.returncode == 1, done
        (line,) = done.stderr.splitlines()
        return line

    def texts(self, *arguments):
        return sorted(entry["text"] for entry in self.run("list", *arguments))

    def _may_fork(self, arguments, options):
        is_usual = not any(
            name.startswith(forking.READ_AT_START)
            for name in self.variables.keys() - {"PYTHONPATH"}
        )
        others = options.keys() - {"cwd", "stderr"}
        has_plain_streams = not others and options.get("stderr") in (None, subprocess.PIPE)
        if sys.platform != "linux" or self.prefix or not (is_usual and has_plain_streams):
            return False
        if "PYTHONPATH" in self.variables:  # It runs the released version, whose imports are known.
            return True
        try:
            name = hashlib.sha256(repr(arguments[:1]).encode()).hexdigest()
            (started_afresh / name).touch(exist_ok=False)
        except FileExistsError:
            return True
        return False

    @contextmanager
    def serving(self, *arguments):
        """Yields the address of a running `lorelog serve`."""
        with self.start_quickly("serve", "--json", *arguments, stderr=None) as service:
            try:
                yield json.loads(service.stdout.readline())["address"]
            finally:
                service.terminate()
        assert service.returncode == 0


def joined_while_syncing(joiner, code, inviter, *options):
    """Join with a code through a storage, while the inviter syncs until it has answered."""
    members = inviter.run("members")
    with joiner.start_quickly("join", code, "--json", *options) as join:
        try:
            eventually(lambda: inviter.run("sync") and inviter.run("members") != members)
            join.communicate(timeout=120)
        finally:
            join.kill()
    assert join.returncode == 0
    joiner.run("sync")  # A busy machine may have taken longer than `join` waits.


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result
