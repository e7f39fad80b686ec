"""The engine's part in other commands and in the MCP tools. A home without one imports none."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Unpack

from lorelog import Entry, InvalidInputError, LorelogError, Memory, StoreError
from lorelog.base.home import Home
from lorelog.entries.entry import Hits
from lorelog.entries.filters import Filters
from lorelog.settings.file import SettingsFile
from lorelog_cli.display import engine as display

if TYPE_CHECKING:
    from lorelog_replication.outside.engine import Engine


def is_on() -> bool:
    return SettingsFile(Home.open(None).settings).read().engine == "memwal"


def announcement(*, is_seen: bool = True) -> str | None:
    """What to say until a person has seen it, where only a setting has turned the engine on."""
    with suppress(LorelogError):  # The command itself reports what is wrong.
        if is_on():
            with Memory.open() as memory, _briefly(memory) as engine:
                if not engine.is_disclosed:
                    if is_seen:
                        engine.note_disclosure()
                    return display.turned_on(engine)
    return None


def send_if_due() -> str | None:
    """What a service does after a write, in case none does. Returns why it failed, if so."""
    try:
        if not is_on():
            return None
        with Memory.open() as memory, _briefly(memory) as engine:
            engine.mirror.sync(engine.memwal.call_seconds / 2)
            failure = engine.mirror.failure
    except LorelogError as error:
        failure = str(error)
    return failure


def recall(
    memory: Memory,
    query: str,
    limit: int,
    project: str | os.PathLike[str] | None,
    max_distance: float | None = None,
    **filters: Unpack[Filters],
) -> tuple[Hits, Mapping[str, float]]:
    """The hits, and by id the distances of those that MemWal found."""
    if memory.replica.settings.read().engine != "memwal":
        if max_distance is not None:
            raise InvalidInputError("a maximum distance is MemWal's; see `lorelog engine --help`")
        return memory.recall(query, limit=limit, project=project, **filters), {}
    from lorelog_replication.outside import OutsideError

    try:
        with _briefly(memory) as engine:
            hits = engine.recall(
                query, limit=limit, max_distance=max_distance, project=project, **filters
            )
        return hits, hits.distances
    except (OutsideError, StoreError) as error:
        local = memory.recall(query, limit=limit, project=project, **filters)
        local.notice = "; ".join(filter(None, (f"MemWal was left out: {error}", local.notice)))
        return local, {}


def blob_ids(memory: Memory, entry: Entry) -> list[str] | None:
    """None without an engine."""
    if memory.replica.settings.read().engine == "memwal":
        with suppress(LorelogError), _briefly(memory) as engine:
            return engine.blob_ids(entry)
    return None


def may_remain(memory: Memory, ids: Iterable[str]) -> str | None:
    """What a forget cannot reach. It holds after the engine is turned off, too."""
    if not any(memory.home.glob("mirror-*.db")):
        return None
    from lorelog_replication.outside.accounts import sent_among

    try:
        sent = sent_among(memory, ids)
    except StoreError as error:
        return f"If it was sent there, it may remain in MemWal: {error}."
    return display.remaining(len(sent)) if sent else None


@contextmanager
def _briefly(memory: Memory) -> Iterator["Engine"]:
    from lorelog_replication.outside.engine import BRIEF_SECONDS, Engine

    with Engine(memory, BRIEF_SECONDS) as engine:
        yield engine
