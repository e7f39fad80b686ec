import pytest
import trio

from lorelog import InvalidInputError, NotAllowedError, StoreError, SyncError, limits
from lorelog.memory.internals import replica_of
from lorelog_replication import Archive, Node
from lorelog_replication.protocol import messages
from lorelog_replication.protocol.frames import frame
from tests.builders import files_holding, sync, texts
from tests.replication.transport.nodes import dead_address, peer, point
from tests.replication.transport.proxy import CountingProxy


def listening(memory, **options):
    return Node.open(memory, gossip=False, **options)


def dialling(memory):
    return Node.open(memory, listen=False, gossip=False)


async def test_a_teammate_joins_and_both_get_team_entries_only(homes):
    a, b = homes.open("a"), homes.open("b")
    a.remember("deploys are on Tuesdays", scope="team")
    a.remember("a likes tabs")
    async with listening(a) as inviter, dialling(b) as joiner:
        await joiner.join(await inviter.invite())
        b.remember("staging is slow", scope="team")
        report = await joiner.sync()
    assert [(one.device, one.sent, one.error) for one in report.peers] == [("a1", 1, None)]
    assert texts(b) == texts(a, scope="team") == ["deploys are on Tuesdays", "staging is slow"]
    assert files_holding(b.home, "likes tabs") == []


async def test_the_inviter_can_wait_until_the_joiner_has_everything(homes, nursery):
    a, b = homes.open("a"), homes.open("b")
    a.remember_many({"text": f"fact {n}", "scope": "team"} for n in range(600))
    joined = trio.Event()

    async def join(code):
        async with dialling(b) as joiner:
            await joiner.join(code)
        joined.set()

    async with listening(a) as inviter:
        nursery.start_soon(join, code := await inviter.invite())
        assert await inviter.wait_for_joiner(code) == "b1"
    await joined.wait()
    assert len(texts(b)) == 600


async def test_waiting_for_another_homes_invite_is_refused(homes):
    async with listening(homes.open("a")) as one, listening(homes.open("b")) as other:
        with pytest.raises(NotAllowedError, match="not known"):
            await one.wait_for_joiner(await other.invite())


async def test_errors_leave_the_block_as_themselves_and_not_in_a_group(memory):
    with dead_address() as address, pytest.raises(SyncError, match="nothing listens there"):
        async with Node.open(memory) as node:
            await node.sync(address)
    with pytest.raises(KeyError):
        async with Node.open(memory):
            raise KeyError
    with pytest.raises(InvalidInputError, match="HOST:PORT"):
        async with Node.open(memory, listen="no such thing"):
            pass


async def test_a_port_that_is_taken_is_one_clear_error(homes):
    async with listening(homes.open("a")) as first:
        with pytest.raises(SyncError, match=r"cannot listen on .* choose another"):
            async with listening(homes.open("b"), listen=first.address):
                pass


async def test_a_cancelled_block_frees_the_port_and_the_home(memory):
    with trio.CancelScope() as scope:
        async with Node.open(memory, as_service=True) as node:
            address = node.address
            scope.cancel()
            await trio.sleep_forever()
    async with Node.open(memory, listen=address, as_service=True) as node:
        assert node.address == address


async def test_a_peer_that_cannot_be_reached_is_in_the_report_and_in_status(homes):
    a, b, c = homes.team("a", "b", "c")
    with dead_address() as nowhere:
        async with listening(b) as up, dialling(a) as node:
            point(a, b, up.address)
            point(a, c, nowhere)
            report = await node.sync()
    errors = {one.device: one.error for one in report.peers}
    assert errors == {"b1": None, "c1": f"{nowhere}: nothing listens there"}
    assert peer(a, "c1").last_error == errors["c1"]
    assert peer(a, "b1").last_success


