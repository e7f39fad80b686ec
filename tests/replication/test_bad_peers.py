import os
import socket
import struct
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import accumulate

import pytest
import zstandard

from lorelog import SyncError, limits
from lorelog.engine.log.operation import LogName, NewOperation, Ref
from lorelog.engine.log.run import Columns, Run
from lorelog.entries.content import EntryKind
from lorelog.memory.internals import replica_of
from lorelog_replication.protocol import messages
from lorelog_replication.protocol.messages import Have, Introduce, Runs, Want
from tests.builders import device_of, sync, texts
from tests.program import eventually
from tests.replication.transport.nodes import arrives, online, peer, point, sync_once
from tests.replication.transport.rogue import Rogue, connect


class Scene:
    """`a` serves. `b` is the member whose key misbehaves, and `c` is an honest one."""

    def __init__(self, homes, node, a, b, c):
        self.homes, self.address, self.a, self.b, self.c = homes, node.address, a, b, c

    def member(self, **changes):
        rogue = Rogue(self.address, self.b)
        rogue.greet(**changes)
        return rogue

    def run(self, *, scope="team", signer=None, after=None):
        with replica_of(self.a).db.read():
            scope = replica_of(self.a).access().scopes[scope]
        with (replica := replica_of(signer or self.b)).db.read():
            key = replica.membership.key
        columns = Columns(bytes([EntryKind.ENTRY]), [b""], [b"sixteen of salt, then a body"], [b""])
        return Run.sign(key, LogName(key.public, scope, bytes(16)), after, columns)

    def still_serves(self):
        self.c.remember(text := f"honest fact {len(texts(self.c))}", scope="team")
        sync_once(self.c, self.address)
        return text in texts(self.a) and self.a.verify() == []


@pytest.fixture
def scene(homes):
    a, b, c = homes.team("a", "b", "c")
    with online(a) as node:
        yield Scene(homes, node, a, b, c)


def framed(data, *, compressed=False):
    return struct.pack(">I", len(data) | compressed << 31) + data


def bomb(*, declared):
    packer = zstandard.ZstdCompressor(write_content_size=declared).compressobj(
        200 * limits.MIB if declared else -1
    )
    pieces = [packer.compress(bytes(limits.MIB)) for _ in range(200)]
    return framed(b"".join(pieces) + packer.flush(), compressed=True)


def with_run(run):
    return Runs([run.encode()])


BAD_FRAMES = {
    "oversized": (lambda: struct.pack(">I", limits.MAX_FRAME_BYTES + 1), "too large"),
    "over-nested": (lambda: framed(b"\x92\x10" + b"\x91" * 100_000 + b"\0"), "nested too deeply"),
    "not MessagePack": (lambda: framed(b"\xc1"), "malformed"),
    "bomb": (lambda: bomb(declared=True), "too large once decompressed"),
    "undeclared bomb": (lambda: bomb(declared=False), "too large once decompressed"),
    "not compressed": (lambda: framed(b"plain", compressed=True), "cannot be decompressed"),
}
BAD_RUNS = {
    "wrong signature": (lambda s: replace(s.run(), signature=bytes(64)), "wrong signature"),
    "broken link": (lambda s: s.run(after=Ref(bytes(32), 7, b"x" * 32)), "does not link"),
    "unknown author": (lambda s: s.run(signer=s.homes.open("x")), "broke the protocol"),
    "another's scope": (lambda s: s.run(scope="me"), "scope that it does not belong to"),
}


def test_a_sound_run_from_the_rogue_is_stored(scene):
    before = scene.a.status().operations
    with scene.member() as rogue:
        rogue.say(with_run(scene.run()))
        eventually(lambda: scene.a.status().operations == before + 1)


@pytest.mark.parametrize("case", BAD_RUNS)
def test_a_bad_run_ends_its_connection_and_is_not_stored(scene, case, caplog):
    make, reason = BAD_RUNS[case]
    before = scene.a.status().digests
    with scene.member() as rogue:
        rogue.say(with_run(make(scene)))
        assert rogue.last_words().startswith("refused")
    eventually(lambda: reason in caplog.text and reason in (peer(scene.a, "b1").last_error or ""))
    assert scene.a.status().digests == before
    assert scene.still_serves()


