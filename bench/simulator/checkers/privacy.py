"""No byte sent to an outsider carries a private scope's text, ids or log names.

Every frame is decompressed and searched as it leaves. A device that the sender knows to be removed
is an outsider to all scopes, and may be told nothing but goodbye.
"""

from bench.simulator.checkers import damage
from bench.simulator.computer import Computer
from bench.simulator.history import History, words_in
from bench.simulator.world import ViolationError, World
from lorelog.base.encoding import encode
from lorelog.engine.log.operation import ID_BYTES
from lorelog.engine.log.run import Run, id_at
from lorelog.engine.roster.access import ME
from lorelog_replication.protocol.frames import FrameReader
from lorelog_replication.protocol.messages import Bye, Message, Runs

_IDS_IN_SCOPE = "SELECT ids FROM runs JOIN logs ON logs.number = log WHERE scope = ?"


class Wiretap:
    def __init__(self, world: World, history: History) -> None:
        self._world, self._history = world, history
        self._marks: dict[Computer, tuple[object, list[bytes]]] = {}

    def meet(self, *computers: Computer) -> None:
        """Whose a device is, is taken from its own home and not from the sender's roster."""
        for identity in (computer.access.identity for computer in computers):
            self._history.owners.setdefault(identity.device, set()).add(identity.person)

    def on_wire(self, sender: Computer, receiver: Computer, device: bytes, data: bytes) -> None:
        """`data` is whole frames, for the connection on which `device` has proved itself."""
        self._world.fingerprint.update(data)
        reader = FrameReader()
        reader.feed(data)
        messages = list(iter(reader.next, None))
        if sender.at_risk:
            damage.check_sent(self._history, sender, messages)
        self._world.tally["frames of operations"] += sum(isinstance(m, Runs) for m in messages)
        if self._world.trace:
            self._world.tell(f"    {sender} > {receiver}: {', '.join(map(_brief, messages))}")
        is_member = sender.swarm.holdings.access.roster.is_active(device)
        if not is_member and (told := [m for m in messages if not isinstance(m, Bye)]):
            raise ViolationError(
                "privacy", f"{sender} sent {_brief(told[0])} to removed {receiver}"
            )
        person = sender.swarm.holdings.access.identity.person
        if person not in self._history.owners.get(device, ()):
            self._search(sender, receiver, encode(messages))

    def in_handshake(self, sender: Computer, receiver: Computer, message: Message) -> None:
        self._search(sender, receiver, encode(message))

    def _search(self, sender: Computer, receiver: Computer, plain: bytes) -> None:
        if words := list(filter(self._history.is_private, words_in(plain))):
            raise ViolationError("privacy", f"{sender} sent {min(words)!r} to {receiver}")
        if any(map(plain.__contains__, self._marks_of(sender))):
            raise ViolationError("privacy", f"{sender} sent a personal id or name to {receiver}")

    def _marks_of(self, computer: Computer) -> list[bytes]:
        """The ids of its personal scope, and of the logs, streams and operations in that."""
        holdings, db = computer.swarm.holdings, computer.replica.db
        scope = holdings.access.scopes[ME]
        logs = holdings.by_scope[scope]
        if self._marks.get(computer, (None,))[0] != (scope, logs):
            with db.read():  # not through the product, which would notice a flipped bit
                held = db.column(_IDS_IN_SCOPE, scope)
            ids = [id_at(run, index) for run in held for index in range(len(run) // ID_BYTES)]
            names = [name for log in logs for name in (log.id, log.stream)]
            self._marks[computer] = (scope, logs), [scope, *names, *ids]
        return self._marks[computer][1]


def _brief(message: Message) -> str:
    if isinstance(message, Runs):
        runs = map(Run.decode, message.runs)
        spans = (f"{r.log_id.hex()[:4]}:{r.first_seq}-{r.tip.seq}" for r in runs)
        return f"Runs({' '.join(spans)})"
    return f"Bye({message.reason!r})" if isinstance(message, Bye) else type(message).__name__
