"""A member of the team: its home, its service on loopback, and a `Memory` in this process."""

import os
import signal
import subprocess
from pathlib import Path

from bench.faults.hosts import Host, Program
from bench.results import WrongResultError
from lorelog.memory.internals import replica_of
from lorelog_replication import BackgroundNode

# What a service needs to find the same code and the same model as this process.
_INHERITED = ("HOME", "PYTHONPATH", "XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE")


class Service(Program):
    @property
    def pid(self) -> int:
        assert self._process, "it is not started"
        return self._process.pid


class Member(Host):
    service: Service

    def __init__(self, name: str, folder: Path, embedder: str) -> None:
        super().__init__(name, folder, inside=())
        self._environment |= {name: os.environ[name] for name in _INHERITED if name in os.environ}
        self._environment |= {"LORELOG_LISTEN": "127.0.0.1:0", "LORELOG_EMBEDDER": embedder}
        self.service = Service(f"{name}-service", folder, self._environment)
        self.memory = self.open()

    def close(self) -> None:
        self.stop()
        self.memory.close()

    def node(self) -> BackgroundNode:
        """What `lorelog invite` and `lorelog join` run on."""
        return BackgroundNode.open(self.memory, listen=False, gossip=False)

    def freeze(self) -> None:
        """Stop the service at a moment when it does not hold the lock that writers need."""
        with replica_of(self.memory).db.write(durable=False):
            os.kill(self.service.pid, signal.SIGSTOP)
            os.waitpid(self.service.pid, os.WUNTRACED)

    def thaw(self) -> None:
        os.kill(self.service.pid, signal.SIGCONT)

    def has_on_disk(self, word: str) -> bool:
        """Another process searches: closing a database's file here would drop SQLite's locks."""
        command = ["grep", "-rqF", "-D", "skip", word, str(self.home)]
        search = subprocess.run(command, capture_output=True, text=True)
        if search.returncode > 1:
            raise WrongResultError(f"cannot search the home of {self.name}: {search.stderr}")
        return search.returncode == 0
