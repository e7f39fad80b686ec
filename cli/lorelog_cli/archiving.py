"""The archive's part in other commands. A home without one imports none of it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from lorelog import ArchiveError, LorelogError, Memory
from lorelog.base.home import Home
from lorelog.settings.file import SettingsFile
from lorelog_cli.display import archive as display

if TYPE_CHECKING:
    from lorelog import Status
    from lorelog_replication.archive import Archive
    from lorelog_replication.archive.reports import ArchiveStatus


@contextmanager
def if_any(memory: Memory) -> Iterator["Archive | None"]:
    if not memory.replica.settings.read().archive:
        yield None
        return
    from lorelog_replication.archive import Archive

    with Archive.open(memory) as archive:
        yield archive


def status(memory: Memory) -> tuple["Status", "ArchiveStatus | None"]:
    state = memory.status()
    with if_any(memory) as archive:
        archived = archive.status() if archive else None
    if archived and archived.include_me:
        state = replace(state, single_copy=min(state.single_copy, archived.pending_personal))
    return state, archived


def service_trouble(memory: Memory) -> tuple[bool, str, str] | None:
    """Why the service cannot use the archive: whether it has tried, the cause, and the remedy."""
    with if_any(memory) as archive:
        if archive is None:
            return None
        from lorelog_replication.archive.credentials import missing_from_service

        missing, failure = missing_from_service(archive), archive.state.notes.scheduler_failure
    if failure and memory.replica.home.is_served:
        return True, f"the service cannot use the archive: {failure}", display.remedy(missing)
    return (False, display.missing(missing), display.remedy(missing)) if missing else None


def service_warning(memory: Memory) -> str | None:
    """For a command that has just made a storage this home's archive."""
    trouble = service_trouble(memory)
    return trouble and f"Note that {trouble[1]}. {trouble[2]}"


def catch_up(memory: Memory) -> None:
    """Before a removal, which would void a restore that this computer has not heard of."""
    if memory.replica.settings.read().archive:
        from lorelog_replication.archive.scheduler import briefly

        with suppress(ArchiveError):
            briefly(memory, lambda archive: archive.pull())


def flush_if_due() -> str | None:
    """What a service does after a write, where none runs or can. Returns why it failed, if so."""
    home = Home.open(None)
    if not SettingsFile(home.settings).read().archive:
        return None
    from lorelog_replication.archive.scheduler import briefly

    def tend(archive: "Archive") -> None:
        if archive.state.notes.failure or not home.is_served:
            archive.tend(polls=False)

    try:
        with Memory.open() as memory:
            briefly(memory, tend)
    except LorelogError as error:
        return str(error)
    return None


def carry_out_forget(memory: Memory) -> tuple[bool, str | None] | None:
    """Whether the archive is rid of what was forgotten, and what may remain. None without one."""
    if not memory.replica.settings.read().archive:
        return None
    from lorelog_replication.archive.scheduler import briefly

    try:
        return briefly(memory, lambda archive: archive.confirm_forgets())
    except LorelogError as error:
        return False, str(error)
