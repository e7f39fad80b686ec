from lorelog import limits
from lorelog.base.encoding import encode
from lorelog.engine.log.operation import NewOperation
from lorelog.entries.content import Content, EntryKind
from lorelog.memory.internals import replica_of
from lorelog_replication.protocol.frames import FrameReader
from tests.builders import files_holding, join, sync, sync_all, texts
from tests.tokens import github_token


def append(memory, *operations):
    """Write as a device with other rules, or a later version, would."""
    with replica_of(memory).db.write():
        return replica_of(memory).append(
            replica_of(memory).access().scopes["team"], list(operations)
        )


def entry(text, **details):
    return NewOperation(EntryKind.ENTRY, encode(Content(text, 0, **details)))


def peer(memory, name):
    return next(peer for peer in memory.status().peers if peer.device == name)


class KeepsEverything:
    version = 0

    def refusals(self, run):
        return {}


def test_two_devices_converge_even_when_fed_a_byte_at_a_time(homes):
    a, b = homes.team("a", "b")
    a.remember("from a", scope="team")
    b.remember("from b", scope="team")

    conversation = sync(a, b, chunk_bytes=1)

    assert texts(a) == texts(b) == ["from a", "from b"]
    assert (conversation.moved, conversation.errors) == (2, [])


def test_a_teammate_learns_nothing_of_personal_entries_and_an_own_device_gets_them(homes):
    a, a2, b = homes.team("a", "a2", "b")
    a.remember("first", scope="team")
    personal = a.remember("personal")
    a.remember("third", scope="team")
    with replica_of(a).db.read():
        scope = replica_of(a).access().scopes["me"]
        (log,) = replica_of(a).runs.tips_in(scope)

    reader = FrameReader()
    reader.feed(sync(a, b).said[0])
    said = b"".join(map(encode, iter(reader.next, None)))
    sync(a, a2)

    assert b"third" in said
    for trace in (b"personal", bytes.fromhex(personal.id), scope, log.id, log.stream):
        assert trace not in said
    assert (texts(b), b.verify()) == (["first", "third"], [])
    assert texts(a2) == ["first", "personal", "third"]


def test_devices_in_step_say_hello_and_nothing_moves(homes):
    a, b = homes.team("a", "b")
    a.remember_many({"text": f"fact {n}", "scope": "team"} for n in range(1000))
    a.forget(a.list()[5].id)
    sync(a, b)
    before = a.status().digests, b.status().digests

    for _ in range(10):
        conversation = sync(a, b)
        assert (conversation.turns, conversation.moved) == (1, 0)
        assert len(b"".join(conversation.said)) < 2000
    assert (a.status().digests, b.status().digests) == before


def test_a_refused_body_stays_off_the_disk_and_holds_nothing_up(homes):
    a, b, c = homes.open("a"), homes.open("b"), homes.open("c", policy=KeepsEverything())
    join(b, a)
    join(c, a)
    token = github_token()
    append(a, entry("first"), entry("second", tags=(token,)), entry("third"))

    sync(a, b)
    assert (texts(b), files_holding(b.home, token)) == (["first", "third"], [])
    assert b.status().refused_by_rule == {"GitHub token": 1}

    sync(b, c)
    assert (texts(c), c.status().wanted) == (["first", "third"], 1)
    sync(a, c)
    assert (texts(c), c.status().wanted) == (["first", "second", "third"], 0)
    assert sync(a, b).turns == 1


def test_other_rules_give_a_refused_body_another_chance(homes):
    a, b = homes.team("a", "b")
    append(a, entry(f"key {github_token()}"))
    sync(a, b)

    upgraded = homes.open("b", policy=KeepsEverything())
    sync(a, upgraded)

    assert (len(upgraded.list()), upgraded.status().refused) == (1, 0)


def test_unknown_kinds_and_unreadable_bodies_are_stored_and_relayed(homes):
    a, b, c = homes.team("a", "b", "c")
    (target,) = append(a, entry("known"))
    append(
        a,
        NewOperation(77, b"a wombat", target),
        NewOperation(EntryKind.ENTRY, b"\xc1"),
        entry("last"),
    )

    sync(a, b)
    sync(b, c)
    assert (texts(c), c.verify()) == (["known", "last"], [])
    assert files_holding(c.home, "wombat")

    c.forget(target.id.hex())
    sync_all(a, b, c)
    assert files_holding(homes.folder, "wombat") == []


def test_the_largest_entry_reaches_every_peer(homes):
    a, b, c = homes.team("a", "b", "c")
    text = ("word " * limits.MAX_TEXT_BYTES)[: limits.MAX_TEXT_BYTES]
    tags = [f"{n:03}" + "🙂" * 253 for n in range(limits.MAX_TAGS)]
    written = a.remember(text, scope="team", tags=tags, metadata={"k": "v " * 32_000})

    sync(a, b)
    sync(b, c)

    assert c.get(written.id) == written


def test_a_copied_home_forks_its_log_and_everyone_ends_with_the_union(homes):
    a, b = homes.team("a", "b")
    one, two, _ = a.remember_many({"text": f"shared {n}", "scope": "team"} for n in range(3))
    copy = homes.copy(a, "a9")
    a.remember("from the original", scope="team")
    a.forget(one.id)
    copy.remember("from the copy", scope="team")
    copy.forget(two.id)

    sync_all(b, a, copy)
    a.remember("later", scope="team")
    copy.remember("later still", scope="team")
    sync_all(b, a, copy)

    union = ["from the copy", "from the original", "later", "later still", "shared 2"]
    assert texts(a) == texts(b) == texts(copy) == union
    assert [(fork.device, fork.branches) for fork in b.status().forks] == [("a1", 2)]
    assert a.verify() == b.verify() == []


def test_a_restored_backup_gets_its_own_lost_entries_back(homes):
    a, b = homes.team("a", "b")
    a.remember("before the backup", scope="team")
    restored = homes.copy(a, "a9")
    a.remember("after the backup", scope="team")
    sync(a, b)

    restored.remember("after the restore", scope="team")
    sync(restored, b)

    assert (
        texts(restored)
        == texts(b)
        == ["after the backup", "after the restore", "before the backup"]
    )


def test_status_tells_how_far_behind_a_peer_is(homes):
    a, b = homes.team("a", "b")
    entries = a.remember_many({"text": f"fact {n}", "scope": "team"} for n in range(5))
    a.remember("personal")
    assert (peer(a, "b1").behind, peer(a, "b1").unapplied_forgets) == (5, 0)

    a.forget(entries[0].id)
    assert (peer(a, "b1").behind, peer(a, "b1").unapplied_forgets) == (7, 1)  # with its note

    sync(a, b)
    assert (peer(a, "b1").behind, peer(a, "b1").unapplied_forgets) == (0, 0)
    assert peer(a, "b1").last_success


def test_status_counts_personal_entries_that_have_one_copy(homes):
    a, a2, b = homes.team("a", "a2", "b")
    a.remember("first")
    sync(a, b)
    assert a.status().single_copy == 1

    sync(a, a2)
    a.remember("second")

    assert (a.status().single_copy, a2.status().single_copy) == (1, 0)
