"""What the archive could once restore, and nobody forgot, it still can.

After each change on the server, every member's recovery key is tried on the server's objects.

Every operation and body that a key once restored must still be there. The exceptions are the bodies
of an entry that someone tried to forget or reject, or that some computer's secret rules refuse, and
links that may have been removed. `Auditor` also counts two kinds of deleted object as present,
which the `archived` checker does not.
"""

from bench.simulator.checkers import damage
from bench.simulator.computer import Computer
from bench.simulator.history import History, Item
from bench.simulator.objects import Objects
from bench.simulator.storage import Server, View
from bench.simulator.world import ViolationError
from lorelog_replication.archive.sealing import UnreadableError


class Auditor:
    """Watches one storage."""

    def __init__(self, server: Server, history: History, computers: list[Computer]) -> None:
        self.server, self.objects = server, Objects(history)
        self._history, self._computers = history, computers
        self._once: dict[bytes, set[Item]] = {}  # what each person could restore at some time
        # A blob with forgotten text cannot wait for its successor. It still counts until all
        # that its deleter could see has reached the server.
        self._awaited: dict[str, set[str]] = {}
        # A computer owes nothing to a person whom it has not heard of, or takes to be removed.
        # For them, what it deletes still counts. Such a person may not even exist yet.
        self._deletions: list[tuple[str, set[bytes]]] = []  # each with the people who are owed
        server.observer = self

    def on_put(self, view: View, name: str, data: bytes) -> None:
        try:
            self.objects.add(name, data)
        except UnreadableError as error:
            damage.report_put(view.owner, name, error)

    def on_delete(self, view: View, name: str) -> None:
        blob = self.objects.blobs.get(name)
        if blob and self._history.forgettable() & {item.family for item in blob.items}:
            self._awaited.setdefault(name, set()).update(view.objects.keys() - self.server.arrived)
        elif blob:
            self.server.world.tally["archive: blob deleted after its grace"] += 1
        roster = next(one for one in self._computers if one.name == view.owner).access.roster
        self._deletions.append((name, {one.person for one in roster.active}))

    def on_server_change(self) -> None:
        names, restorable = self.server.objects.keys(), self.objects.restorable
        waiting = {name for name, awaited in self._awaited.items() if awaited - self.server.arrived}
        for person in self._history.recovery_keys:
            now = restorable(names, person)
            once = self._once[person] = self._once.get(person, set()) | now
            lost = self._history.owed(once - now)
            unowed = (name for name, owed in self._deletions if person not in owed)
            if lost and (lost := lost - restorable({*names, *waiting, *unowed}, person)):
                problem = f"the key of {person.hex()[:6]} no longer restores {min(lost)}"
                raise ViolationError("restoring", problem)
