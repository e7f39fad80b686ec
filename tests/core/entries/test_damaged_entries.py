"""Damage to an entry's operation, from which nothing new is signed, or to its row in the table."""

import pytest

from lorelog import StoreError
from lorelog.errors import DamagedError
from lorelog.memory.internals import replica_of
from tests.builders import files_holding, texts


@pytest.mark.parametrize("damaged", [b"first quokka", b"second quokka"])
def test_an_entry_with_a_damaged_version_can_only_be_forgotten(homes, damaged):
    memory = homes.open("a")
    id = memory.remember("first quokka").id
    memory.edit(id, "second quokka")
    db = replica_of(memory).db
    with db.write():
        for number, packed in db.rows("SELECT number, operations FROM runs"):
            flipped = packed.replace(damaged, damaged.title())
            db.execute("UPDATE runs SET operations = ? WHERE number = ?", flipped, number)

    for write in (
        lambda id: memory.edit(id, tags="x"),
        memory.share,
        memory.retire,
        memory.confirm,
    ):
        with pytest.raises(DamagedError, match="lorelog repair"):
            write(id)

    memory.forget(id)
    assert (memory.list(), files_holding(memory.home, "uokka")) == ([], [])


def test_damaged_text_in_the_table_gets_one_line_and_is_rebuilt(memory):
    memory.remember("fact")
    with replica_of(memory).db.write():
        replica_of(memory).db.execute("UPDATE entries SET text = CAST(x'ff' AS TEXT)")

    with pytest.raises(StoreError, match="lorelog repair"):
        memory.list()
    assert "the database is damaged" in str(memory.verify())
    memory.rebuild()
    assert texts(memory) == ["fact"]
