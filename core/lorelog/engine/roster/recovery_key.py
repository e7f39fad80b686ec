"""The recovery key as a person writes it down."""

import base64
import re
from hashlib import sha256

from lorelog.engine.log.keys import SEED_BYTES, Key
from lorelog.errors import InvalidInputError

_PREFIX = "lorelog-key-"


def spell(key: Key) -> str:
    letters = _letters(key.seed)
    return _PREFIX + "-".join(letters[start : start + 7] for start in range(0, len(letters), 7))


def read(text: str) -> Key:
    """Letter case, spaces and hyphens do not matter, and a typing mistake is noticed."""
    letters = re.sub(r"[\s-]", "", text.strip().lower().removeprefix(_PREFIX))
    if re.fullmatch("[a-z2-7]{56}", letters):
        seed = base64.b32decode(letters.upper())[:SEED_BYTES]
        if _letters(seed) == letters:
            return Key(seed)
    raise InvalidInputError("that is not a recovery key; check it for a typing mistake")


def _letters(seed: bytes) -> str:
    return base64.b32encode(seed + sha256(seed).digest()[:3]).decode().lower()
