"""A removed device learns of it, on proof, and acts on it."""

from contextlib import closing
from random import Random

import pytest

from lorelog import NotAllowedError, SyncError
from lorelog.base.encoding import decode, encode
from lorelog.memory.internals import replica_of, store_of
from lorelog_replication.protocol.neighbours import Neighbours
from lorelog_replication.protocol.swarm import Swarm
from tests.archives import Archives, Watched
from tests.builders import device_of, files_holding, join, sync, sync_all, texts
from tests.program import Computer
from tests.replication.transport.nodes import join_once, passive, point, sync_once


def notice_from(member, device):
    with replica_of(member).db.read():
        return replica_of(member).admission.removal_notice(device_of(device))


def excerpt(run, operations):
    return [run.log.device, run.log.stream, run.first_seq, run.previous, run.signature, operations]


def is_convinced(memory, notice):
    with replica_of(memory).db.write():
        replica_of(memory).membership.hear_of_removal(notice)
    return memory.status().removed


def dials(memory):
    return Neighbours(Swarm(replica_of(memory), Random(0)), Random(0), 0.0).to_dial(0.0) != []


def test_it_keeps_its_entries_writes_nothing_for_the_team_and_dials_nobody(homes):
    a, b = homes.team("a", "b")
    point(b, a, "127.0.0.1:9")
    personal = b.remember("personal")
    a.network.remove("b")
    late = b.remember("before it heard", scope="team")
    assert dials(b) and not b.status().removed

    sync(b, a)

    assert b.status().removed and not dials(b)
    assert not b.status().peers[0].progress_known
    for write in (
        lambda: b.remember("too late", scope="team"),
        lambda: b.edit(late.id, "too late"),
        lambda: b.share(personal.id),
        lambda: b.forget(late.id),
    ):
        with pytest.raises(NotAllowedError, match=r"has been removed.*lorelog leave"):
            write()
    b.remember("still personal")
    b.network.leave()
    assert not b.status().removed
    assert texts(b) == ["before it heard", "personal", "still personal"]


def test_the_proof_shows_nothing_that_came_after_the_removal(homes):
    a, b = homes.team("a", "b")
    a.network.remove("b")
    a.network.rename(device="quokka")
    join(homes.open("z"), a)
    a.remember("a wombat", scope="team")
    before = b.status().digests

    sync(b, a)

    assert b.status().removed and b.status().digests == before
    for news in (b"quokka", b"wombat", device_of(homes.open("z"))):
        assert files_holding(b.home, news) == []


def test_it_believes_a_remover_whose_admission_it_has_not_heard_of(homes):
    a, b = homes.team("a", "b")
    join(a2 := homes.open("a2"), a, device=True)
    a2.network.remove("b")
    sync(a, a2)

    sync(b, a)

    assert b.status().removed


def test_one_that_a_removed_device_let_in_learns_that_it_is_out_too(homes):
    a, b, x = homes.team("a", "b", "x")
    a.network.remove("x")
    join(y := homes.open("y"), x)
    sync(y, b)
    sync(a, b)

    sync(y, b)

    assert y.status().removed


def test_a_claim_without_proof_is_not_believed(homes):
    a, b, c = homes.team("a", "b", "c")
    with store_of(c).writing():  # `c` has no power over `b`, but can sign the act.
        replica_of(c).membership._remove([device_of(b)], None, None)
        runs = replica_of(c).admission.roster_runs()
    powerless = [excerpt(run, [*zip(*run.columns, strict=True)]) for run in runs]
    homes.copy(a, "a8").network.remove("c")
    for_another = notice_from(homes.open("a8"), c)
    a.network.remove("b")
    genuine = notice_from(a, b)
    unsigned = [[*one[:4], bytes(64), one[5]] for one in decode(genuine, list)]

    for claim in (b"", b"junk", encode(powerless), for_another, encode(unsigned), genuine[:-1]):
        assert not is_convinced(b, claim)
    assert is_convinced(b, genuine)


def test_a_body_that_is_put_beside_the_hash_of_another_is_not_believed(homes):
    a, b = homes.team("a", "b")
    copy = homes.copy(a, "a8")
    copy.network.remove("b")
    removal = decode(notice_from(copy, b), list)[-1][5][-1][2]
    a.network.rename(device="harmless")
    with replica_of(a).db.read():
        run = replica_of(a).admission.roster_runs()[-1]
    *earlier, (kind, target, _, hash) = zip(
        *run.without_bodies([len(run) - 1]).columns, strict=True
    )

    assert not is_convinced(b, encode([excerpt(run, [*earlier, (kind, target, removal, hash)])]))


