"""A reader key as it is written in a variable. Hooks check it too, so this imports little."""

import base64
import os
import re
from hashlib import sha256
from typing import NamedTuple

from lorelog.base import paths
from lorelog.errors import InvalidInputError

_PREFIX = "lorelog-reader-"
_SEED, _NETWORK, _STORAGE = slice(0, 32), slice(32, 64), slice(64, None)
_CHECK_BYTES = 4


class ReaderKey(NamedTuple):
    seed: bytes  # of the Ed25519 key to which members address the archive's heads
    network: bytes
    storage: str

    def __repr__(self) -> str:
        return "ReaderKey(...)"

    def spell(self) -> str:
        data = self.seed + self.network + os.fsencode(self.storage)
        checked = data + sha256(data).digest()[:_CHECK_BYTES]
        return _PREFIX + base64.b32encode(checked).decode().lower().rstrip("=")


def given() -> ReaderKey:
    """The key in the environment. No message repeats any of it."""
    text = paths.reader_key()
    if not text:
        raise InvalidInputError(f"this is a reader's home, and {paths.READER_KEY} is not set")
    letters = text.removeprefix(_PREFIX).upper()
    if re.fullmatch("[A-Z2-7]+", letters) and len(letters) % 8 not in (1, 3, 6):
        data = base64.b32decode(letters + "=" * (-len(letters) % 8))[:-_CHECK_BYTES]
        key = ReaderKey(data[_SEED], data[_NETWORK], os.fsdecode(data[_STORAGE]))
        if key.storage and key.spell() == text:
            return key
    raise InvalidInputError(
        f"{paths.READER_KEY} is not a whole reader key; set it to all that "
        "`lorelog reader-key create` printed, or unset it"
    )
