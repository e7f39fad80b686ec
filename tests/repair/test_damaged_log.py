"""A damaged operation goes nowhere, comes back from any good copy, and holds up nothing else."""

import pytest

from lorelog import DamagedError
from lorelog.memory.internals import replica_of, store_of
from lorelog_replication import Archive, repair, restore
from tests.builders import files_holding, sync, texts
from tests.damage import flip, lose_run, spoil_run

FACTS = [f"fact number {number} of the team." for number in range(200)]
VICTIM = FACTS[50]


def remember_all(memory, facts=FACTS):
    return memory.remember_many({"text": text, "scope": "team"} for text in facts)


def agree(_action):
    return True


def restored(homes, memory, storage):
    new = homes.open("x")
    restore(new, memory.network.recovery_key(), storage)
    return texts(new)


@pytest.mark.parametrize("then", ["forgets another entry", "flushes until it compacts"])
def test_a_flipped_bit_never_replaces_a_good_blob(homes, memory, tmp_path, then):
    entries = remember_all(memory)
    with Archive.open(memory, tmp_path / "storage") as archive:
        archive.add()
        archive.flush()
    memory.close()
    flip(memory.home / "state.db", VICTIM)
    memory = homes.open("a")

    with Archive.open(memory) as archive:
        for number in range(34 if "compacts" in then else 0):
            memory.remember(f"later {number}", scope="team")
            archive.flush()
        memory.forget(entries[0].id)
        archive.flush()

    assert set(restored(homes, memory, tmp_path / "storage")) >= set(FACTS[1:])
    assert (memory.get(entries[50].id), memory.verify()) == (entries[50], [])


def test_a_damaged_body_is_not_sent_and_all_around_it_is(homes):
    a, b = homes.team("a", "b")
    remember_all(a)
    spoil_run(a.home, VICTIM)

    assert sync(a, b).errors == []

    assert texts(b) == sorted(set(FACTS) - {VICTIM})
    assert texts(a) == sorted(FACTS)


@pytest.mark.parametrize("column", ["operations", "ids"])
def test_an_ordinary_sync_mends_it_from_a_peer(homes, column):
    a, b = homes.team("a", "b")
    remember_all(a)
    sync(a, b)
    spoil_run(b.home, VICTIM, column)

    replica_of(b).scrub()
    sync(a, b)

    assert (texts(b), b.verify()) == (sorted(FACTS), [])


def test_a_damaged_row_shows_as_the_log_has_it_and_is_shared_so(homes):
    a, b = homes.team("a", "b")
    entry = a.remember(VICTIM, tags=["ops"])
    with replica_of(a).db.write():
        replica_of(a).db.execute("UPDATE entries SET text = 'wrong', tags = 'oqs'")

    assert a.list() == [entry]
    a.share(entry.id)
    sync(a, b)
    assert [(one.text, one.tags) for one in b.list()] == [(VICTIM, ["ops"])]


def test_an_entry_whose_run_cannot_be_found_is_not_said_to_be_retired(memory):
    entry = memory.remember(VICTIM, scope="team")
    memory.remember("a later fact", scope="team")
    with replica_of(memory).db.write():
        replica_of(memory).db.execute(
            "UPDATE runs SET last_seq = 0 WHERE number = (SELECT max(number) - 1 FROM runs)"
        )

    with pytest.raises(DamagedError, match="lorelog repair"):
        memory.retire(entry.id)


def test_entries_survive_the_loss_of_their_row_numbers(homes, memory):
    entries = remember_all(memory)
    spoil_run(memory.home, VICTIM)
    memory.close()
    file = memory.home / "state.db"
    before, table, after = file.read_bytes().rpartition(b"TABLE entries(")
    file.write_bytes(
        before + table + after.replace(b"INTEGER PRIMARY KEY", b"INTEGER QRIMARY JEY", 1)
    )

    report = repair(memory.home)

    assert (report.waiting, texts(homes.open("a"))) == ([entries[50].id], sorted(FACTS))


