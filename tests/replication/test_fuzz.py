"""Decoders, given noise and damaged copies of valid input, raise only their documented errors."""

import struct
from contextlib import suppress
from random import Random

import msgpack
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from lorelog import InvalidInputError
from lorelog.base.addresses import Address
from lorelog.base.encoding import encode
from lorelog.engine.log.difference import runs_beyond
from lorelog.engine.log.operation import Kind, NewOperation
from lorelog.engine.log.run import Run
from lorelog.engine.roster import events
from lorelog.entries.content import Content, Edit, EntryKind, Link, read_body
from lorelog.errors import InvalidOperationError
from lorelog.memory.internals import replica_of
from lorelog_replication.protocol import handshake
from lorelog_replication.protocol.frames import FrameReader, ProtocolError
from lorelog_replication.protocol.invites import Code, Invites
from lorelog_replication.protocol.messages import Bye, InviteQuery, Offer, Redeem
from lorelog_replication.protocol.swarm import Swarm
from tests.builders import Conversation, device_of, sync, texts

ODD_VALUES = (
    *(None, True, 0, -1, 2**53, 2**64 - 1, -(2**63), 1.5, float("nan")),
    *("", "\0", "x" * 300, "{", '{"a":' * 2000, '{"a":1e999}', '{"a":"\\ud800"}'),
    *(b"", bytes(16), bytes(32), bytes(64), [], [[]], {}, {"a": 1}, {1: 1}),
    *(msgpack.ExtType(5, b"x"), msgpack.Timestamp(2**62)),
)
VALUES = st.recursive(
    st.sampled_from(ODD_VALUES) | st.integers(0, 17) | st.binary() | st.text(), st.lists
)
NOISE = st.binary() | VALUES.map(msgpack.packb)


def damaged(rng, data):
    """With a few bytes changed, added or cut."""
    start = rng.randrange(len(data))
    while (result := data[:start] + rng.randbytes(rng.choice((0, 1, 1, 4)))
           + data[start + rng.choice((0, 1, 1, 4, len(data))) :]) == data:  # fmt: skip
        pass
    return result


def twisted(rng, value):
    """With one part replaced, dropped or doubled."""
    if not (isinstance(value, list) and value) or rng.random() < 0.05:
        return rng.choice(ODD_VALUES)
    at = rng.randrange(len(value))
    part = rng.choice(([], [value[at]] * 2, *[[twisted(rng, value[at])]] * 6))
    return [*value[:at], *part, *value[at + 1 :]]


