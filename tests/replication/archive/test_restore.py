import pytest

from lorelog import ArchiveError, InvalidInputError, NotAllowedError
from lorelog.memory.internals import replica_of
from lorelog_replication import restore
from lorelog_replication.archive.object_layout import heads_of
from tests.archives import digests, scope_id
from tests.builders import QUICK_MODEL, device_of, files_holding, join, sync, texts


def devices(memory):
    return sorted(device.name for person in memory.network.members() for device in person.devices)


@pytest.fixture
def archived(archives):
    """A team of two, in which a has archived a personal entry too. With a's recovery key."""
    a, b = archives.team("a", "b")
    a.edit(a.remember("personal", tags=["t"]).id, "personal, corrected")
    b.remember("shared", scope="team")
    archives.of(a, include_me=True)
    archives.flush(b, a)
    return a, b, a.network.recovery_key()


def test_a_key_and_a_storage_bring_back_the_same_entries_and_digests(archives, archived):
    a, _, key = archived

    x = archives.restored("x", key)

    assert (archives.last.problems, archives.last.author, x.list()) == ([], "a", a.list())
    assert [digests(x)[scope] == digests(a)[scope] for scope in ("team", "me")] == [True, True]
    assert (x.verify(), x.network.recovery_key()) == ([], None)


def test_the_restored_computer_is_a_member_through_the_storage_and_directly(archives, archived):
    a, b, key = archived
    x = archives.restored("x", key)
    x.remember("from the new one", scope="team")
    x.network.remove("a1", recovery_key=key)

    sync(x, b)
    assert (devices(b), texts(b)) == (["b1", "x1"], ["from the new one", "shared"])

    b.remember("later", scope="team")
    archives.flush(b, x)
    assert texts(x) == ["from the new one", "later", "personal, corrected", "shared"]
    archives.of(a).pull()
    assert "later" not in texts(a)


def test_what_the_computer_had_is_kept_and_restoring_again_changes_nothing(
    homes, archives, archived
):
    _, _, key = archived
    homes.open("x").remember("already here")

    x = archives.restored("x", key)
    before = digests(x)
    archives.restored("x", key)

    assert texts(x) == ["already here", "personal, corrected", "shared"]
    assert digests(x) == before


def test_a_retirement_is_restored_and_its_reason_leaves_the_storage_with_a_forget(
    archives, archived
):
    a, _, key = archived
    [entry] = a.retire(a.list(scope="team")[0].id, reason="A quokka ate it")
    archives.flush(a)
    assert archives.restored("x", key).list(retired=True) == [entry]

    a.forget(entry.id)
    archives.flush(a)

    assert files_holding(archives.restored("y", key).home, "quokka") == []


def test_a_lost_last_blob_is_missed_with_no_snapshot(archives, archived):
    a, b, key = archived
    (name,) = archives.blobs(a)
    archives.storage.delete(name)

    x = archives.restored("x", key)

    (problem,) = archives.last.problems
    assert "a blob of team operations is missing" in problem
    assert archives.of(x).verify().problems == archives.of(x).snapshot().problems == [problem]
    archives.flush(b, x)
    assert "shared" in texts(x)


def test_a_damaged_pointer_is_reported_until_the_next_snapshot(archives, archived):
    a, _, key = archived
    archives.of(a).snapshot()
    (name,) = archives.storage.list("pointers")
    archives.storage.put(name, b"damage")

    archives.restored("x", key)

    for problems in (archives.last.problems, archives.of(a).verify().problems):
        assert [problem.startswith(f"{name} is corrupt") for problem in problems] == [True]
    archives.of(a).snapshot()
    assert archives.of(a).verify().problems == []


def test_a_wrong_key_is_refused_and_changes_nothing(homes, archives, archived):
    x = homes.open("x")
    before = digests(x)

    with pytest.raises(ArchiveError, match="is for that recovery key"):
        restore(x, homes.open("s").network.recovery_key(), archives.storage)
    with pytest.raises(InvalidInputError, match="typing mistake"):
        restore(x, archived[2][:-1], archives.storage)

    assert (digests(x), replica_of(x).settings.read().archive) == (before, "")


def test_a_member_of_another_team_must_leave_it_first(homes, archives, archived):
    x, _ = homes.team("x", "y")

    with pytest.raises(NotAllowedError, match="lorelog leave"):
        restore(x, archived[2], archives.storage)


@pytest.mark.parametrize("who", ["b", "b1"])
def test_the_key_of_someone_who_was_removed_admits_nobody(archives, archived, who):
    a, b, _ = archived
    b.remember("b's own")
    archives.of(b, include_me=True).flush()
    a.network.remove(who)
    a.remember("after", scope="team")
    archives.flush(a)

    x = archives.restored("x", b.network.recovery_key())
    assert "a removed one gets none" in archives.last.problems[0]
    sync(x, a)
    archives.of(a).flush()
    archives.of(x).pull()

    assert (devices(a), texts(x)) == (["a1"], ["b's own", "shared"])


def test_someone_who_has_moved_to_a_team_is_restored_into_that_team(homes, archives):
    a, b = homes.open("a"), homes.open("b")
    b.remember("personal")
    archives.of(b, include_me=True).flush()
    join(b, a)
    b.remember("shared", scope="team")
    archives.flush(b)

    x = archives.restored("x", b.network.recovery_key())

    assert (devices(x), texts(x)) == (["a1", "b1", "x1"], ["personal", "shared"])


