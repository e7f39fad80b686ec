"""Token counts, read from an agent's own transcript. No host promises that format, so a line that
does not fit is passed over. Nothing but the counts is kept.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from lorelog.base.encoding import prepared
from lorelog.sessions.records import TokenUsage

Counts = tuple[object, TokenUsage]  # Of those with the same key, only the largest counts.


def count_tokens(agent: str, transcript: str) -> TokenUsage | None:
    if agent not in _FORMATS:
        return None
    marker, read = _FORMATS[agent]
    subagents = Path(transcript.removesuffix(".jsonl"), "subagents")
    paths = [Path(transcript)]
    with suppress(OSError):
        paths += subagents.glob("*.jsonl")
    largest: dict[object, TokenUsage] = {}
    for line in lines_with(marker, paths):
        with suppress(msgspec.MsgspecError, LookupError, TypeError, AttributeError, RecursionError):
            key, tokens = read(msgspec.json.decode(line))
            largest[key] = max(tokens, largest.get(key, tokens), key=_total)
    if not largest:
        return None
    return TokenUsage(*map(sum, zip(*map(msgspec.structs.astuple, largest.values()), strict=True)))


def lines_with(marker: bytes, paths: Iterable[Path]) -> Iterator[bytes]:
    """A transcript that is missing or cannot be read is passed over."""
    for path in paths:
        with suppress(OSError, ValueError):
            if path.is_file():
                with path.open("rb") as file:
                    yield from (line for line in file if marker in line)


def _claude_code(line: Any) -> Counts:
    """One reply can span several lines that repeat its usage."""
    message, usage = line["message"], line["message"]["usage"]
    fresh = usage["input_tokens"] + (usage.get("cache_creation_input_tokens") or 0)
    tokens = _tokens(fresh, usage["output_tokens"], usage.get("cache_read_input_tokens"))
    return (message.get("id") or line["uuid"], line.get("requestId")), tokens


def _codex(line: Any) -> Counts:
    """Each line has the running totals."""
    usage = line["payload"]["info"]["total_token_usage"]
    cached = usage.get("cached_input_tokens") or 0
    return None, _tokens(usage["input_tokens"] - cached, usage["output_tokens"], cached)


def _gemini(line: Any) -> Counts:
    usage = line["tokens"]
    cached, output = usage.get("cached") or 0, usage["output"] + (usage.get("thoughts") or 0)
    return line.get("id") or object(), _tokens(usage["input"] - cached, output, cached)


def _tokens(fresh: object, output: object, cached: object) -> TokenUsage:
    return msgspec.convert(
        {"input": fresh, "output": output, "cached": cached or 0}, prepared(TokenUsage)
    )


def _total(tokens: TokenUsage) -> int:
    return tokens.input + tokens.output + tokens.cached


_FORMATS: dict[str, tuple[bytes, Callable[[Any], Counts]]] = {
    "claude-code": (b'"usage"', _claude_code),
    "codex": (b'"total_token_usage"', _codex),
    "gemini": (b'"tokens"', _gemini),
}
