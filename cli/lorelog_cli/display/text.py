"""Small pieces of wording."""

import re
from datetime import datetime

SHORT_ID_CHARS = 12

# What could move a terminal's cursor, change its state, or reverse the direction of text.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str, *, one_line: bool = False) -> str:
    """Text that a terminal shows and does not obey."""
    text = " ".join(text.splitlines()) if one_line else text.replace("\r\n", "\n")
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def plain_json(text: str) -> str:
    """The same value. JSON's own escapes cover only the controls of ASCII."""
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def short(id: str) -> str:
    return id[:SHORT_ID_CHARS]


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length].rstrip()}…"


def counted(count: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


def local_time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def fields(rows: list[tuple[str, object]]) -> str:
    """Labelled values in two columns. Those that are empty are left out."""
    shown = [(label, value) for label, value in rows if value]
    width = max(len(label) for label, _ in shown)
    return "\n".join(f"{label:<{width}}  {value}" for label, value in shown)