def test_a_snapshot_outlives_rewrites_and_revives_nothing(archives, archived):
    a, b, key = archived
    doomed = a.remember("wombat", scope="team")
    made = archives.of(a).snapshot()
    assert made.parts == {"roster": 2, "team": 2, "me": 2}
    archives.flush(b)
    b.forget(doomed.id)
    b.remember("later", scope="team")
    archives.flush(b)

    x = archives.restored("x", key, snapshot=made.cid)

    assert (archives.last.problems, texts(x)) == ([], ["later", "personal, corrected", "shared"])


def test_the_pointer_names_the_newest_snapshot(archives, archived, storage):
    a, _, key = archived
    archives.of(a).snapshot()
    newest = archives.of(a).snapshot()

    archives.restored("x", key)
    assert (archives.last.snapshot, len(storage.list("pointers"))) == (newest.cid, 2)

    archives.wait_out_grace(a)
    archives.restored("y", key)
    assert (archives.last.snapshot, len(storage.list("pointers"))) == (newest.cid, 1)


@pytest.mark.parametrize("has_heard", [False, True])
def test_a_removed_device_leaves_the_members_snapshot_and_vectors_usable(archives, has_heard):
    a, a2 = archives.team("a", "a2", embedder=QUICK_MODEL)
    a.remember("We deploy on Tuesdays", scope="team")
    made = archives.of(a).snapshot(vectors=True)
    archives.flush(a2)
    if has_heard:
        a2.network.resign()
        with pytest.raises(NotAllowedError):
            archives.of(a2).snapshot()
    else:
        a.network.remove("a2")
        archives.flush(a)
        notice = heads_of(b"removal\0" + scope_id(a, "roster") + device_of(a2))
        next(archives.storage.root.glob(f"{notice}*")).unlink()
        archives.of(a2).snapshot(vectors=True)
    archives.wait_out_grace(a2)
    assert archives.of(a).verify().problems == []

    archives.restored("x", a.network.recovery_key(), embedder=QUICK_MODEL)
    assert (archives.last.snapshot, archives.last.vectors) == (made.cid, 1)

    archives.wait_out_grace(a)
    archives.restored("y", a.network.recovery_key(), embedder=QUICK_MODEL)
    assert (archives.last.snapshot, archives.last.vectors) == (made.cid, 1)
    assert len(archives.storage.list("pointers")) == 1
    assert len(list(archives.storage.root.glob("vectors-*/*"))) == 1


def test_the_last_pointer_stays_if_the_new_snapshot_does_not_read_back(archives, archived, storage):
    def lose(verb, name):
        if verb == "get" and name.startswith("snapshots"):
            (storage.root / name).unlink()

    a, _, key = archived
    made = archives.of(a).snapshot()
    storage.before = lose
    with pytest.raises(ArchiveError, match="the last stays"):
        archives.of(a).snapshot()
    storage.mend()

    archives.restored("x", key)
    assert (archives.last.snapshot, archives.last.problems) == (made.cid, [])


def test_a_snapshot_needs_no_heads_and_shows_what_a_storage_holds_back(archives, archived, storage):
    a, _, key = archived
    made = archives.of(a).snapshot()
    for name in (*storage.list("heads"), *archives.blobs(a, "me")):
        storage.delete(name)

    x = archives.restored("x", key, snapshot=made.cid)

    assert texts(x) == ["shared"]
    assert "lacks me operations that the snapshot names" in archives.last.problems[0]


def test_a_snapshot_that_is_unknown_or_a_teammates_is_refused(archives, archived):
    _, b, key = archived
    theirs = archives.of(b).snapshot().cid

    with pytest.raises(ArchiveError, match="not addressed to this key"):
        archives.restored("x", key, snapshot=theirs)
    with pytest.raises(InvalidInputError, match="not a snapshot's CID"):
        archives.restored("x", key, snapshot="../heads")


def test_vectors_come_back_and_a_forget_by_anyone_makes_its_own_unreadable(archives):
    a, b = archives.team("a", "b", embedder=QUICK_MODEL)
    texts = ["We deploy on Tuesdays", "Lunch is at noon", "The wombat is fed at six"]
    _, edited, doomed = a.remember_many({"text": text, "scope": "team"} for text in texts)
    a.remember("A personal entry, without consent")
    assert archives.of(a).snapshot(vectors=True).vectors == 3
    archives.flush(b)
    b.edit(edited.id, "Lunch is at one")
    b.forget(doomed.id)
    archives.flush(b)

    x = archives.restored("x", a.network.recovery_key(), embedder=QUICK_MODEL)

    assert (archives.last.vectors, x.status().unembedded) == (1, 1)
    assert x.recall("when is the release?")[0].entry.text == texts[0]
    assert archives.of(a).verify().problems == []


def test_keys_from_before_joining_a_team_reach_the_devices_of_a_restored_computer(homes, archives):
    a, b = homes.open("a"), homes.open("b")
    b.remember("personal")
    archives.of(b, include_me=True).flush()
    archives.join(b, a)
    x = archives.restored("x", b.network.recovery_key())

    archives.join(y := homes.open("y"), x, device=True)

    assert texts(y) == ["personal"]


def test_a_restore_from_a_second_storage_is_refused_and_changes_nothing(memory, archives, tmp_path):
    archives.of(memory).add()
    archives.flush(memory)

    with pytest.raises(NotAllowedError, match="archive remove"):
        restore(memory, memory.network.recovery_key(), tmp_path / "other")

    assert archives.of(memory).status().pending == 0


def test_two_devices_can_make_snapshots_at_once(archives, storage):
    a, a2 = archives.team("a", "a2")

    def interrupt(verb, name):
        if verb == "put" and name.startswith("pointers"):
            storage.mend()
            archives.of(a2).snapshot()

    storage.before = interrupt
    archives.of(a).snapshot()

    assert len(storage.list("pointers")) == 2
