"""Damage to a home must not reach its archive."""

from dataclasses import replace
from random import Random

import pytest

from lorelog import limits
from lorelog.entries.content import EntryKind
from lorelog.errors import DamagedError
from lorelog.memory.internals import replica_of
from lorelog_replication import Archive
from lorelog_replication.archive.catalog import BlobState
from tests.archives import scope_id
from tests.builders import texts


def fill(archives, memory, count):
    entries = memory.remember_many({"text": f"fact {n}.", "scope": "team"} for n in range(count))
    archives.flush(memory)
    return entries


def flip_a_bit_of(memory, text):
    db, wrong = replica_of(memory).db, bytes([text[0] ^ 1]) + text[1:]
    with db.write():
        query = "SELECT number, operations FROM runs WHERE instr(operations, ?)"
        ((number, packed),) = db.rows(query, text)
        db.execute(
            "UPDATE runs SET operations = ? WHERE number = ?", packed.replace(text, wrong), number
        )


def restored_texts(archives, memory, name="x"):
    return texts(archives.restored(name, memory.network.recovery_key()))


def test_a_forget_beside_a_damaged_entry_keeps_the_archives_good_copy(archives):
    a, b = archives.team("a", "b")
    doomed, *kept = fill(archives, a, 200)
    flip_a_bit_of(a, b"fact 77.")

    a.forget(doomed.id)

    assert archives.of(a).confirm_forgets() == (True, None)
    archives.flush(b)
    assert restored_texts(archives, a) == texts(b) == sorted(entry.text for entry in kept)
    assert b"fact 0." not in archives.bodies(a)


def test_compacting_beside_a_damaged_entry_keeps_the_archives_good_copy(memory, archives):
    entries = fill(archives, memory, 200)
    flip_a_bit_of(memory, b"fact 77.")

    for number in range(34):
        entries.append(memory.remember(f"later {number}", scope="team"))
        archives.flush(memory)
    archives.wait_out_grace(memory)

    assert len(archives.blobs(memory)) < 5
    assert restored_texts(archives, memory) == sorted(entry.text for entry in entries)


def test_a_run_that_is_not_authentic_is_never_put(memory, archives, monkeypatch):
    get = replica_of(memory).runs.get

    def altered(number):
        run = get(number)
        return replace(run, packed=run.packed.replace(b"wombat", b"combat"))

    memory.remember("wombat", scope="team")
    monkeypatch.setattr(replica_of(memory).runs, "get", altered)

    with pytest.raises(DamagedError, match="lorelog repair"):
        archives.of(memory).flush()

    assert archives.blobs(memory) == []


def test_a_rewrite_carries_over_a_body_that_this_computer_refuses(homes, archives):
    class Fussy:
        version = 1

        def refusals(self, run):
            return {i: "fussy" for i, body in enumerate(run.columns.bodies) if b"fact 1." in body}

    a, b = homes.open("a"), homes.open("b", policy=Fussy())
    archives.join(b, a)
    doomed, *_ = fill(archives, a, 3)
    archives.flush(b)

    b.forget(doomed.id)

    assert archives.of(b).confirm_forgets() == (True, None)
    assert (texts(b), restored_texts(archives, a)) == (["fact 2."], ["fact 1.", "fact 2."])


def test_an_edit_that_a_flipped_bit_indexes_as_a_forget_erases_nothing(memory, archives):
    doomed, edited = fill(archives, memory, 2)
    memory.edit(edited.id, "edited")
    archives.flush(memory)
    memory.forget(doomed.id)
    with replica_of(memory).db.write():
        replica_of(memory).db.execute(
            "UPDATE headers SET kind = kind | 1 WHERE kind = ?", EntryKind.EDIT
        )

    archives.flush(memory)

    assert b"fact 1." in archives.bodies(memory)
    assert restored_texts(archives, memory) == ["edited"]


@pytest.mark.parametrize("blob_state", list(BlobState))
def test_no_state_in_the_catalog_deletes_the_only_copy(memory, archives, storage, blob_state):
    def watch(verb, name):
        if verb == "delete" and name.startswith("blobs"):
            assert archives.bodies(memory).count(b"fact 0.") > 1

    fill(archives, memory, 2)
    state = archives.of(memory).state
    with state.db.write():
        state.catalog.set_state(archives.blobs(memory), blob_state)
    storage.before = watch

    archives.of(memory).sync()
    archives.wait_out_grace(memory)

    assert restored_texts(archives, memory) == ["fact 0.", "fact 1."]


