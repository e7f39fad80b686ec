"""The part that the archive and the MemWal mirror play in a status, a recall and a forget.

Each call also works on a home that has neither, and the imports inside functions keep such a home
from loading their code.
"""

import os
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from lorelog import Entry, Filters, Hits, Memory
from lorelog.base.home import Home
from lorelog.errors import ArchiveError, InvalidInputError, LorelogError, StoreError
from lorelog.settings import Settings
from lorelog.settings.file import SettingsFile
from lorelog_replication.transport import service_state

if TYPE_CHECKING:
    from lorelog import Status
    from lorelog_replication.archive import Archive
    from lorelog_replication.archive.reports import ArchiveStatus
    from lorelog_replication.outside.engine import Engine

# How the names of the variables start from which each kind of storage takes its settings.
_VARIABLES = {"s3": "AWS_", "filecoin": "LIGHTHOUSE_", "walrus": "LIGHTHOUSE_"}


def read_settings() -> Settings:
    """The default home's, which is much quicker than opening its memory."""
    return SettingsFile(Home.open(None).settings).read()


def archive_if_any(memory: Memory) -> AbstractContextManager["Archive | None"]:
    if not memory.settings.read().archive:
        return nullcontext()
    from lorelog_replication.archive import Archive

    return Archive.open(memory)


def status(memory: Memory) -> tuple["Status", "ArchiveStatus | None"]:
    state = memory.status()
    with archive_if_any(memory) as archive:
        archived = archive.status() if archive else None
    if archived and archived.include_me:
        state = replace(state, single_copy=min(state.single_copy, archived.pending_personal))
    return state, archived


def archive_has_failed(memory: Memory) -> bool:
    """Whether the last try to reach the storage, by any process, failed."""
    with archive_if_any(memory) as archive:
        return bool(archive and archive.state.notes.failure)


def service_trouble(memory: Memory) -> tuple[str | None, list[str]]:
    """Why the running service cannot use the archive, and the variables that a service lacks."""
    with archive_if_any(memory) as archive:
        if archive is None:
            return None, []
        failure = archive.state.notes.scheduler_failure if memory.is_served else None
        start = _VARIABLES.get(archive.storage.name.partition(":")[0])
        # A service whose last try went well has found its credentials elsewhere.
        if start is None or failure == "":
            return failure, []
        here = {name for name, value in os.environ.items() if value and name.startswith(start)}
        return failure, sorted(here - service_state.variables(archive.replica))


def pull_briefly(memory: Memory) -> None:
    """Before a removal, which would void a restore that this computer has not heard of."""
    if memory.settings.read().archive:
        from lorelog_replication.archive.scheduler import briefly

        with suppress(ArchiveError):
            briefly(memory, lambda archive: archive.pull())


def carry_out_forget(memory: Memory) -> tuple[bool, str | None] | None:
    """Whether the archive is rid of what was forgotten, and what may remain. None without one."""
    if not memory.settings.read().archive:
        return None
    from lorelog_replication.archive.scheduler import briefly

    try:
        return briefly(memory, lambda archive: archive.confirm_forgets())
    except LorelogError as error:
        return False, str(error)


def recall(
    memory: Memory,
    query: str,
    limit: int,
    project: str | os.PathLike[str] | None,
    max_distance: float | None = None,
    **filters: Unpack[Filters],
) -> tuple[Hits, Mapping[str, float]]:
    """The hits, and by id the distances of those that MemWal found."""
    if memory.settings.read().engine != "memwal":
        if max_distance is not None:
            raise InvalidInputError("a maximum distance is MemWal's; see `lorelog engine --help`")
        return memory.recall(query, limit=limit, project=project, **filters), {}
    from lorelog_replication.outside import OutsideError

    try:
        with brief_engine(memory) as engine:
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
    if memory.settings.read().engine == "memwal":
        with suppress(LorelogError), brief_engine(memory) as engine:
            return engine.blob_ids(entry)
    return None


def sent_to_memwal(memory: Memory, ids: Iterable[str]) -> set[str]:
    """The entries that a forget cannot wholly reach. It holds after the engine is off, too."""
    if not any(memory.home.glob("mirror-*.db")):
        return set()
    from lorelog_replication.outside.accounts import sent_among

    return sent_among(memory, ids)


def brief_engine(memory: Memory) -> "Engine":
    from lorelog_replication.outside.engine import BRIEF_SECONDS, Engine

    return Engine(memory, BRIEF_SECONDS)
