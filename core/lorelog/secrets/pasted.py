"""Finds a secret that was pasted as one thing and lies in several lines or rows.

The rules judge one entry at a time, so of a key in pieces they would refuse only the first piece.
"""

import re
from collections.abc import Iterator, Sequence

from lorelog.secrets.find import find_secret
from lorelog.secrets.randomness import looks_random
from lorelog.secrets.rules import PHRASE_RULES

ARMOURED = re.compile(
    r"-----BEGIN [A-Z ]+-----[ \t]*(?:\n[\w+/=:.,() \t-]*){1,200}?-----END [A-Z ]+-----"
)
APART = "."  # stands in for a piece that cannot be part of a paste
KEY_OPENING = re.compile("|".join(one.pattern for one in PHRASE_RULES if one.name == "private key"))

_KEY_CLOSING = re.compile("----[- ]END |Private-MAC: ")
_KEY_LINE = re.compile(
    r"(?![0-9a-f]{32})[A-Za-z0-9+/]{32}|[A-Za-z0-9+/]=\W{0,4}$"  # base64, and not a hash
    r"|(?:Proc-Type|DEK-Info|Version|Subject|Comment): |^\W*$"
    r"|(?:Encryption|Public-Lines|Private-Lines|Key-Derivation|Argon2-\w+): "  # PuTTY's
)
_SHORT_KEY_LINES = 2  # the last of its body, and a checksum
_FRAGMENT = re.compile(r"(?!\w+://)[!-~]{10,}")


def split_secrets(pieces: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Where each starts and stops among the pieces, and a text of them that the rules refuse."""
    start = 0
    while start < len(pieces):
        head, stop = pieces[start], start + 1
        if KEY_OPENING.search(head) and KEY_OPENING.search(_KEY_CLOSING.split(head)[-1]):
            stop = _end_of_key(pieces, stop)
            if stop > start + 1:
                yield start, stop, "\n".join(pieces[start:stop])
        else:
            while stop < len(pieces) and _is_fragment(pieces[stop]):
                stop += 1
            if tail := "".join(pieces[start + 1 : stop]):  # of a token, or a value under its name
                if find_secret(tail):
                    yield start + 1, stop, tail
                elif text := next(filter(find_secret, (head + tail, f"{head} {tail}")), None):
                    yield start, stop, text
        start = stop


def _end_of_key(pieces: Sequence[str], position: int) -> int:
    """Its lines may each have a bullet or a heading before them, and its end may be missing."""
    opening = position - 1
    while position < len(pieces) and pieces[position] != APART:
        if KEY_OPENING.search(pieces[position]):
            break
        if _KEY_CLOSING.search(pieces[position]):
            return position + 1
        is_part = pieces[position - 1].endswith("\\") or _KEY_LINE.search(pieces[position])
        if not (is_part or _ends_a_body(pieces, opening, position)):
            break
        position += 1
    return position


def _ends_a_body(pieces: Sequence[str], opening: int, position: int) -> bool:
    """Notes that only speak of a key's first and last lines have no body between them."""
    ahead = pieces[position + 1 : position + 1 + _SHORT_KEY_LINES]
    is_near_end = any(_KEY_CLOSING.search(one) or "Private-Lines: " in one for one in ahead)
    return is_near_end and any(map(_KEY_LINE.search, pieces[opening:position]))


def _is_fragment(piece: str) -> bool:
    piece = piece.removeprefix("value: ")
    return bool(_FRAGMENT.fullmatch(piece)) and looks_random(piece) and not find_secret(piece)
