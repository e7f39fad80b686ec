"""A computer on the network: its home, its service, and a process that writes beside it."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lorelog import Memory

_LORELOG = (sys.executable, "-m", "lorelog_cli")
_WRITER = (sys.executable, str(Path(__file__).with_name("writer.py")))


class FailedError(Exception):
    """Something that must hold did not."""


class Program:
    """A process that is started again and again. Its output gathers in two files."""

    def __init__(self, name: str, folder: Path, environment: dict[str, str]) -> None:
        self.name = name
        self.output, self.errors = folder / f"{name}.out", folder / f"{name}.err"
        self._environment = environment
        self._process: subprocess.Popen[bytes] | None = None
        self._output_before = 0

    def start(self, command: Sequence[str]) -> None:
        with self.output.open("ab") as output, self.errors.open("ab") as errors:
            self._output_before = output.tell()
            self._process = subprocess.Popen(
                command,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
            )

    def is_up(self) -> bool:
        """Whether it has printed its first line. It is a failure if it has ended by itself."""
        if self._process and (code := self._process.poll()) is not None:
            raise FailedError(f"{self.name} ended with {code}: {self.errors.read_text()[-2000:]}")
        return self._process is not None and self.output.stat().st_size > self._output_before

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
        self._process = None


class Host:
    """`a1` and `a2` are two computers of a person called `a`."""

    def __init__(self, name: str, folder: Path, inside: Sequence[str]) -> None:
        self.name, self.person, self.home = name, name[0], folder / name
        self._lorelog = (*inside, *_LORELOG)
        self._inside = inside
        self._environment = {
            "PATH": os.environ["PATH"],
            "LORELOG_HOME": str(self.home),
            "LORELOG_EMBEDDER": "keyword",
        }
        Memory.open(self.home, embedder="keyword", name=self.person, device_name=name).close()
        self.service = Program(f"{name}-service", folder, self._environment)
        self.writer = Program(f"{name}-writer", folder, self._environment)

    def serve(self, *, mdns: bool = True) -> None:
        """Start the service on its default address, killing any that runs."""
        self.service.kill()
        self._environment["LORELOG_MDNS"] = "on" if mdns else "off"
        self.service.start([*self._lorelog, "serve"])

    def write(self, seed: int) -> None:
        self.writer.kill()
        self.writer.start([*self._inside, *_WRITER, str(seed)])

    def stop(self) -> None:
        self.service.kill()
        self.writer.kill()

    def run(self, *arguments: str) -> Any:
        command = [*self._lorelog, *arguments, "--json"]
        done = subprocess.run(
            command, env=self._environment, input="", capture_output=True, text=True, timeout=120
        )
        if done.returncode:
            raise FailedError(f"`lorelog {arguments[0]}` failed on {self.name}: {done.stderr}")
        return json.loads(done.stdout)

    def open(self) -> Memory:
        return Memory.open(self.home, embedder="keyword")