@pytest.mark.parametrize("case", BAD_FRAMES)
def test_a_bad_frame_ends_its_connection_from_a_member_or_a_stranger(scene, case, caplog):
    make, reason = BAD_FRAMES[case]
    data, before = make(), scene.a.status().digests
    for rogue in (scene.member(), Rogue(scene.address)):
        caplog.clear()
        with rogue:
            rogue.say(data)
            rogue.last_words()
        eventually(lambda: reason in caplog.text)
    assert scene.a.status().digests == before
    assert scene.still_serves()


def test_an_unknown_device_hears_nothing(scene, caplog):
    with Rogue(scene.address, scene.homes.open("x")) as rogue:
        assert list(rogue.hear()) == []
    eventually(lambda: "an unknown device" in caplog.text)
    assert scene.still_serves()


def test_a_stranger_can_neither_sync_nor_plant_a_roster(scene, caplog):
    before, outsider = scene.a.status().digests, scene.homes.open("x")
    for request, reason in (
        (with_run(scene.run()), "not a member"),
        (messages.AskIntroduction(), "not a member"),
        (Introduce([scene.run().encode()]), "different networks"),
    ):
        with Rogue(scene.address) as rogue:
            rogue.say(request)
            assert reason in rogue.last_words()
        assert reason in caplog.text
    with Rogue(scene.address) as rogue:
        rogue.say(Introduce([scene.run(scope="roster", signer=outsider).encode()]))
        rogue.last_words()
    assert scene.a.status().digests == before


def test_junk_instead_of_tls_is_turned_away(scene, caplog):
    with connect(scene.address) as junk, suppress(ConnectionError):
        junk.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        junk.recv(4096)
    eventually(lambda: "does not speak TLS" in caplog.text)
    assert scene.still_serves()


def test_dialling_something_that_is_not_lorelog_says_so(memory):
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        call = pool.submit(sync_once, memory, f"127.0.0.1:{server.getsockname()[1]}")
        with server.accept()[0] as client:
            client.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            with pytest.raises(SyncError, match="not Lorelog"):
                call.result()


@pytest.mark.parametrize("too", ["old", "new"])
def test_a_peer_of_another_protocol_shows_in_status(scene, too):
    version = messages.OLDEST_VERSION - 1 if too == "old" else messages.NEWEST_VERSION + 1
    with scene.member(oldest_version=version, newest_version=version) as rogue:
        assert rogue.last_words()
    eventually(lambda: "upgrade" in (peer(scene.a, "b1").last_error or ""))
    assert peer(scene.a, "b1").must_upgrade == (too == "old")
    assert scene.a.status().must_upgrade == (too == "new")


def test_a_dial_that_is_dropped_before_a_word_is_no_error(homes, caplog):
    a, b = homes.team("a", "b")
    with online(a) as node, Rogue(node.address, b) as rogue:
        rogue.until(messages.Hello)
        rogue.close()
        assert sync_once(b, node.address).reached
    assert "ended" not in caplog.text


def test_idle_sockets_cannot_lock_members_out(scene, monkeypatch):
    monkeypatch.setattr(limits, "MAX_HANDSHAKES", 4)
    monkeypatch.setattr(limits, "HANDSHAKE_SECONDS", 3600.0)
    with ExitStack() as stack:
        idle = [stack.enter_context(connect(scene.address)) for _ in range(12)]
        assert scene.still_serves()
        assert sum(closed.recv(1) == b"" for closed in idle[:4]) == 4


