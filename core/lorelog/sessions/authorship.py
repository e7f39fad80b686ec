"""What a host's transcript says of who wrote a prompt.

Claude Code sends the same event for a person, a script, a timer and another agent, and the event
does not always say which. Its transcript does. The format is not promised, so a line that does not
fit proves nothing, and neither do the other hosts' transcripts.
"""

from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import Any

import msgspec

from lorelog.sessions.usage import lines_with
from lorelog.sessions.waiting import WaitingTurn


class Author(Enum):
    USER = auto()  # at the keyboard
    OTHER = auto()
    UNKNOWN = auto()


def author_of(turn: WaitingTurn) -> Author:
    words = [*turn.asked, *turn.typed.splitlines()]
    prompts = _prompts(turn.agent, turn.transcript, turn.key)
    # Whatever comes in during a turn has that turn's id too, so the words must match.
    authors = {author for text, author in prompts if all(word in text for word in words)}
    return authors.pop() if len(authors) == 1 else Author.UNKNOWN


def prompts_by_others(agent: str, transcript: str | None) -> set[str]:
    """The texts of a session's prompts that its user did not write."""
    prompts = _prompts(agent, transcript, None)
    return {text.strip() for text, author in prompts if author == Author.OTHER}


def _prompts(agent: str, transcript: str | None, key: str | None) -> Iterator[tuple[str, Author]]:
    if agent != "claude-code" or not transcript:
        return
    for line in lines_with((key or '"user"').encode(), [Path(transcript)]):
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            if (record := msgspec.json.decode(line))["type"] == "user":
                yield _text(record), author_in(record)


def _text(record: Any) -> str:
    content = record["message"]["content"]
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if block["type"] == "text")


def author_in(record: Any) -> Author:
    """Who wrote a line that Claude Code files as the user's."""
    source, origin = record.get("promptSource"), (record.get("origin") or {}).get("kind", "human")
    is_marked = any(map(record.get, ("isMeta", "isSidechain", "isCompactSummary", "wakeupSource")))
    if is_marked or source == "system" or origin != "human":
        return Author.OTHER
    return Author.USER if source == "typed" else Author.UNKNOWN
