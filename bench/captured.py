"""Made-up sessions of an agent, put in a home's spool as its hooks would put them."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from lorelog.base.times import now_us
from lorelog.sessions.spool import Spool

_SESSION_EVENTS, _TURN_EVENTS = 200, 10
_REPLY_TEXTS = 5


def capture(home: Path, count: int, folder: Path, texts: Iterator[str]) -> None:
    """Each turn is a prompt, eight tool calls and a reply. Events are a second apart."""
    spool, start_us = Spool(str(home)), now_us() - count * 10**6
    for number in range(count):
        event: dict[str, object] = {"kind": "tool", "tool": "Bash", "summary": next(texts)[:80]}
        if number % _TURN_EVENTS == 0:
            event = {"kind": "prompt", "text": next(texts)}
        elif (number + 1) % _TURN_EVENTS == 0:
            event = {"kind": "reply", "text": " ".join(islice(texts, _REPLY_TEXTS))}
        session, at_us = f"{start_us}-{number // _SESSION_EVENTS:06}", start_us + number * 10**6
        spool.put(
            event | {"agent": "codex", "session": session, "at_us": at_us, "cwd": str(folder)}
        )
