"""The part that the archive and the MemWal mirror play in a status, a recall and a forget.

Each call also works on a home that has neither, and the imports inside functions keep such a home
from loading their code.
"""

import os
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from lorelog import Entry, Filters, Hits, Memory
from lorelog.base import paths
from lorelog.base.home import Home
from lorelog.errors import ArchiveError, InvalidInputError, LorelogError, StoreError
from lorelog.memory.internals import replica_of
from lorelog.settings import Settings
from lorelog.settings.file import SettingsFile
from lorelog_replication.transport import service_state

if TYPE_CHECKING:
    from lorelog import Status
    from lorelog_replication.archive import Archive
    from lorelog_replication.archive.reports import ArchiveStatus
    from lorelog_replication.join_record import JoinStatus
    from lorelog_replication.outside.engine import Engine

# How the names of the variables start from which each kind of storage takes its settings.
_VARIABLES = {"s3": "AWS_", "filecoin": "LIGHTHOUSE_", "walrus": "LIGHTHOUSE_"}


def read_settings(home: Path | None = None) -> Settings:
    """A home's, or the default home's. This is much quicker than opening its memory."""
    return SettingsFile((Home(home) if home else Home.open(None)).settings).read()


def team_homes(home: Path) -> list[Path]:
    """This home, and if it is the first, those of the other teams. It opens none of them."""
    return [home, *sorted(keys.parent for keys in (home / paths.TEAMS).glob("[!.]*/keys"))]


def other_team_in(memory: Memory, network: bytes) -> str | None:
    """The name under which another of this computer's homes is a member of that network."""
    for home in team_homes(Home(memory.home).first or memory.home):
        if home != memory.home:
            with suppress(LorelogError), Memory.open(home) as other:
                is_there = replica_of(other).read_access().identity.network == network
                if is_there and not other.network.is_removed():
                    return Home(home).team
    return None


def archive_if_any(memory: Memory) -> AbstractContextManager[Archive | None]:
    if not memory.settings.read().archive:
        return nullcontext()
    from lorelog_replication.archive import Archive

    return Archive.open(memory)


def status(memory: Memory) -> tuple[Status, ArchiveStatus | None]:
    state = memory.status()
    with archive_if_any(memory) as archive:
        archived = archive.status() if archive else None
    if archived and archived.include_me:
        state = replace(state, single_copy=min(state.single_copy, archived.pending_personal))
    return state, archived


def joins(memory: Memory) -> list[JoinStatus]:
    """The joins through a storage that wait or have failed, for all teams."""
    first = Home(memory.home).first or memory.home
    if not (first / paths.JOINS).exists():
        return []
    from lorelog_replication.join_record import unfinished

    return unfinished(first)


def archive_has_failed(memory: Memory) -> bool:
    """Whether the last try to reach any team's storage, by any process, failed."""
    for home in team_homes(memory.home):
        with suppress(LorelogError):  # A damaged team does not hold up the others.
            if read_settings(home).archive:
                from lorelog_replication.archive.state import ArchiveState

                with closing((state := ArchiveState(Home(home))).db):
                    if state.notes.failure:
                        return True
    return False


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


def flush_briefly(memory: Memory) -> None:
    """After a change that the others must hear of at once. Raises `ArchiveError`."""
    if memory.settings.read().archive:
        from lorelog_replication.archive.scheduler import briefly

        briefly(memory, lambda archive: archive.sync())


def carry_out_forget(memory: Memory) -> tuple[bool, str | None] | None:
    """Whether the archive is rid of what was forgotten, and what may remain. None without one."""
    if not memory.settings.read().archive:
        return None
    from lorelog_replication.archive.scheduler import briefly

    try:
        return briefly(memory, lambda archive: archive.confirm_forgets())
    except LorelogError as error:
        return False, str(error)


def erase_from_archives(homes: Iterable[Memory]) -> tuple[bool, str | None] | None:
    """As `carry_out_forget`, for several homes. The worst of their outcomes counts."""
    outcomes = filter(None, map(carry_out_forget, homes))
    return min(outcomes, key=lambda one: (one[0], not one[1]), default=None)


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


def brief_engine(memory: Memory) -> Engine:
    from lorelog_replication.outside.engine import BRIEF_SECONDS, Engine

    return Engine(memory, BRIEF_SECONDS)