async def test_one_sync_carries_news_between_peers_that_never_meet(homes, monkeypatch):
    monkeypatch.setattr(limits, "SYNC_LINGER_SECONDS", 0)  # as when passing it on takes long
    a, b, c = homes.team("a", "b", "c")
    b.remember("from b", scope="team")
    c.remember("from c", scope="team")
    async with listening(b) as at_b, listening(c) as at_c, dialling(a) as node:
        point(a, b, at_b.address)
        point(a, c, at_c.address)
        await node.sync()
    assert texts(a) == texts(b) == texts(c) == ["from b", "from c"]


async def test_a_peer_that_cannot_take_what_another_brought_is_reported(homes, monkeypatch):
    def full(runs):
        raise StoreError("the disk is full")

    a, b, c = homes.team("a", "b", "c")
    b.remember("from b", scope="team")
    monkeypatch.setattr(replica_of(c), "receive_all", full)
    async with listening(b) as at_b, listening(c) as at_c, dialling(a) as node:
        point(a, b, at_b.address)
        point(a, c, at_c.address)
        report = await node.sync()
    errors = {one.device: one.error for one in report.peers}
    assert errors == {"b1": None, "c1": "it said: it cannot store anything now"}


@pytest.mark.parametrize("newcomer_dials", [True, False])
async def test_a_device_admitted_while_another_was_offline_connects_to_it(homes, newcomer_dials):
    a, offline = homes.team("a", "b")
    newcomer = homes.open("c")
    async with listening(a) as inviter, dialling(newcomer) as joiner:
        await joiner.join(await inviter.invite())
    newcomer.remember("from the newcomer", scope="team")
    offline.remember("from offline", scope="team")
    caller, callee = (newcomer, offline) if newcomer_dials else (offline, newcomer)
    async with listening(callee) as there, dialling(caller) as here:
        await here.sync(there.address)
    assert texts(newcomer) == texts(offline) == ["from offline", "from the newcomer"]


async def test_a_sync_with_another_networks_device_fails_and_moves_nothing(homes):
    a, b = homes.open("a"), homes.open("b")
    a.remember("ours", scope="team")
    async with listening(a) as there, dialling(b) as here:
        with pytest.raises(SyncError, match="not in this network"):
            await here.sync(there.address)
    assert texts(b) == []


async def test_a_sync_with_this_computers_own_service_is_refused(memory):
    async with listening(memory, as_service=True) as service, dialling(memory) as node:
        with pytest.raises(SyncError, match="this computer's own"):
            await node.sync(service.address)


async def test_a_fault_in_a_background_job_does_not_end_the_service(homes, monkeypatch, caplog):
    a, b = homes.team("a", "b")
    monkeypatch.setattr(a, "tend", lambda remote: 1 / 0)
    async with listening(a, as_service=True) as service, dialling(b) as node:
        assert (await node.sync(service.address)).reached
    assert "taking in captured sessions failed" in caplog.text


async def test_leaving_hands_over_the_last_writes_stops_sync_and_allows_a_return(homes):
    a, b = homes.team("a", "b")
    b.remember("last words", scope="team")
    async with listening(a) as staying, dialling(b) as leaving:
        point(b, a, staying.address)
        assert await leaving.leave()
        assert texts(a) == texts(b) == ["last words"]
        assert [member.name for member in a.network.members()] == ["a"]

        a.remember("after it left", scope="team")
        assert (await leaving.sync()).peers == []
        with pytest.raises(SyncError):
            await leaving.sync(staying.address)
        assert texts(b) == ["last words"]

        await leaving.join(await staying.invite())
    assert texts(b) == ["after it left", "last words"]


async def test_a_blank_recovery_key_is_not_taken_for_none(homes):
    a, _ = homes.team("a", "b")
    async with listening(a) as inviter, dialling(homes.open("new")) as joiner:
        with pytest.raises(InvalidInputError, match="not a recovery key"):
            await joiner.join(await inviter.invite(), recovery_key="")
    with pytest.raises(InvalidInputError, match="not a recovery key"):
        a.network.remove("b", recovery_key="")
    assert [member.name for member in a.network.members()] == ["a", "b"]


