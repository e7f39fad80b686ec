from contextlib import ExitStack, asynccontextmanager

import pytest
import trio

from lorelog import (
    InvalidInputError,
    Memory,
    NotAllowedError,
    NotFoundError,
    StoreError,
    SyncError,
    limits,
)
from lorelog.engine import Change, Replica
from lorelog_replication import Node, SyncNode, repair
from tests.builders import files_holding, texts

LARGEST = 512 * 1024 - 16


@pytest.fixture
def replicas(tmp_path):
    with ExitStack() as stack:
        yield lambda *names: [
            stack.enter_context(Replica.open(tmp_path / name, name=name[0], device_name=name))
            for name in names
        ]


@asynccontextmanager
async def nodes(one, other):
    async with (
        SyncNode(one).running(gossip=False) as first,
        SyncNode(other).running(gossip=False) as second,
    ):
        yield first, second


def data(replica, scope=None):
    return sorted(operation.data for operation in replica.read(scope))


def heard(subscription):
    return list(iter(lambda: subscription.get(0), None))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_what_is_appended_is_read_in_order_until_it_is_erased(replicas, tmp_path):
    [replica] = replicas("a1")
    first, second, third = (replica.append(b"value %d" % n, scope="team") for n in range(3))
    replica.erase(second.id)
    replica.erase(second.id)

    assert replicas("a1")[0].read() == [first, third]
    assert (first.data, first.scope, first.author, first.device) == (b"value 0", "team", "a", "a1")
    assert files_holding(tmp_path, "value 0")
    assert not files_holding(tmp_path, "value 1")


def test_bad_input_is_refused_and_undoes_its_transaction(replicas):
    [replica] = replicas("a1")
    kept = replica.append(b"kept", scope="me")
    for given, scope in [(b"", "me"), ("text", "me"), (bytes(LARGEST + 1), "me"), (b"x", "roster")]:
        with pytest.raises(InvalidInputError), replica.transaction():
            replica.append(b"undone", scope="me")
            replica.append(given, scope=scope)
    for id in ["", "nonsense", kept.id[:16], "f" * len(kept.id), None]:
        with pytest.raises(NotFoundError):
            replica.erase(kept.id, id)
    with pytest.raises(InvalidInputError):
        replica.read("tema")

    assert replica.read() == [kept]


