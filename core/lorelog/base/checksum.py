"""Checksums of database rows, to notice when a disk changes one. Hooks import this."""

from zlib import crc32

import msgpack


def checksum(*values: object) -> int:
    """A migration may call it too."""
    return crc32(msgpack.packb(values))


def is_unchanged(row: tuple[object, ...]) -> bool:
    """For a whole row of the table of entries: its number, its other values and its checksum."""
    return row[-1] in (checksum(*row[1:-1]), None)
