"""Damaging a home's files, as a failing disk would."""

import apsw


def flip(path, needle, *, occurrence=None):
    """Change one bit in each copy of some bytes in a closed file, or in one of them."""
    needle = needle.encode() if isinstance(needle, str) else needle
    stored, places = bytearray(path.read_bytes()), [-1]
    while (place := stored.find(needle, places[-1] + 1)) >= 0:
        places.append(place)
    assert places[1:], "the file does not hold those bytes"
    for place in places[1:] if occurrence is None else [places[1:][occurrence]]:
        stored[place + len(needle) // 2] ^= 1
    path.write_bytes(stored)


def overwrite(path, start, length):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(bytes(length))


def spoil_run(home, text, column="operations"):
    """Change the run that holds a text, and leave the entry's row. The home may be open."""
    db = apsw.Connection(str(home / "state.db"))
    db.set_busy_timeout(60_000)
    query = f"SELECT number, {column} FROM runs WHERE instr(operations, ?)"
    ((number, value),) = db.execute(query, (text.encode(),)).fetchall()
    place = value.index(text.encode()) if column == "operations" else 0
    spoilt = value[:place] + bytes([value[place] ^ 1]) + value[place + 1 :]
    db.execute(f"UPDATE runs SET {column} = ? WHERE number = ?", (spoilt, number))
    db.close()


def lose_run(home, text):
    db = apsw.Connection(str(home / "state.db"))
    db.execute("DELETE FROM runs WHERE instr(operations, ?)", (text.encode(),))
    assert db.changes() == 1
    db.close()