def test_a_subscription_gives_what_is_held_and_then_each_change_once(replicas, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RUN_OPERATIONS", 8)  # Small runs are then soon stored again.
    replica, other_process = replicas("a1", "a1")
    held = replica.append(b"held", scope="team")
    with replica.subscribe("team") as changes:
        assert heard(changes) == [Change("added", held.id, held)]
        for number in range(20):
            other_process.append(b"not subscribed to", scope="me")
            new = other_process.append(b"%d" % number, scope="team")
            assert heard(changes) == [Change("added", new.id, new)]
        other_process.erase(held.id)
        assert heard(changes) == [Change("removed", held.id)]


async def test_a_teammate_gets_the_teams_scope_and_an_erasure_reaches_it(replicas, tmp_path):
    a, b = replicas("a1", "b1")
    a.append(b"only mine", scope="me")
    a.append(bytes(LARGEST), scope="team")
    shared = a.append(b"for a while", scope="team")
    async with nodes(a, b) as (first, second):
        await second.join(await first.invite())
        b.append(b"from b", scope="team")
        await second.sync()
        assert b.read() == a.read("team")
        assert len(b.read()) == 3

        b.erase(shared.id)
        await second.sync()

    assert not files_holding(tmp_path / "b1", "only mine")
    assert not files_holding(tmp_path, "for a while")


async def test_a_new_device_brings_its_own_and_keeps_its_earlier_teams_apart(replicas):
    a1, a2 = replicas("a1", "a2")
    a1.append(b"from a1", scope="me")
    a2.append(b"from a2", scope="me")
    earlier = a2.append(b"before the join", scope="team")
    with a2.subscribe("team") as changes:
        heard(changes)
        async with nodes(a1, a2) as (first, second):
            await second.join(await first.invite(device=True), confirm=lambda name: True)
        assert heard(changes) == [Change("removed", earlier.id)]

    assert data(a1) == data(a2, "me") == [b"from a1", b"from a2"]
    assert data(a2, "earlier") == [b"before the join"]
    a2.erase(earlier.id)
    assert data(a2, "earlier") == []


async def test_what_a_removed_device_wrote_unseen_stops_counting(replicas):
    a, b, c = replicas("a1", "b1", "c1")
    async with nodes(a, b) as (first, second), SyncNode(c).running(gossip=False) as third:
        await second.join(await first.invite())
        await third.join(await first.invite())
        kept = b.append(b"in time", scope="team")
        await second.sync(first.address)
        a.network.remove("b")
        late = b.append(b"too late", scope="team")
        b.erase(kept.id)
        await second.sync(third.address)
        with c.subscribe() as changes:
            assert heard(changes) == [Change("added", late.id, late)]
            await third.sync(first.address)
            assert set(heard(changes)) == {
                Change("removed", late.id),
                Change("added", kept.id, kept),
            }

        with pytest.raises(SyncError, match="removed"):
            await second.sync(first.address)
    with pytest.raises(NotAllowedError):
        b.append(b"refused", scope="team")
    assert data(a) == data(c) == [b"in time"]
    assert [member.name for member in c.network.members()] == ["a", "c"]


async def test_a_device_that_leaves_may_erase_its_copy(replicas, tmp_path):
    a, b = replicas("a1", "b1")
    shared = a.append(b"the team's own", scope="team")
    async with nodes(a, b) as (first, second):
        await second.join(await first.invite())
        with b.subscribe() as changes:
            heard(changes)
            assert await second.leave(erase=True)
            assert heard(changes) == [Change("removed", shared.id)]

    assert not files_holding(tmp_path / "b1", "the team's own")
    assert (a.read(), a.network.is_alone()) == ([shared], True)


def test_neither_kind_of_folder_opens_as_the_other(tmp_path):
    with Memory.open(tmp_path / "memory") as memory, Replica.open(tmp_path / "bare") as replica:
        memory.remember("a fact")
        replica.append(b"some bytes", scope="me")
    before = contents(tmp_path)

    with pytest.raises(InvalidInputError, match="holds a memory"):
        Replica.open(tmp_path / "memory")
    for use in (Memory.open, repair):
        with pytest.raises(InvalidInputError, match="bare replica"):
            use(tmp_path / "bare")

    assert contents(tmp_path) == before


async def test_a_memory_and_a_bare_replica_do_not_join_each_other(replicas, memory):
    [replica] = replicas("b1")
    memory.remember("a fact", scope="team")
    async with SyncNode(replica).running() as bare, Node.open(memory) as full:
        for joiner, inviter in ((bare, full), (full, bare)):
            with pytest.raises(InvalidInputError, match="one network"):
                await joiner.join(await inviter.invite())

    assert (texts(memory), replica.read()) == (["a fact"], [])


def test_a_folders_name_and_a_reader_key_mean_nothing_to_it(tmp_path, monkeypatch):
    monkeypatch.setenv("LORELOG_READER_KEY", "for a memory")
    for parent in ("team-homes", "reader-homes"):
        with Replica.open(tmp_path / parent / "one") as replica:
            assert [replica.append(b"bytes", scope="me")] == replica.read()


def test_closing_a_replica_wakes_its_subscriptions(replicas):
    [replica] = replicas("a1")
    with replica.subscribe() as subscription:
        assert heard(subscription) == []
        replica.close()

        assert subscription.notifier.wait(0)
        with pytest.raises(StoreError, match="closed"):
            subscription.get()


async def test_a_sync_of_a_closed_replica_fails_at_once(replicas):
    [replica] = replicas("a1")
    with pytest.raises(StoreError, match="closed"):
        async with SyncNode(replica).running(listen=False, gossip=False) as node:
            replica.close()
            with trio.fail_after(30):
                await node.sync()
