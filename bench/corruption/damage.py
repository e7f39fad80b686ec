"""The ways in which a disk, a crash or a slip of the hand damages a file."""

from collections.abc import Callable
from pathlib import Path
from random import Random

_SECTOR_BYTES = (512, 4096, 16384)
_HEADER_BYTES = 100  # of an SQLite file


def damage_some_file(home: Path, random: Random) -> tuple[Path, str]:
    """Half of the time it is `state.db`, which holds the most. Returns the file and the way."""
    files = sorted(path for path in home.rglob("*") if path.is_file() and path.stat().st_size)
    path = home / "state.db" if random.random() < 0.5 else random.choice(files)
    (way,) = random.choices(list(_WAYS), list(_WAYS.values()))
    content = bytearray(path.read_bytes())
    if way is _delete:
        path.unlink()
    else:
        way(content, random)
        path.write_bytes(content)
    return path.relative_to(home), way.__name__.strip("_").replace("_", " ")


def _flip_a_bit(content: bytearray, random: Random) -> None:
    content[_used_place(content, random)] ^= 1 << random.randrange(8)


def _flip_many_bits(content: bytearray, random: Random) -> None:
    for _ in range(random.randint(2, 20)):
        _flip_a_bit(content, random)


def _flip_each_copy_of_a_text(content: bytearray, random: Random) -> None:
    """As no disk would, so that the log and the entry's row are wrong alike."""
    text, bit = b"number %d " % random.randrange(100), 1 << random.randrange(5)
    if text in content:
        content[:] = content.replace(text, bytes([text[0] ^ bit]) + text[1:])
    else:
        _flip_a_bit(content, random)


def _zero_a_sector(content: bytearray, random: Random) -> None:
    sector = _sector(content, random)
    content[sector] = bytes(len(content[sector]))


def _scramble_a_sector(content: bytearray, random: Random) -> None:
    sector = _sector(content, random)
    content[sector] = random.randbytes(len(content[sector]))


def _zero_the_header(content: bytearray, _: Random) -> None:
    content[:_HEADER_BYTES] = bytes(len(content[:_HEADER_BYTES]))


def _cut_short(content: bytearray, random: Random) -> None:
    del content[random.randrange(len(content)) :]


def _empty(content: bytearray, _: Random) -> None:
    content.clear()


def _delete(content: bytearray, _: Random) -> None:
    content.clear()


def _used_place(content: bytearray, random: Random) -> int:
    """Most of a small database is empty space, in which damage would test nothing."""
    places = [random.randrange(len(content)) for _ in range(200)]
    return next((place for place in places if content[place]), places[0])


def _sector(content: bytearray, random: Random) -> slice:
    size = random.choice(_SECTOR_BYTES)
    start = _used_place(content, random) // size * size
    return slice(start, start + size)


_WAYS: dict[Callable[[bytearray, Random], None], int] = {
    _flip_a_bit: 8,
    _flip_many_bits: 3,
    _flip_each_copy_of_a_text: 1,
    _zero_a_sector: 3,
    _scramble_a_sector: 3,
    _zero_the_header: 1,
    _cut_short: 2,
    _empty: 1,
    _delete: 1,
}