def test_with_no_good_copy_that_entry_is_named_as_lost_and_the_rest_keep_their_ids(homes, memory):
    entries = remember_all(memory)
    memory.close()
    flip(memory.home / "state.db", VICTIM)
    with pytest.raises(DamagedError, match="run `lorelog repair`"):
        homes.open("a").list()

    assert repair(memory.home).waiting == [entries[50].id]
    report = repair(memory.home, confirm=agree)

    memory = homes.open("a")
    assert (report.lost, report.waiting, memory.verify()) == ([entries[50].id], [], [])
    assert {one.id for one in memory.list()} == {one.id for one in entries} - {entries[50].id}


def test_a_retirement_that_only_its_row_still_has_is_written_again(homes):
    a, b = homes.team("a", "b")
    [entry] = a.retire(a.remember("a fact", scope="team").id, reason=VICTIM)
    spoil_run(a.home, VICTIM)
    a.close()

    repair(a.home, confirm=agree)

    sync(a := homes.open("a"), b)
    assert a.list(retired=True) == b.list(retired=True) == [entry] and a.verify() == []


def test_an_unretirement_that_only_its_row_still_has_is_written_again(homes):
    a, b = homes.team("a", "b")
    [entry] = a.retire(a.remember("a fact", scope="team").id)
    sync(a, b)
    with store_of(a).reading():
        [retirement] = store_of(a).entries.with_id(bytes.fromhex(entry.id)).retirement_list()
    a.unretire(entry.id)
    with replica_of(a).db.write():
        db = replica_of(a).db
        [(number, packed)] = db.rows("SELECT max(number), operations FROM runs")
        spoilt = packed.replace(bytes.fromhex(retirement.id), bytes(32))
        db.execute("UPDATE runs SET operations = ? WHERE number = ?", spoilt, number)
    sync(a, b)
    assert texts(b) == []
    a.close()

    repair(a.home, confirm=agree)

    sync(a := homes.open("a"), b)
    assert (texts(a), texts(b), a.verify()) == (["a fact"], ["a fact"], [])


def test_a_link_that_only_its_table_still_has_is_written_again(homes):
    a, a2 = homes.team("a", "a2")
    original = a.remember("a fact")
    [copy] = a.share(original.id)
    with replica_of(a).db.write():
        for number, packed in replica_of(a).db.rows("SELECT number, operations FROM runs"):
            spoilt = packed.replace(bytes.fromhex(copy.id), bytes(32))
            replica_of(a).db.execute("UPDATE runs SET operations=? WHERE number=?", spoilt, number)
    a.close()

    repair(a.home, confirm=agree)

    sync(a := homes.open("a"), a2)
    assert a.list() == a2.list() == [copy] and a.verify() == []


def test_a_text_that_only_its_row_still_has_is_written_again_under_the_same_id(homes):
    a, b = homes.team("a", "b")
    entry = a.edit(a.remember("first text", scope="team").id, VICTIM, tags=["ops"])
    spoil_run(a.home, VICTIM)

    report = repair(a.home, confirm=agree)
    sync(a, b)

    assert (report.rewritten, report.lost) == ({entry.id: entry.id}, [])
    assert (a.list(), b.list(), a.verify()) == ([entry], [entry], [])


@pytest.mark.parametrize("column", ["signature", "previous"])
def test_a_run_of_its_own_is_put_right_without_any_other_copy(memory, column):
    entries = [memory.remember(text) for text in FACTS[48:53]]
    spoil_run(memory.home, VICTIM, column)

    report = repair(memory.home)

    assert (report.rewritten, report.not_saved, report.waiting) == ({}, [], [])
    assert (memory.list(), memory.verify()) == (entries[::-1], [])


def test_entries_after_a_gap_keep_showing_and_are_written_again_once_someone_agrees(memory):
    entries = [memory.remember(text) for text in FACTS[48:53]]
    memory.forget(entries[0].id)
    lose_run(memory.home, VICTIM)

    assert len(repair(memory.home).waiting) >= 3
    assert texts(memory) == FACTS[49:53]
    report = repair(memory.home, confirm=agree)

    assert set(report.rewritten) == {entry.id for entry in entries[2:]}
    assert (texts(memory), memory.verify()) == (FACTS[49:53], [])


