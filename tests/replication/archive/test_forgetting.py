from random import Random

import pytest

from lorelog import ArchiveError, limits
from lorelog_replication.storages import Traits
from tests.archives import digests
from tests.builders import files_holding, join, sync, texts


def one_blob_of(archives, memory, *words):
    entries = memory.remember_many({"text": word, "scope": "team"} for word in words)
    archives.flush(memory)
    return entries


def test_a_forget_rewrites_the_blob_with_every_version_and_deletes_the_old_one(memory, archives):
    doomed, kept = one_blob_of(archives, memory, "wombat", "numbat")
    memory.edit(doomed.id, "wombats")
    archives.flush(memory)
    old = archives.blobs(memory)

    memory.forget(doomed.id)
    assert archives.of(memory).status().holding_forgotten == 2
    report = archives.of(memory).flush()

    assert (report.cleansed, report.may_remain) == (2, None)
    assert b"wombat" not in archives.bodies(memory)
    assert set(old).isdisjoint(archives.blobs(memory))
    assert archives.of(memory).entries_in(archives.of(memory).cid_of(kept.id)) == [kept]


@pytest.mark.parametrize("moment", range(1, 16, 2))
def test_when_two_forget_different_entries_of_one_blob_at_once_both_go(archives, storage, moment):
    a, b, c = archives.team("a", "b", "c")
    one, other, _ = one_blob_of(archives, c, "wombat", "numbat", "bilby")
    archives.flush(a, b)
    a.forget(one.id)
    b.forget(other.id)
    requests = iter(range(moment))

    def interrupt(verb, name):
        if next(requests, None) is None:
            storage.mend()
            archives.of(b).flush()

    storage.before = interrupt
    archives.of(a).flush()
    storage.mend()
    assert b"bilby" in archives.bodies(a) + archives.bodies(b)
    archives.flush(a, b, c)

    held = archives.bodies(c)
    assert (b"wombat" in held, b"numbat" in held) == (False, False)
    assert texts(archives.restored("x", c.network.recovery_key())) == texts(c) == ["bilby"]


def test_an_old_blob_that_comes_back_revives_nothing_and_is_erased_again(archives, storage):
    a, b = archives.team("a", "b")
    doomed, _ = one_blob_of(archives, a, "wombat", "numbat")
    (name,) = archives.blobs(a)
    old = storage.get(name)
    a.forget(doomed.id)
    archives.flush(a)

    storage.put(name, old)
    archives.flush(b)

    assert (texts(b), files_holding(b.home, "wombat")) == (["numbat"], [])
    assert name not in archives.blobs(a)


def test_a_forget_reaches_the_file_that_a_killed_flush_left_unfinished(memory, archives, storage):
    one_blob_of(archives, memory, "numbat")
    doomed = memory.remember("wombat", scope="team")
    folder = (storage.root / archives.blobs(memory)[0]).parent
    (unfinished := folder / f".blob.{'0' * 16}.tmp").touch()

    memory.forget(doomed.id)

    assert archives.of(memory).confirm_forgets() == (True, None)
    assert not unfinished.exists()


def test_the_result_says_what_a_storage_may_keep(memory, archives, storage):
    storage.traits = Traits(may_remain="others may have pinned it")
    (doomed,) = one_blob_of(archives, memory, "wombat")
    memory.forget(doomed.id)

    assert archives.of(memory).flush().may_remain == "others may have pinned it"
    assert archives.of(memory).confirm_forgets() == (True, "others may have pinned it")


def test_a_forget_is_not_called_done_while_blobs_are_closed_to_this_computer(homes, archives):
    a, b = homes.open("a"), homes.open("b")
    (doomed,) = one_blob_of(archives, a, "wombat")
    join(b, a)
    sync(a, b)
    b.forget(doomed.id)
    assert not archives.of(b).confirm_forgets()[0]

    archives.flush(a)

    assert archives.of(b).confirm_forgets() == (True, None)


def test_a_forget_that_has_stopped_counting_leaves_the_text_in_the_archive(archives, storage):
    a, b, c = archives.team("a", "b", "c")
    entry, _ = one_blob_of(archives, a, "wombat", "numbat")
    archives.flush(c)
    a.network.remove("c")
    c.forget(entry.id)
    archives.flush(c, b, a, b, a)  # b erases it before hearing of the removal
    storage.requests.clear()

    archives.flush(b, a, b)

    assert storage.requests.keys() == {"list"}
    assert b"wombat" in archives.bodies(a)


def test_nothing_is_left_under_the_former_person_of_a_computer_that_changes_hands(homes, archives):
    a, x = homes.open("a"), homes.open("x")
    former_key = x.network.recovery_key()
    x.remember("personal")
    archives.of(x, include_me=True)
    (doomed,) = one_blob_of(archives, x, "wombat")
    archives.join(x, a, device=True)

    x.forget(doomed.id)
    archives.flush(x, a)

    assert (texts(a), texts(archives.restored("y", former_key))) == (["personal"], [])


