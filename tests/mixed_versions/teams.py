"""Computers that run either version, and the two ways in which they can sync."""

import json
from contextlib import contextmanager

from tests.program import Computer, joined_while_syncing


class Versioned(Computer):
    def __init__(self, folder, name, release=None):
        """It runs the packages in the folder `release`, or without one, the present code."""
        super().__init__(folder, name)
        self.name = name
        if release:
            self.variables["PYTHONPATH"] = str(release)

    def upgrade(self):
        del self.variables["PYTHONPATH"]

    def entries(self):
        return {entry["text"]: entry for entry in self.run("list", "--all-repos")}


class Direct:
    """One computer runs the service, and the others dial it."""

    def __init__(self, hub, address):
        self.hub, self._address = hub, address

    def admit(self, joiner, *options):
        joiner.run("join", self.hub.run("invite", *options)["code"], "--yes")

    def sync(self, *others):
        for computer in (*others, *others[:-1]):
            computer.run("sync", self._address)


class Archived:
    """No computer listens. They meet only in a folder."""

    def __init__(self, hub, storage):
        self.hub, self.storage = hub, storage

    def admit(self, joiner, *options):
        with self.hub.start_quickly("invite", "--via", self.storage, "--json", *options) as invite:
            try:
                code = json.loads(invite.stdout.readline())["code"]
                joined_while_syncing(joiner, code, self.hub, "--yes")
                assert invite.wait(timeout=60) == 0
            finally:
                invite.kill()

    def sync(self, *others):
        for computer in (*others, self.hub, *others):
            computer.run("sync")


@contextmanager
def linked(way, hub):
    """Yields the link through which other computers join `hub` and sync with it."""
    if way == "direct":
        with hub.serving() as address:
            yield Direct(hub, address)
    else:
        yield Archived(hub, hub.cwd / "storage")