def mutants(samples, count, seed=0):
    rng = Random(seed)
    for _ in range(count // 2):
        yield damaged(rng, sample := rng.choice(samples))
        yield msgpack.packb(twisted(rng, msgpack.unpackb(sample)))


def framed(data, compressed=False):
    return struct.pack(">I", len(data) | compressed << 31) + data


def read_frames(data):
    reader = FrameReader()
    reader.feed(data)
    return list(iter(reader.next, None))


def runs_of(memory):
    replica = replica_of(memory)
    with replica.db.read():
        logs = [log for s in replica.access().scopes.values() for log in replica.runs.tips_in(s)]
        return [run for log in logs for run in runs_beyond(replica.runs, log.id, (), 2**30)]


def payloads(memory, *kinds):
    runs = runs_of(memory)
    return [r.payload(i) for r in runs for i, kind in enumerate(r.columns.kinds) if kind in kinds]


@pytest.fixture
def team(homes):
    """`a` has done a little of everything, which `b` has not heard of."""
    a, b, *_ = homes.team("a", "b", "c", "a2")
    a.network.rename(device="laptop")
    a.network.set_admin("b", True)
    a.network.remove("c")
    a.network.remove("a2")
    kept = a.remember("port 5433", scope="team", tags=["db"], metadata={"k": [1]}, repo="r")
    a.edit(kept.id, "port 6543\nand more")
    a.share(a.remember("shared later").id)
    a.forget(a.remember("soon gone", scope="team").id)
    return a, b


@given(NOISE)
def test_noise_gives_only_the_documented_errors(data):
    for stream in (data, framed(data), framed(data, True), framed(zstandard.compress(data), True)):
        with suppress(ProtocolError):
            read_frames(stream)
    with pytest.raises(InvalidOperationError):
        Run.decode(b"\1" + bytes(80) + (1).to_bytes(8) + bytes(96) + data)
    assert events.read(bytes(32), bytes(32), bytes(32), data).id == bytes(32)
    for shape in (Content, Edit, Link):
        assert isinstance(read_body(data, shape), shape | None)


@given(st.text() | st.from_regex(r"\[?[\w:.%]{0,9}\]?:?\d{0,6}", fullmatch=True))
def test_any_text_is_an_address_or_a_code_or_is_refused(text):
    with suppress(InvalidInputError):
        assert Address.parse(str(address := Address.parse(text))) == address
    with pytest.raises(InvalidInputError):
        Code.parse(f"lorelog1{text}")


def test_damaged_frames_give_only_protocol_errors(team):
    streams, rng, refused = Conversation(*team).run().said, Random(0), 0
    messages = [encode(message) for stream in streams for message in read_frames(stream)]
    inputs = [damaged(rng, rng.choice(streams)) for _ in range(1500)]
    for data in (*inputs, *map(framed, mutants(messages, 3000))):
        try:
            read_frames(data)
        except ProtocolError:
            refused += 1
    assert 0 < refused < 4500


def test_no_damage_to_a_run_gives_other_operations(team):
    rng, runs = Random(0), runs_of(team[0])
    for _ in range(2000):
        run = rng.choice(runs)
        data = run.encode()
        twist = msgpack.packb(twisted(rng, msgpack.unpackb(run.packed)))
        for mutant in (damaged(rng, data), data.removesuffix(run.packed) + twist):
            with suppress(InvalidOperationError):
                assert Run.decode(mutant).ids == run.ids


def test_a_damaged_conversation_ends_only_its_session(team):
    a, b = team
    said = read_frames(Conversation(a, b).run().finish().said[0])
    messages, rng, failed = [encode(message) for message in said], Random(0), 0
    for seed in range(300):
        at, swarm = rng.randrange(len(messages)), Swarm(replica_of(b), rng)
        mutant = rng.choice(list(mutants([messages[at]], 2, seed)))
        session = swarm.open(device_of(a), 0.0)
        for data in (*messages[:at], mutant, *messages[at + 1 :]):
            session.feed(framed(data), 0.0)
            swarm.step(0.0, [session])
        failed += bool(session.ending and session.ending.error)
        swarm.drop(session, None)
    assert 0 < failed < 300
    assert (b.verify(), texts(b)) == ([], texts(a, scope="team"))


def test_a_damaged_request_in_the_handshake_admits_nobody_else(homes):
    a, b = homes.open("a"), homes.open("b")
    with replica_of(a).db.write():
        secret = Invites(replica_of(a)).issue("person")
    offer = handshake.answer(replica_of(a), query_invite := InviteQuery(secret, device_of(b)))
    redeem = Redeem(secret, handshake.apply(replica_of(b), offer, None, None))
    requests = [
        encode(r) for r in (query_invite, redeem, redeem, handshake.introduction(replica_of(a)))
    ]
    answers = set()
    for data in mutants(requests, 1000):
        with suppress(ProtocolError):
            answers.add(type(handshake.answer(replica_of(a), *read_frames(framed(data)))))
    assert {Bye, Offer} <= answers
    devices = {device.id for member in a.network.members() for device in member.devices}
    assert devices <= {device_of(a).hex(), device_of(b).hex()}


def test_a_members_malformed_roster_acts_break_no_home(team):
    a, b = team
    samples, network = payloads(a, Kind.GOVERN), bytes.fromhex(a.status().network)
    read = [(events.read(network, b"", b"", data), data) for data in mutants(samples, 1500) if data]
    plausible = [data for signed, data in read if signed.event][:40]
    with replica_of(b).db.write():
        signed = [*plausible, *(data for _, data in read[:20])]
        replica_of(b).append(network, [NewOperation(Kind.GOVERN, data) for data in signed])
    assert sync(a, b).errors == []
    assert len(plausible) == 40
    assert a.network.members(removed=True)[0].name == b.network.members(removed=True)[0].name
    assert a.status().digests["roster"] == b.status().digests["roster"]
    assert a.verify() == b.verify() == []


def test_a_members_malformed_bodies_break_no_home(team):
    a, b = team
    entries, edits = (
        [p for p in payloads(a, kind) if p] for kind in (EntryKind.ENTRY, EntryKind.EDIT)
    )
    target = next(r.header(i).target for r in runs_of(a) for i, k in enumerate(r.columns.kinds)
                  if k == EntryKind.EDIT)  # fmt: skip
    operations = [NewOperation(EntryKind.ENTRY, data) for data in mutants(entries, 1000)]
    operations += [NewOperation(EntryKind.EDIT, data, target) for data in mutants(edits, 200)]
    links = [
        NewOperation(EntryKind.LINK, data) for data in mutants(payloads(a, EntryKind.LINK), 200)
    ]
    with replica_of(a).db.write():
        scopes = replica_of(a).access().scopes
        replica_of(a).append(scopes["team"], operations + links)
        replica_of(a).append(scopes["me"], links)
    assert sync(a, b).errors == []
    assert texts(b) == texts(a, scope="team")
    assert b.recall("port") and b.history(target.id.hex())
    assert a.verify() == b.verify() == []
