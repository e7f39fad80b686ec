"""`status` for teammates who never meet: what it says rests on receipts that they signed."""

from contextlib import closing

import pytest
from msgspec.structs import replace

from lorelog.base.encoding import encode
from lorelog.engine.roster.receipt import Receipt
from lorelog.memory.internals import replica_of
from lorelog_cli.display import network as display
from lorelog_replication.protocol.messages import Hello
from lorelog_replication.protocol.receipt_store import ReceiptReconciler
from tests.archives import Archives, Watched, scope_id
from tests.builders import Conversation, device_of, files_holding, join, sync, sync_all
from tests.program import eventually
from tests.replication.protocol.frames import messages_in
from tests.replication.transport.nodes import online, peer, point


@pytest.fixture
def star(homes):
    """`a` and `b` have only ever synced with `h`."""
    hub, a, b = map(homes.open, "hab")
    for spoke in (a, b):
        join(spoke, hub)
    for spoke in (a, b, a):
        sync(spoke, hub)
    return a, hub, b


@pytest.fixture
def archives(homes, tmp_path):
    with closing(Archives(homes, Watched(tmp_path / "storage"))) as archives:
        yield archives


def lag(memory, name):
    found = peer(memory, name)
    return found.behind, found.unapplied_forgets


def write_and_forget(memory):
    memory.remember("kept", scope="team")
    memory.forget(memory.remember("doomed", scope="team").id)


def test_through_a_third_member_it_is_behind_until_it_has_really_caught_up(star):
    a, hub, b = star
    write_and_forget(a)
    sync(a, hub)
    assert (lag(a, "h1"), lag(a, "b1")) == ((0, 0), (4, 1))

    sync(b, hub)
    assert lag(a, "b1") == (4, 1)
    sync(a, hub)

    assert (lag(a, "b1"), lag(b, "a1")) == ((0, 0), (0, 0))
    assert peer(a, "b1").last_success is None
    assert "b1 (b): up to date, last heard from through others" in display.status(a.status())


def test_a_receipt_for_the_roster_lists_no_logs_and_still_shows_what_is_lacking(star):
    a, hub, b = star
    for memory in (a, b):
        memory.network.rename(person=f"{memory.network.own_names()[0]}x")
    for spoke in (b, a):
        sync(spoke, hub)
    assert lag(a, "b1") == (1, 0)

    for spoke in (b, a):
        sync(spoke, hub)

    assert lag(a, "b1") == (0, 0)
    with replica_of(a).db.read():
        receipts = replica_of(a).peers.receipts_of(device_of(b))
    assert [(one.tips, len(one.heads)) for one, _ in receipts if one.heads] == [((), 2)]


def test_services_pass_receipts_on_unasked(star):
    a, hub, b = star
    with online(hub) as relay, online(a, listen=False), online(b, listen=False):
        for spoke in (a, b):
            point(spoke, hub, relay.address)
        for _ in range(2):
            write_and_forget(a)
            eventually(lambda: lag(a, "b1") == (0, 0))
        assert b.status().digests["team"] == a.status().digests["team"]


def test_once_all_are_in_step_a_sync_is_two_hellos_and_no_log_has_grown(star):
    a, hub, b = star
    write_and_forget(a)
    operations = a.status().operations
    for spoke in (a, b, a):
        sync(spoke, hub)

    for spoke in (a, b):
        said = sync(spoke, hub).said
        assert [type(message) for data in said for message in messages_in(data)] == [Hello, Hello]
        assert spoke.status().operations == operations


@pytest.mark.parametrize("forgery", ["another's signature", "altered tips"])
def test_a_relay_cannot_vouch_for_another(star, monkeypatch, forgery):
    a, hub, b = star
    write_and_forget(a)
    sync(a, hub)
    with replica_of(hub).db.read():
        team = scope_id(hub, "team")
        key, access = replica_of(hub).membership.key, replica_of(hub).access()
        own = Receipt.sign(key, access, team, replica_of(hub).runs.tips_in(team))
        (real,) = [r for r, _ in replica_of(hub).peers.receipts_of(device_of(b)) if r.scope == team]
    forged = {
        "another's signature": replace(own, device=device_of(b)),
        "altered tips": replace(real, count=real.count + 3, encoded_tips=own.encoded_tips),
    }[forgery]
    with replica_of(hub).db.write():
        replica_of(hub).peers.keep_receipts([forged], 0)

    conversation = sync(a, hub)

    assert forged.encoded_tips in encode(messages_in(conversation.said[1]))
    assert lag(a, "b1") == (4, 1)


def test_a_device_that_sends_no_receipts_is_said_to_be_not_known(homes, monkeypatch):
    hub, a, b = map(homes.open, "hab")
    for spoke in (a, b):
        join(spoke, hub)
    sync(a, hub)
    write_and_forget(a)
    sync(a, hub)
    with monkeypatch.context() as patch:
        patch.setattr(ReceiptReconciler, "news", lambda self, now: ())
        sync(b, hub)
    sync(a, hub)

    assert not peer(a, "b1").progress_known
    assert "b1 (b): not known whether it has" in display.status(a.status())


def test_a_personal_receipt_reaches_only_the_persons_own_devices(homes):
    a1, a2, a3, b = homes.team("a1", "a2", "a3", "b")
    a1.remember("personal")
    sync(a1, a2)
    sync(a2, a3)
    sync(a1, a2)
    assert lag(a1, "a3") == (0, 0)

    a1.remember("team", scope="team")
    conversations = [Conversation(own, b).run().finish() for own in (a1, a2, a3)]

    said = encode([messages_in(one.said[0]) for one in conversations])
    assert scope_id(a1, "team") in said and scope_id(a1, "me") not in said
    assert files_holding(b.home, scope_id(a1, "me")) == []


def test_through_an_archive_it_is_behind_until_it_has_pulled(archives):
    a, b = archives.team("a", "b")
    write_and_forget(a)
    archives.flush(a, a)
    assert lag(a, "b1") == (4, 1)

    archives.of(b).pull()
    archives.of(a).pull()

    assert (lag(a, "b1"), lag(b, "a1")) == ((0, 0), (0, 0))
    archives.storage.requests.clear()
    for memory in (a, b):
        archives.of(memory).pull()
    assert archives.storage.requests == {"list": 2}


def test_a_receipt_goes_from_a_connection_into_the_archive_and_back(homes, archives):
    a, b = archives.team("a", "b")
    join(c := homes.open("c"), b)
    write_and_forget(a)
    archives.flush(a, b)
    sync_all(b, c)
    archives.flush(b, a, b)
    sync(b, c)

    assert (lag(a, "c1"), lag(c, "a1")) == ((0, 0), (0, 0))


def test_receipts_do_not_pile_up_on_the_storage(archives):
    a, b = archives.team("a", "b")
    counts = []
    for _ in range(6):
        for memory in (a, b):
            memory.remember("a fact", scope="team")
            archives.flush(memory)
        counts.append(len(archives.storage.list("heads")))

    assert counts[-1] == counts[2]


def test_the_storage_shows_no_personal_write_of_a_device_without_consent(archives):
    a1, a2 = archives.team("a1", "a2")
    before = archives.storage.list("heads")

    a1.remember("personal")
    sync(a1, a2)
    archives.flush(a1, a2)

    assert archives.storage.list("heads") == before
