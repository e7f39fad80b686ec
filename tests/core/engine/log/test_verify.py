import pytest

from lorelog import StoreError
from lorelog.memory.internals import replica_of
from tests.builders import sync


def flip(memory, needle, *, occurrence=0):
    """Change one bit in the database file, as a failing disk would."""
    memory.close()
    path = memory.home / "state.db"
    stored = bytearray(path.read_bytes())
    position = -1
    for _ in range(occurrence + 1):
        position = stored.index(needle, position + 1)
    stored[position + len(needle) // 2] ^= 1
    path.write_bytes(stored)


@pytest.fixture
def replica_and_entry(homes):
    """A peer's copy of ten entries that came in one run, and the fourth of them."""
    a, b = homes.team("a", "b")
    entries = a.remember_many({"text": f"fact number {n}.", "scope": "team"} for n in range(10))
    sync(a, b)
    assert b.verify() == []
    return b, entries[3]


@pytest.mark.parametrize("occurrence", [0, 1], ids=["one copy", "the other copy"])
def test_a_flipped_byte_in_the_text_names_the_operation(homes, replica_and_entry, occurrence):
    memory, entry = replica_and_entry

    flip(memory, entry.text.encode(), occurrence=occurrence)

    assert [fault.operation for fault in homes.open("b").verify()] == [entry.id]


def test_a_flipped_kind_names_the_operation(homes, replica_and_entry):
    memory, entry = replica_and_entry

    flip(memory, b"\xc4\x0a" + b"\1" * 9)

    assert [fault.operation for fault in homes.open("b").verify()] == [entry.id]


@pytest.mark.parametrize("column", ["previous", "signature", "ids", "operations"])
def test_damage_to_any_part_of_a_run_names_an_operation_in_it(replica_and_entry, column):
    memory, _ = replica_and_entry
    ids, db = {entry.id for entry in memory.list()}, replica_of(memory).db
    with db.write():
        ((number, value),) = db.rows(f"SELECT max(number), {column} FROM runs")
        damaged = bytes([value[0] ^ 1]) + value[1:]
        db.execute(f"UPDATE runs SET {column} = ? WHERE number = ?", damaged, number)

    assert {fault.operation for fault in memory.verify()} & ids


def test_rebuild_keeps_the_good_text_when_the_log_is_what_is_damaged(homes, replica_and_entry):
    memory, entry = replica_and_entry
    flip(memory, b"\xc4\x0a" + b"\1" * 9)

    with pytest.raises(StoreError, match="lorelog repair"):
        homes.open("b").rebuild()
    assert homes.open("b").get(entry.id) == entry


def test_rebuild_mends_a_damaged_entry_table(replica_and_entry):
    memory, entry = replica_and_entry
    with replica_of(memory).db.write():
        replica_of(memory).db.execute(
            "UPDATE entries SET text = 'wrong' WHERE text = ?", entry.text
        )
    assert "differs from the log" in memory.verify()[0].problem

    memory.rebuild()

    assert (memory.verify(), memory.get(entry.id)) == ([], entry)
