"""What one run measures, and the form in which replicas' entries are compared."""

import hashlib
import re
import resource
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Protocol

import msgspec


@dataclass(frozen=True)
class Sample:
    """Times count from just before the receiver connects."""

    durable_seconds: float
    readable_seconds: float  # until one entry has been read
    searchable_seconds: float | None  # until a keyword search has answered
    wire_bytes: int  # both ways, compressed, before TLS
    idle_memory_bytes: int  # the process's peak before it connects
    durable_memory_bytes: int  # its peak until the data is durable
    readable_memory_bytes: int
    digest: str  # of every entry that it then holds
    restart_seconds: float = 0.0  # for a new process to open what was stored and read one entry


class Written(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def tags(self) -> Sequence[str]: ...
    @property
    def agent(self) -> str | None: ...
    @property
    def repo(self) -> str | None: ...
    @property
    def session(self) -> str | None: ...
    @property
    def created_at(self) -> datetime: ...


def record(entry: Written, author: str, device: str) -> bytes:
    """An entry with its provenance, as the peers store it."""
    provenance = (author, device, entry.agent, entry.repo, entry.session, entry.created_at)
    return msgspec.msgpack.encode((entry.text, entry.tags, *provenance))


def digest(records: Iterable[bytes]) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(sorted(records))).hexdigest()


def peak_memory_bytes() -> int:
    status = Path("/proc/self/status")
    # On Linux getrusage would give the parent's peak, which a child inherits.
    if status.exists() and (peak := re.search(r"VmHWM:\s*(\d+) kB", status.read_text())):
        return int(peak[1]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