async def test_leaving_with_nobody_in_reach_says_so(homes):
    _, b = homes.team("a", "b")
    async with dialling(b) as node:
        assert not await node.leave()
    assert b.status().peers == []


async def test_the_last_admin_does_not_leave_unheard(homes):
    a, _ = homes.team("a", "b")
    async with dialling(a) as node:
        with pytest.raises(SyncError, match="take over as admin"):
            await node.leave()
        a.network.set_admin("b", True)
        assert not await node.leave()


async def test_an_archive_stands_in_for_a_peer_only_if_one_uses_it(homes, tmp_path):
    a, b = homes.team("a", "b")
    b.remember("last words", scope="team")
    with Archive.open(b, tmp_path / "bucket") as archive:
        archive.add()
    async with dialling(b) as node:
        with pytest.raises(SyncError, match="latest team writes"):
            await node.leave(erase=True)

        with Archive.open(a, tmp_path / "bucket") as archive:
            archive.flush()
            assert await node.leave(erase=True)
            archive.pull()
    assert (texts(a), len(a.network.members())) == (["last words"], 1)


async def test_a_computer_that_becomes_anothers_hands_over_to_its_former_fellow(homes):
    a, a2 = homes.team("a", "a2")
    a2.remember("last words", scope="team")
    async with listening(a) as old, listening(homes.open("c")) as new, dialling(a2) as joiner:
        point(a2, a, old.address)
        await joiner.join(await new.invite(device=True), confirm=lambda name: True)
    assert (texts(a), a.status().peers) == (["last words"], [])


@pytest.mark.parametrize("removed_dials", [True, False])
async def test_a_removed_device_gets_nothing_and_gives_nothing(homes, removed_dials):
    a, b = homes.team("a", "b")
    a.network.remove("b")
    a.remember("after the removal", scope="team")
    b.remember("from the removed", scope="team")
    before = a.status().operations, b.status().operations
    caller, callee = (b, a) if removed_dials else (a, b)
    async with listening(callee) as there, dialling(caller) as here:
        with pytest.raises(SyncError, match="removed from the network"):
            await here.sync(there.address)
    assert (a.status().operations, b.status().operations) == before


async def test_changes_come_from_this_process_another_and_a_peer(homes):
    a, b = homes.team("a", "b")
    async with listening(a) as node, dialling(b) as other, node.changes() as changes:

        async def next_change():
            with trio.fail_after(60):
                change = await anext(changes)
            return change.kind, change.entry and change.entry.text

        with trio.move_on_after(0.05):  # A wait that times out does not end the subscription.
            await anext(changes)
        entry = a.remember("port 5433", scope="team")
        assert await next_change() == ("added", "port 5433")
        homes.open("a").edit(entry.id, "port 6543")
        assert await next_change() == ("edited", "port 6543")
        await other.sync(node.address)
        b.forget(entry.id)
        await other.sync(node.address)
        assert await next_change() == ("removed", None)


async def test_synced_devices_reconcile_in_one_round_trip_and_under_2_kb(
    homes, nursery, monkeypatch
):
    a, b = homes.team("a", "b")
    for memory in (a, b):
        memory.remember_many({"text": f"fact {n}", "scope": "team"} for n in range(500))
    sync(a, b)
    said = []
    monkeypatch.setattr("lorelog_replication.protocol.session.frame", _recording(said))
    async with listening(a) as there, dialling(b) as here:
        proxy = CountingProxy(there.address)
        (result,) = (await here.sync(await proxy.start(nursery))).peers
    # Neither hello waits for the other, and nothing that is sent after them is waited for.
    assert said.count(messages.Hello) == 2
    assert set(said) <= {messages.Hello, messages.Addresses, messages.Bye}
    assert (proxy.connections, result.sent, result.received) == (1, 0, 0)
    assert result.bytes_sent + result.bytes_received < min(proxy.bytes, 2000)


def _recording(kinds):
    def record(message):
        kinds.append(type(message))
        return frame(message)

    return record
