"""`repair`: mend a home's files, fetch what they lost, and say what could not be saved."""

import os
from collections.abc import Callable
from contextlib import suppress

from lorelog import LorelogError, Memory
from lorelog.base import system
from lorelog.base.home import Home
from lorelog.memory.internals import replica_of, store_of
from lorelog.repair import Repaired, mend_files, plan, settle
from lorelog.repair.report import UNREAD_PART, unseen_repairs
from lorelog_replication.archive import Archive, restore
from lorelog_replication.background import BackgroundNode
from lorelog_replication.offline_repair import side_databases


def repair(
    home: str | os.PathLike[str] | None = None, *, confirm: Callable[[str], bool] | None = None
) -> Repaired:
    """Mend a home, which other processes may have open. It blocks until peers have answered.

    Before a step that cannot be undone, `confirm` is given what that would do. Without it, or if it
    says no, the step is left out and the entries that it concerns are reported as waiting.
    """
    opened = Home.open(home)
    earlier, report = unseen_repairs(opened), _mend_files(opened, confirm)
    report.earlier = earlier
    with Memory.open(opened.folder, download=False) as memory:
        if report.left_archive:
            _restore(memory, report.left_archive, report)
        elif report.was_rebuilt or plan(store_of(memory)):
            _fetch(memory, report)
        if report.has_unread_part:
            report.not_saved.append(_unnamed_loss(memory))
        due = [one for one in plan(store_of(memory)) if not one.is_awaited]
        if due and confirm and confirm(_giving_up(len(due), report)):
            settle(store_of(memory), report)
        report.waiting = sorted(one.ref.id.hex() for one in plan(store_of(memory)))
    with system.explained(opened.folder):
        opened.repairs.unlink(missing_ok=True)
    return report


def _mend_files(home: Home, confirm: Callable[[str], bool] | None) -> Repaired:
    def may_start_over() -> bool:
        question = "make this computer a new device, since nothing says who it was"
        return bool(confirm and confirm(question))

    return mend_files(home, side_databases(home), may_start_over=may_start_over)


def _fetch(memory: Memory, report: Repaired) -> None:
    entries, damaged = memory.status().entries, len(plan(store_of(memory)))
    if memory.settings.read().archive:
        # A failure here shows in the sync too.
        with suppress(LorelogError), Archive.open(memory) as archive:
            archive.verify()
    with BackgroundNode.open(memory, listen=False, gossip=False) as node:
        peers = node.sync().peers
    report.unreached = [f"{peer.device}: {peer.error}" for peer in peers if peer.error]
    if (came := memory.status().entries - entries) > 0:
        report.mended.append(f"Entries that came back from peers or the archive: {came:,}.")
    if whole := damaged - len(plan(store_of(memory))):
        report.mended.append(f"Damaged entries of which a good copy came: {whole:,}.")


def _restore(memory: Memory, storage: str, report: Repaired) -> None:
    """For a computer that has become a new device, if it still has its person's recovery key."""
    try:
        restore(memory, str(memory.network.recovery_key()), storage)
    except LorelogError as error:
        report.unreached.append(f"archive {storage}, which is off until it is restored: {error}")
    else:
        entries = memory.status().entries
        report.not_saved[-1] = "This computer is a new device of yours; remove the old one."
        report.mended.append(f"Entries that were restored from {storage}: {entries:,}.")


def _unnamed_loss(memory: Memory) -> str:
    access, settings = replica_of(memory).read_access(), memory.settings.read()
    own = access.roster.devices_of(access.identity.person)
    if settings.archive_personal or sum(device.active for device in own) > 1:
        return UNREAD_PART
    kept = "personal entries" if settings.archive or not access.alone else "entries"
    return f"Your {kept} had no other copy, so those that are not here now are lost. {UNREAD_PART}"


def _giving_up(count: int, report: Repaired) -> str:
    unreached = f" ({'; '.join(report.unreached)})" if report.unreached else ""
    return (
        f"stop waiting for {count:,} damaged {'entry' if count == 1 else 'entries'} of which no "
        f"other copy was found{unreached}, and write again any whose text is still here"
    )