def test_a_teammates_entries_wait_for_them_and_are_not_written_again_as_ours(homes):
    a, b = homes.team("a", "b")
    entries = [a.remember(text, scope="team") for text in FACTS[48:53]]
    sync(a, b)
    lose_run(b.home, VICTIM)

    report = repair(b.home, confirm=agree)
    assert (report.rewritten, report.lost, bool(report.waiting)) == ({}, [], True)
    sync(a, b)

    assert (b.list(), b.verify()) == (entries[::-1], [])


@pytest.mark.parametrize("spoil", [spoil_run, lose_run])
def test_a_forget_erases_an_entry_that_waits_for_a_good_copy(memory, spoil):
    memory.remember("an earlier entry")
    entry = memory.remember(VICTIM)
    spoil(memory.home, VICTIM)
    repair(memory.home)

    memory.forget(entry.id)

    assert texts(memory) == ["an earlier entry"]
    assert files_holding(memory.home, VICTIM[1:]) == []


def test_a_forget_finds_its_entry_though_the_stored_id_is_damaged(memory):
    entry = memory.remember(VICTIM)
    spoil_run(memory.home, VICTIM, "ids")

    memory.forget(entry.id)

    assert (files_holding(memory.home, VICTIM), memory.verify()) == ([], [])


def test_a_lost_forget_is_written_again_so_that_its_entry_does_not_come_back(homes):
    a, b = homes.team("a", "b")
    entry = a.remember("to be forgotten", scope="team")
    sync(a, b)
    a.remember(VICTIM, scope="team")
    a.forget(entry.id)
    lose_run(a.home, VICTIM)

    repair(a.home, confirm=agree)
    sync(a, b)

    assert texts(a) == texts(b) == [VICTIM]


def test_forgetting_an_entry_that_was_written_again_erases_its_original_at_a_peer(homes):
    a, b = homes.team("a", "b")
    a.remember(VICTIM, scope="team")
    later = a.remember("a later entry", scope="team")
    sync(a, b)
    lose_run(a.home, VICTIM)

    a.forget(repair(a.home, confirm=agree).rewritten[later.id])
    sync(a, b)

    assert texts(a) == texts(b) == [VICTIM]


@pytest.mark.parametrize("first", ["the damage", "the original"])
def test_the_personal_original_of_a_shared_entry_does_not_come_back(memory, first):
    order = [VICTIM, "a shared entry"][:: 1 if first == "the damage" else -1]
    entries = {text: memory.remember(text) for text in order}
    (shared,) = memory.share(entries["a shared entry"].id)
    lose_run(memory.home, VICTIM)

    repair(memory.home, confirm=agree)
    assert texts(memory) == ["a shared entry", VICTIM]
    memory.forget(shared.id)

    assert files_holding(memory.home, "a shared entry") == []


def receive_only_what_is_new(receiver, sender):
    """The first part of a sync, before damaged texts are asked for again."""
    ours, theirs = replica_of(receiver), replica_of(sender)
    with theirs.db.read(), ours.db.write():
        scopes = ours.access().scopes.values()
        logs = [log for scope in scopes for log in theirs.runs.tips_in(scope)]
        runs = [run for log in logs for run in theirs.runs.after(log.id)]
        ours.receive_all([(run, None) for run in runs if not ours.runs.holds(run.tip)])


def test_a_damaged_entry_that_another_device_shares_shows_and_goes_as_one_with_its_copy(homes):
    a1, a2 = homes.team("a1", "a2")
    original = a2.remember(VICTIM)
    sync(a1, a2)
    assert texts(a1) == [VICTIM]
    spoil_run(a1.home, VICTIM)
    (copy,) = a2.share(original.id)
    receive_only_what_is_new(a1, a2)

    assert [entry.id for entry in a1.list()] == [copy.id]
    assert texts(a1, scope="me") == []
    a1.forget(original.id)
    sync(a1, a2)

    assert texts(a1) == texts(a2) == []


def test_a_damaged_edit_that_a_shared_copy_lacks_still_shows(homes):
    a1, a2 = homes.team("a1", "a2")
    original = a2.remember("as it was shared")
    sync(a1, a2)
    a1.edit(original.id, VICTIM)
    spoil_run(a1.home, VICTIM)
    a2.share(original.id)
    receive_only_what_is_new(a1, a2)

    assert texts(a1) == ["as it was shared", VICTIM]
