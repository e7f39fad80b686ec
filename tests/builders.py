"""Homes, teams and syncs for tests to tell their stories with.

A person is named by a letter and their devices by the letter and a number: `a`, with `a1` and `a2`.
`sync` runs the real protocol back to back, without sockets.
"""

import shutil
from random import Random

from lorelog import Memory, load_embedder
from lorelog.base.home import Home
from lorelog.engine.log.keys import Key
from lorelog.engine.log.operation import Kind, NewOperation
from lorelog.engine.roster import recovery_key
from lorelog.memory.internals import replica_of, store_of
from lorelog.memory.parts import Parts
from lorelog_replication.protocol import handshake
from lorelog_replication.protocol.invites import Invites, kind_of
from lorelog_replication.protocol.messages import Bye, InviteQuery
from lorelog_replication.protocol.swarm import Swarm

QUICK_MODEL = "local:Xenova/all-MiniLM-L6-v2"  # where any real model will do

_models = {}


class Homes:
    def __init__(self, folder):
        self.folder = folder
        self._open = []

    def open(self, name, *, embedder="keyword", namespace=None, **replica_options):
        """`a` and `a2` are devices a1 and a2 of a person called a. Opens the same home again."""
        device = name if name[-1].isdigit() else f"{name}1"
        home = Home.open(self.folder / device)
        parts = Parts(home, name=name[0], device_name=device, **replica_options)
        self._open.append(Memory(parts, embedder=embedder, namespace=namespace))
        return self._open[-1]

    def team(self, *names, **options):
        """The first founds it. One whose letter has come before is another device of theirs."""
        memories = {}
        for name in names:
            memory = self.open(name, **options)
            if memories:
                own = next((m for n, m in memories.items() if n[0] == name[0]), None)
                join(memory, own or memories[names[0]], device=own is not None)
            memories[name] = memory
            sync_all(*memories.values())
        return list(memories.values())

    def copy(self, memory, name):
        """As `cp -r` or a backup would. The copy is the same device."""
        shutil.copytree(memory.home, self.folder / name, ignore=shutil.ignore_patterns("bells"))
        return self.open(name)

    def close(self):
        for memory in self._open:
            memory.close()


def loaded_once(spec, *, download):
    """As `load_embedder`, but all homes share the two usual models, which are slow to load."""
    if spec not in ("local", QUICK_MODEL):
        return load_embedder(spec, download=download)
    from huggingface_hub import constants

    key = spec, constants.HF_HUB_CACHE
    if key not in _models:
        model = load_embedder(spec, download=download)
        _models[key] = _reading_once(model) if spec == "local" else model
    return _models[key]


def _reading_once(model):
    """A text's vector depends on that text alone, and tests use the same texts many times."""
    read, readings = model.read, {}

    def read_new(texts):
        new = [text for text in dict.fromkeys(texts) if text not in readings]
        readings.update(zip(new, read(new), strict=True))
        return [readings[text] for text in texts]

    model.read = read_new
    return model


class RefusedError(Exception):
    pass


def device_of(memory):
    with replica_of(memory).db.read():
        return replica_of(memory).access().identity.device


def join(joiner, inviter, *, device=False, workspace=False, key=None):
    with replica_of(inviter).db.write():
        secret = Invites(replica_of(inviter)).issue(kind_of(device=device, workspace=workspace))

    def ask(request):
        answer = handshake.answer(replica_of(inviter), request)
        if isinstance(answer, Bye):
            raise RefusedError(answer.reason)
        return answer

    offer = ask(InviteQuery(secret, device_of(joiner)))
    recovery: Key | None = key and recovery_key.read(key)
    application = handshake.apply(replica_of(joiner), offer, recovery, confirm=lambda name: True)
    welcome = ask(handshake.redemption(replica_of(joiner), secret, offer, application))
    handshake.enter(replica_of(joiner), offer, application, welcome)


class Conversation:
    """Two swarms joined back to back. `said` has the frames that each side sent."""

    def __init__(self, one, other, *, chunk_bytes=None):
        self.swarms = [Swarm(replica_of(m), Random(i)) for i, m in enumerate((one, other))]
        self.sessions = [
            self.swarms[0].open(device_of(other), 0.0, brief=True),
            self.swarms[1].open(device_of(one), 0.0, host="127.0.0.1"),
        ]
        self.said = [b"", b""]
        self.turns = 0  # in which either side said anything
        self._chunk_bytes = chunk_bytes

    def run(self, now=0.0):
        while True:
            pairs = zip(self.swarms, self.sessions, strict=True)
            outputs = [swarm.step(now, [session]).get(session, b"") for swarm, session in pairs]
            if not any(outputs) and not any(s.has_backlog and not s.ending for s in self.sessions):
                return self
            self.turns += any(outputs)
            for side, data in enumerate(outputs):
                self.said[side] += data
                self._deliver(1 - side, data, now)

    def finish(self):
        for swarm, session in zip(self.swarms, self.sessions, strict=True):
            swarm.drop(session, None)
            swarm.refresh()
        return self

    @property
    def moved(self):
        """How many operations were sent, in both directions."""
        return sum(session.reconciler.sent for session in self.sessions if session.reconciler)

    @property
    def errors(self):
        return [s.ending.error for s in self.sessions if s.ending and s.ending.error]

    def _deliver(self, side, data, now):
        size = self._chunk_bytes or max(1, len(data))
        for start in range(0, len(data), size):
            self.sessions[side].feed(data[start : start + size], now)
            if self._chunk_bytes:
                self.swarms[side].step(now, [])


def sync(one, other, **options):
    """A device that the other has not heard of introduces itself first, as on a real connection."""
    for stranger, host in ((one, other), (other, one)):
        with replica_of(host).db.read():
            known = replica_of(host).access().roster.knows(device_of(stranger))
        if not known:
            handshake.answer(replica_of(host), handshake.introduction(replica_of(stranger)))
    return Conversation(one, other, **options).run().finish()


def sync_all(*memories):
    while sum(sync(a, b).moved for i, a in enumerate(memories) for b in memories[:i]):
        pass


def forget_every(memory, scope, kind):
    """For the kinds of operation that only the product itself forgets."""
    replica = replica_of(memory)
    with store_of(memory).writing():
        id = replica.access().scopes[scope]
        headers = replica.ledger.headers.of_kind(id, kind)
        replica.append(id, [NewOperation(Kind.FORGET, target=one.ref) for one in headers])


def texts(memory, **filters):
    return sorted(entry.text for entry in memory.list(**filters))


def files_holding(home, needle):
    """The names of the files under a folder that have these bytes anywhere in them."""
    needle = needle.encode() if isinstance(needle, str) else needle
    return [p.name for p in home.rglob("*") if p.is_file() and needle in p.read_bytes()]
