"""Nothing new is signed from an entry whose operation is damaged."""

import pytest

from lorelog.errors import DamagedError
from tests.builders import files_holding


@pytest.mark.parametrize("damaged", [b"first quokka", b"second quokka"])
def test_an_entry_with_a_damaged_version_can_only_be_forgotten(homes, damaged):
    memory = homes.open("a")
    id = memory.remember("first quokka").id
    memory.edit(id, "second quokka")
    db = memory.replica.db
    with db.write():
        for number, packed in db.rows("SELECT number, operations FROM runs"):
            flipped = packed.replace(damaged, damaged.title())
            db.execute("UPDATE runs SET operations = ? WHERE number = ?", flipped, number)

    for write in (lambda: memory.edit(id, tags="x"), lambda: memory.share(id)):
        with pytest.raises(DamagedError, match="lorelog repair"):
            write()

    memory.forget(id)
    assert (memory.list(), files_holding(memory.home, "uokka")) == ([], [])
