"""A home that has every kind of file, with a teammate and an archive that each hold a part."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lorelog import Memory
from lorelog.memory.internals import replica_of
from lorelog.sessions.capture import Capture
from lorelog_cli.hook import payloads
from lorelog_replication import Archive, BackgroundNode

FORGOTTEN = "the forgotten plan"


class Team:
    """Made once, and put back as it was for each trial. The settings name its paths."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._saved = folder / "team", folder / "saved"
        self.home, self.storage = self.folder / "a", self.folder / "storage"
        self._address = "127.0.0.1:0"
        self.texts: set[str] = set()  # of every version that anyone wrote
        self._write()
        shutil.copytree(self.folder, self._saved, ignore=shutil.ignore_patterns("bells"))

    def reset(self) -> None:
        shutil.rmtree(self.folder)
        shutil.copytree(self._saved, self.folder)

    @contextmanager
    def teammate(self) -> Iterator[tuple[Memory, BackgroundNode]]:
        with (
            Memory.open(self.folder / "b", embedder="keyword", name="b", device_name="b1") as b,
            BackgroundNode.open(b, listen=self._address, gossip=False) as node,
        ):
            self._address = str(node.address)
            yield b, node

    def _write(self) -> None:
        with (
            self.teammate() as (b, theirs),
            Memory.open(self.home, name="a", device_name="a1") as a,
            BackgroundNode.open(a, listen=False, gossip=False) as ours,
        ):
            ours.join(theirs.invite())
            replica_of(a).settings.set("never_share", ["example.com/acme/private"])
            self._write_entries(a, b)
            ours.sync()
            with Archive.open(a, self.storage, include_me=True) as archive:
                archive.add()
                archive.flush()
            self.key = str(a.network.recovery_key())
            self._remember(b, range(100, 110), "team")
            self._remember(a, range(110, 120), "team")
            ours.sync(self._address)  # These reach the teammate, and not the archive.
            self.safe = {entry.id: entry.to_json() for entry in a.list()}
            self._remember(a, range(120, 125), "me")  # These reach neither.
            self.all = {entry.id: entry.to_json() for entry in a.list()}
            self.device = a.status().device_id
            a.update_views()
            a.file.update()
            a.propose("a draft that waits for approval")
            self._capture("captured early")
            a.tend()
        self._capture("still in the spool")

    def _write_entries(self, a: Memory, b: Memory) -> None:
        self._remember(b, range(20), "team")
        shared = self._remember(a, range(20, 50), "team")
        own = self._remember(a, range(50, 70), "me")
        batch = [{"text": self._text(n), "tags": ["batch"]} for n in range(70, 100)]
        a.remember_many(batch)
        for number, id in enumerate([*shared[:3], *own[:3]], 200):
            a.edit(id, self._text(number))
        a.share(own[5])
        a.remember(self._text(210), scope="team", replaces=shared[5])
        a.confirm(shared[6])
        for scope in ("me", "team"):
            a.forget(a.remember(f"{FORGOTTEN} of {scope}", scope=scope).id)

    def _remember(self, memory: Memory, numbers: range, scope: str) -> list[str]:
        return [memory.remember(self._text(n), scope=scope, tags=["single"]).id for n in numbers]

    def _text(self, number: int) -> str:
        self.texts.add(text := f"Fact number {number} is that service {number * 7} has an owner")
        return text

    def _capture(self, prompt: str) -> None:
        payload: dict[str, object] = {"hook_event_name": "UserPromptSubmit", "prompt": prompt}
        payload["session_id"] = "s1"
        event = payloads.event_in("claude-code", payload)
        assert event
        Capture(str(self.home), payloads.folders_in(payload)).record(event)