def test_a_catalog_that_claims_too_much_for_a_successor_deletes_nothing(memory, archives):
    fill(archives, memory, 2)
    (old,) = archives.blobs(memory)
    memory.remember("later", scope="team")
    archives.flush(memory)
    (other,) = set(archives.blobs(memory)) - {old}
    state, scope = archives.of(memory).state, scope_id(memory, "team")
    with replica_of(memory).db.read(), state.db.write():
        (log,) = replica_of(memory).runs.tips_in(scope)
        state.catalog.add(other, scope, 100, list(replica_of(memory).runs.after(log.id)))
        state.catalog.set_state([old], BlobState.SUPERSEDED)

    archives.wait_out_grace(memory)

    assert old in archives.blobs(memory)


COLUMNS = {
    "blobs": ("name", "scope", "size", "state"),
    "spans": ("blob", "log", "first_seq", "last_seq", "ids", "holdings"),
    "keys": ("secret", "scope", "after", "own_epoch"),
    "heads": ("name", "device", "head"),
    "sightings": ("name", "elapsed_us"),
    "facts": ("value",),
}


@pytest.mark.parametrize("table", COLUMNS)
def test_flipped_bits_in_the_state_lose_nothing_and_hide_no_forgotten_text(
    memory, archives, storage, table
):
    def flipped(value):
        if isinstance(value, int):
            return value ^ 1 << random.randrange(8)
        data = bytearray(value.encode() if isinstance(value, str) else value)
        data[random.randrange(len(data))] ^= 1 << random.randrange(7)
        return data.decode() if isinstance(value, str) else bytes(data)

    random, entries, db = Random(0), fill(archives, memory, 8), archives.of(memory).state.db
    for column in COLUMNS[table]:
        with db.write():
            for value in set(db.column(f"SELECT {column} FROM {table}")) - {None}:
                update = f"UPDATE OR IGNORE {table} SET {column} = ? WHERE {column} = ?"
                db.execute(update, flipped(value), value)
        memory.forget((doomed := entries.pop(0)).id)
        entries.append(memory.remember(f"after {column}", scope="team"))

        with Archive.open(memory, storage) as archive:
            archive.status()
            assert archive.confirm_forgets() == (True, None)
        assert doomed.text.encode() not in archives.bodies(memory)

    assert restored_texts(archives, memory) == sorted(entry.text for entry in entries)


def test_a_state_that_was_lost_deletes_nothing_early_and_writes_no_blob_again(
    memory, archives, storage, monkeypatch
):
    monkeypatch.setattr(limits, "MAX_SMALL_BLOBS", 3)
    for word in "abcd":
        memory.remember(word, scope="team")
        archives.flush(memory)
    before = archives.objects()
    archives.close()
    for path in memory.home.glob("archive.db*"):
        path.unlink()

    with Archive.open(memory, storage) as archive:
        assert (archive.flush().written, archives.objects()) == ([], before)
        memory.remember("e", scope="team")
        assert archive.flush().problems == []

    assert restored_texts(archives, memory) == list("abcde")


def test_a_log_that_has_lost_operations_takes_them_back_and_costs_the_archive_none(homes, archives):
    a = homes.open("a")
    doomed, _ = fill(archives, a, 2)
    older = homes.copy(a, "z9")
    for word in "abc":
        a.remember(word, scope="team")
        archives.of(a).snapshot()
    archives.close()
    for path in older.home.glob("archive.db*"):
        path.unlink()
    for path in a.home.glob("archive.db*"):
        (older.home / path.name).write_bytes(path.read_bytes())

    older.forget(doomed.id)
    assert archives.of(older).confirm_forgets() == (True, None)
    archives.wait_out_grace(older)

    assert texts(older) == restored_texts(archives, a) == ["a", "b", "c", "fact 1."]


def test_former_personal_blobs_stay_if_an_entry_of_theirs_was_not_carried_over(homes, archives):
    a, x = homes.open("a"), homes.open("x")
    former_key = x.network.recovery_key()
    x.remember("kept")
    archives.of(x, include_me=True).flush()
    older = homes.copy(x, "z9")
    x.remember("only in the archive")
    archives.flush(x)
    archives.close()
    for path in x.home.glob("archive.db*"):
        (older.home / path.name).write_bytes(path.read_bytes())

    archives.join(older, a, device=True)
    archives.of(older, include_me=True).flush()

    assert texts(archives.restored("y", former_key)) == ["kept", "only in the archive"]
    assert "out of reach" in archives.of(older).confirm_forgets()[1]