def test_of_two_that_remove_each_other_only_the_loser_is_convinced(homes):
    a, b1, b2 = homes.team("a", "b1", "b2")
    for one in (b1, b2):
        one.network.discard_recovery_key()
    b1.network.remove("b2")
    b2.network.remove("b1")

    assert not is_convinced(b1, notice_from(b2, b1))
    sync(a, b1)
    sync(b2, a)
    assert b2.status().removed


def test_the_recovery_key_still_prevails_over_a_thief_who_removed_first(homes):
    a, unaware, stolen, b2 = homes.team("a", "c", "b1", "b2")
    key = stolen.network.recovery_key()
    stolen.network.discard_recovery_key()
    stolen.network.remove("b2")
    sync(stolen, a)
    sync(b2, a)
    assert b2.status().removed

    b2.network.remove("b1", recovery_key=key)

    assert not b2.status().removed
    b2.remember("back again", scope="team")
    sync(b2, unaware)
    sync_all(a, unaware, b2)
    assert texts(a) == ["back again"]


def test_a_removal_that_is_overturned_stops_holding_at_the_next_sync(homes):
    a, thief, c = homes.team("a", "b", "c")
    a.network.set_admin("b", True)
    sync_all(a, thief, c)
    a.network.remove("b")
    thief.network.remove("c")
    sync(c, thief)
    assert c.status().removed

    with passive(a) as there:
        sync_once(c, there.address)

    assert not c.status().removed


def test_a_sync_undoes_an_overturned_removal_through_a_member_who_never_heard_of_it(homes):
    a, thief, inviter = homes.team("a", "b", "c")
    a.network.set_admin("b", True)
    sync_all(a, thief, inviter)
    newcomer = homes.open("d")
    join(newcomer, inviter)
    sync(inviter, thief)
    a.network.remove("b")
    a.remember("for members", scope="team")
    thief.network.remove("d")
    sync(newcomer, thief)
    assert newcomer.status().removed

    with passive(a) as there:
        sync_once(newcomer, there.address)

    assert not newcomer.status().removed
    assert texts(newcomer) == ["for members"]


def test_it_learns_through_the_archive_and_nothing_more_is_written_for_it(homes, tmp_path):
    with closing(Archives(homes, Watched(tmp_path / "storage"))) as archives:
        a, b, c = archives.team("a", "b", "c")
        a.network.remove("c")
        a.remember("a wombat", scope="team")
        archives.flush(a, b, a)

        archives.of(c).pull()

        assert c.status().removed and files_holding(c.home, "wombat") == []
        archives.storage.requests.clear()
        for memory in (a, b, c):
            archives.of(memory).pull()
        assert "put" not in archives.storage.requests


def test_a_new_invite_takes_it_back_in(homes):
    a, b = homes.team("a", "b")
    b.remember("personal")
    a.network.remove("b")
    a.remember("news", scope="team")
    with passive(a) as there:
        with pytest.raises(SyncError, match="has been removed"):
            sync_once(b, there.address)

        join_once(b, there.invite())

    assert (b.status().removed, texts(b)) == (False, ["news", "personal"])


def test_every_command_says_so_with_what_to_do(homes, tmp_path):
    a, b = homes.team("a", "b")
    a.network.remove("b")
    computer = Computer(tmp_path, "b1")
    computer.variables["HOME"] = str(tmp_path)
    with passive(a) as there:
        point(b, a, there.address)
        said = [computer.refusal("sync")]
    said += [computer.refusal("remember", "too late", "--team"), computer.refusal("invite", "-y")]
    said += [computer.say("status"), computer.attempt("doctor").stdout]

    for words in said:
        assert "has been removed" in words and "lorelog leave" in words
        assert "up to date" not in words
    assert computer.run("status")["removed"]
    computer.run("leave", "--yes")
    assert not computer.run("status")["removed"]


def test_a_device_whose_admission_arrived_before_its_past_is_not_taken_for_removed(homes):
    a, b, c = homes.team("a", "b", "c")
    c.network.leave()
    join(c, b)  # The admission follows c's resignation, which is in the log of c's old key.
    with replica_of(b).db.read():
        runs = replica_of(b).admission.roster_runs()
    with replica_of(a).db.write():
        replica_of(a).receive_all((run, None) for run in runs if run.log.device == device_of(b))
    c.remember("written after coming back", scope="team")

    with passive(a) as node:
        sync_once(c, str(node.address))

    assert texts(a) == ["written after coming back"]