def test_a_blob_that_cannot_be_deleted_is_reported_until_it_can_and_rewritten_once(
    memory, archives, storage
):
    def refuse(verb, name):
        if verb == "delete":
            raise ArchiveError("deleting is not allowed")

    doomed, _ = one_blob_of(archives, memory, "wombat", "numbat")
    memory.forget(doomed.id)
    storage.before = refuse
    archive = archives.of(memory)

    assert "not deleted: deleting is not allowed" in archive.flush().problems[0]
    assert (archive.flush().written, archive.status().holding_forgotten) == ([], 1)

    storage.mend()
    archives.flush(memory)
    assert b"wombat" not in archives.bodies(memory)


def test_nothing_is_deleted_unless_its_successor_can_be_read_back(memory, archives, storage):
    def lose(verb, name):
        if verb == "get" and name.startswith("blobs") and name not in old:
            (storage.root / name).unlink()

    doomed, _ = one_blob_of(archives, memory, "wombat", "numbat")
    old = archives.blobs(memory)
    memory.forget(doomed.id)
    storage.before = lose

    with pytest.raises(ArchiveError, match="nothing was deleted"):
        archives.of(memory).flush()

    storage.mend()
    assert b"numbat" in archives.bodies(memory)


def test_a_forget_reaches_what_was_archived_before_joining_a_team(homes, archives):
    b = homes.open("b")
    doomed, _ = one_blob_of(archives, b, "wombat", "numbat")
    (old,) = archives.blobs(b)
    join(b, homes.open("a"))

    b.forget(doomed.id)
    archives.flush(b)

    assert not (archives.storage.root / old).exists()


@pytest.mark.parametrize("seed", range(2))
def test_any_mix_of_writes_forgets_flushes_and_outages_converges(
    archives, storage, seed, monkeypatch
):
    monkeypatch.setattr(limits, "MAX_SMALL_BLOBS", 3)
    random, team, forgotten, written = Random(seed), archives.team("a", "b", "c"), set(), set()

    def attempt(memory):
        try:
            random.choice([archives.of(memory).sync, archives.of(memory).pull])()
        except ArchiveError:
            assert archives.of(memory).status().last_error

    def meddle(verb, name, busy):
        if verb != "get" and random.random() < 0.05:
            raise ArchiveError("the storage is down")
        if verb != "get" and random.random() < 0.1:
            storage.mend()
            attempt(random.choice([other for other in team if other is not busy]))

    for step in range(120):
        memory, choice = random.choice(team), random.random()
        if choice < 0.4:
            written.add(memory.remember(f"fact-{step}.", scope="team").text)
        elif choice < 0.55 and (entries := memory.list()):
            forgotten.add((entry := random.choice(entries)).text)
            memory.forget(entry.id)
        else:
            storage.before = lambda verb, name, busy=memory: meddle(verb, name, busy)
            attempt(memory)
            storage.mend()
    archives.flush(*team, *team)
    restored, held = (
        archives.restored("x", team[0].network.recovery_key()),
        archives.bodies(team[0]),
    )

    assert len({digests(memory)["team"] for memory in (*team, restored)}) == 1
    assert texts(restored) == sorted(written - forgotten)
    assert [text for text in forgotten if text.encode() in held] == []


def test_a_forget_is_not_confirmed_over_a_damaged_blob_that_was_never_read(archives):
    a, b = archives.team("a", "b")
    entry = b.remember("wombat", scope="team")
    archives.flush(b)
    sync(a, b)
    (name,) = archives.blobs(a)
    archives.storage.put(name, archives.storage.get(name)[:-1])

    a.forget(entry.id)

    is_done, reason = archives.of(a).confirm_forgets()
    assert not is_done and name in reason


@pytest.mark.parametrize("forgetter", [0, 1])
def test_a_forget_reaches_a_blob_whose_writer_was_killed_before_noting_it(
    archives, monkeypatch, forgetter
):
    def killed(*_):
        raise KeyboardInterrupt

    a, b = team = archives.team("a", "b")
    a.remember("numbat", scope="team")
    archives.flush(a, b)
    entry = a.remember("wombat", scope="team")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(archives.of(a).state.catalog, "add", killed)
        archives.of(a).flush()
    sync(a, b)

    team[forgetter].forget(entry.id)

    assert archives.of(team[forgetter]).confirm_forgets()[0]
    assert b"wombat" not in archives.bodies(a)


def test_a_forget_reaches_an_edit_that_waits_behind_a_missing_blob(archives, storage):
    a, b = archives.team("a", "b")
    (doomed,) = one_blob_of(archives, a, "wombat")
    archives.flush(b)
    b.remember("numbat", scope="team")
    late = next(storage.root.rglob(archives.of(b).flush().written[0]))
    b.edit(doomed.id, "wombats")
    b.remember("bilby", scope="team")
    archives.flush(b)
    late.unlink()

    a.forget(doomed.id)

    assert archives.of(a).confirm_forgets() == (True, None)
    assert (b"wombat" in archives.bodies(a), b"bilby" in archives.bodies(a)) == (False, True)
