"""Searching a file whose encoding is not known, by reading it in each that editors commonly write.

Read in a wrong one, a file shows no forgotten text, and so is left as it is.
"""

import re
from collections.abc import Callable
from contextlib import suppress

# Each with the number of bytes to pass over, since a file may change its encoding part-way.
_READINGS = (
    ("utf-8", 0), ("cp1252", 0), ("utf-32-le", 0), ("utf-32-be", 0),
    ("utf-16-le", 0), ("utf-16-be", 0), ("utf-16-le", 1), ("utf-16-be", 1),
)  # fmt: skip
_CONTROL = re.compile("[\0-\x08\x0e-\x1a\x1c-\x1f]")


def cleaned_bytes(content: bytes, cleaned: Callable[[str], str]) -> bytes:
    """Every byte that is not erased stays as it was."""
    for codec, skipped in _READINGS:
        width = len("\n".encode(codec))
        if width > 1 and b"\0" not in content and _is_text(content, "utf-8"):
            break
        end = len(content) - (len(content) - skipped) % width
        errors = "surrogateescape" if width == 1 else "surrogatepass"
        with suppress(UnicodeDecodeError):
            text = content[skipped:end].decode(codec, errors)
            content = content[:skipped] + cleaned(text).encode(codec, errors) + content[end:]
    return content


def is_searchable(content: bytes, *, for_ascii: bool) -> bool:
    """Whether it is plain text, in which a copy would show. Legacy encodings agree on ASCII."""
    if b"\0" not in content:
        return _is_text(content, "latin-1" if for_ascii else "utf-8")
    wide = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
    return any(_is_text(content, codec) and "\n" in content.decode(codec) for codec in wide)


def _is_text(content: bytes, codec: str) -> bool:
    with suppress(UnicodeDecodeError):
        return not _CONTROL.search(content.decode(codec))
    return False
