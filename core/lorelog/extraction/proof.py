"""What a host's transcript says of who wrote a prompt.

The hook's event says nothing of it: Claude Code sends the same one for a script, a timer and
another agent. Its transcript tells them apart. The format is not promised, so a line that does not
fit proves nothing, and neither do the other hosts' transcripts.
"""

from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import Any

import msgspec

from lorelog.extraction.waiting import WaitingTurn


class Author(Enum):
    USER = auto()  # at the keyboard
    OTHER = auto()
    UNKNOWN = auto()


def author_of(turn: WaitingTurn) -> Author:
    if turn.agent != "claude-code" or not turn.transcript:
        return Author.UNKNOWN
    words, authors = [*turn.asked, *turn.typed.splitlines()], set()
    with suppress(OSError, ValueError):
        for line in _lines_with((turn.key or '"user"').encode(), Path(turn.transcript)):
            with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                record = msgspec.json.decode(line)
                # Whatever comes in during a turn has that turn's id too, so the words must match.
                if record["type"] == "user" and all(map(_text(record).__contains__, words)):
                    authors.add(_author(record))
    return authors.pop() if len(authors) == 1 else Author.UNKNOWN


def _lines_with(marker: bytes, path: Path) -> list[bytes]:
    if not path.is_file():
        return []
    with path.open("rb") as file:
        return [line for line in file if marker in line]


def _text(record: Any) -> str:
    content = record["message"]["content"]
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if block["type"] == "text")


def _author(record: Any) -> Author:
    source, origin = record.get("promptSource"), (record.get("origin") or {}).get("kind", "human")
    if record.get("isMeta") or record.get("isSidechain") or source == "system" or origin != "human":
        return Author.OTHER
    return Author.USER if source == "typed" else Author.UNKNOWN