def test_one_device_cannot_hold_many_connections(scene, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CONNECTIONS_PER_DEVICE", 3)
    monkeypatch.setattr(limits, "SILENCE_SECONDS", 3600.0)
    with ExitStack() as stack:
        rogues = [stack.enter_context(scene.member()) for _ in range(5)]
        assert [rogue.last_words() for rogue in rogues[:2]] == ["", ""]
        rogues[2].say(b"\xff" * 4)
        assert "too large" in rogues[2].last_words()


def test_a_silent_peer_is_dropped(scene, monkeypatch, caplog):
    with Rogue(scene.address, scene.b) as mute, scene.member() as greeted:
        assert scene.still_serves()
        monkeypatch.setattr(limits, "SILENCE_SECONDS", 0.0)
        monkeypatch.setattr(limits, "HANDSHAKE_SECONDS", 0.0)
        scene.a.remember("so that the node looks at the time")
        assert mute.last_words() == greeted.last_words() == "it fell silent"
    eventually(lambda: "fell silent" in caplog.text)


def test_a_small_frame_cannot_swell_into_millions_of_objects(scene):
    lists = b"\x92\x10\xdc\x00\x1f" + (b"\xdc\xff\xff" + b"\x90" * 65535) * 31
    with Rogue(scene.address) as rogue, Peak() as peak:
        rogue.say(framed(zstandard.compress(lists), compressed=True))
        rogue.last_words()
    assert peak.bytes < 8 * limits.MIB


def test_a_peer_that_never_reads_costs_bounded_memory_and_holds_nobody_up(scene):
    a, c, unknown_kind = replica_of(scene.a), scene.c, 200
    noise = bytes(range(128, 256)) * 2  # which no secret rule takes for text
    bulk = [NewOperation(unknown_kind, os.urandom(100_000).translate(noise)) for _ in range(320)]
    with a.db.write():
        first, *_ = a.append(team := a.access().scopes["team"], bulk)
    sync(scene.a, c)
    with online(c), Rogue(scene.address, scene.b) as rogue, Peak() as peak:
        point(c, scene.a, scene.address)
        rogue.greet(disputing=team)
        rogue.until(Have)
        rogue.say(Have(team, [], complete=True), Want(first.log, []))
        for number in range(5):
            scene.a.remember(f"fact {number}", scope="team")
            arrives(f"fact {number}", c)
        peak.stop()
        runs = (run for m in rogue.hear() if isinstance(m, Runs) for run in m.runs)
        assert any(size > 30_000_000 for size in accumulate(map(len, runs)))
    assert peak.bytes < 10 * limits.MIB


def test_a_peer_that_announces_what_it_never_sends_holds_nobody_up(scene, monkeypatch):
    monkeypatch.setattr(limits, "EAGER_PEER_PATIENCE_SECONDS", 0.2)
    monkeypatch.setattr(limits, "SILENCE_SECONDS", 3600.0)
    replica = replica_of(scene.c)
    scene.c.remember("from c", scope="team")
    with replica.db.read():
        (log,) = replica.runs.tips_in(replica.access().scopes["team"])
    with scene.member() as rogue:
        rogue.say(Have(log.scope, [(log.device, log.stream, [(99, bytes(32))])], complete=True))
        assert rogue.until(Want).log == log.id
        sync_once(scene.c, scene.address)
        assert texts(scene.a) == ["from c"]
        assert scene.still_serves()


def test_announcing_without_end_ends_the_connection(scene, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TIPS_PER_PEER", 500)
    scope, device = scene.run().log.scope, device_of(scene.b)
    logs = [(device, number.to_bytes(16), [(1, bytes(32))]) for number in range(501)]
    with scene.member() as rogue:
        rogue.say(Have(scope, logs, complete=True))
        assert "too many logs" in rogue.last_words()


def test_a_sync_gives_up_on_a_peer_that_stops_sending(scene, monkeypatch):
    monkeypatch.setattr(limits, "SYNC_STALL_SECONDS", 0.3)
    monkeypatch.setattr("lorelog_replication.protocol.sender.Sender.next_batch", lambda _: None)
    scene.a.remember("never sent", scope="team")
    with pytest.raises(SyncError, match="stopped sending"):
        sync_once(scene.c, scene.address)


class Peak:
    """The most memory that Python, in any thread, had taken since the block began."""

    def __enter__(self):
        tracemalloc.start()
        return self

    def stop(self):
        if tracemalloc.is_tracing():
            self.bytes = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()

    def __exit__(self, *_):
        self.stop()
