"""`repair`: mend a home's files, fetch what they lost, and say what could not be saved."""

import os
from collections.abc import Callable
from contextlib import suppress

from lorelog import LorelogError, Memory, system
from lorelog.repair import Repaired, mend_files, plan, settle
from lorelog.repair.report import unseen_repairs
from lorelog.store.home import Home
from lorelog_replication.archive import Archive
from lorelog_replication.background import BackgroundNode
from lorelog_replication.repair_files import side_databases


def repair(
    home: str | os.PathLike[str] | None = None, *, confirm: Callable[[str], bool] | None = None
) -> Repaired:
    """Mend a home, which other processes may have open. It blocks until peers have answered.

    Before a step that cannot be undone, `confirm` is given what that would do. Without it, or if it
    says no, the step is left out and the entries that it concerns are reported as waiting.
    """
    opened = Home.open(home)
    report = Repaired(earlier=unseen_repairs(opened))
    report.add(_mend_files(opened, confirm))
    with Memory.open(opened.folder, download=False) as memory:
        if report.was_rebuilt or plan(memory.replica):
            _fetch(memory, report)
        due = [one for one in plan(memory.replica) if not one.is_awaited]
        if due and confirm and confirm(_giving_up(len(due), report)):
            report.add(settle(memory.replica))
        report.waiting = sorted(one.ref.id.hex() for one in plan(memory.replica))
    with system.explained(opened.folder):
        opened.repairs.unlink(missing_ok=True)
    return report


def _mend_files(home: Home, confirm: Callable[[str], bool] | None) -> Repaired:
    def may_start_over() -> bool:
        question = "make this computer a new device, since nothing says who it was"
        return bool(confirm and confirm(question))

    return mend_files(home, side_databases(home), may_start_over=may_start_over)


def _fetch(memory: Memory, report: Repaired) -> None:
    before = memory.status().operations, len(plan(memory.replica))
    if memory.replica.settings.read().archive:
        # A failure here shows in the sync too.
        with suppress(LorelogError), Archive.open(memory) as archive:
            archive.verify()
    with BackgroundNode.open(memory, listen=False, gossip=False) as node:
        peers = node.sync().peers
    report.unreached = [f"{peer.device}: {peer.error}" for peer in peers if peer.error]
    came, whole = memory.status().operations - before[0], before[1] - len(plan(memory.replica))
    if came or whole:
        report.mended.append(
            f"From peers and the archive came {came:,} operations, and good copies of {whole:,} "
            "damaged entries."
        )


def _giving_up(count: int, report: Repaired) -> str:
    unreached = f" ({'; '.join(report.unreached)})" if report.unreached else ""
    return (
        f"stop waiting for {count:,} damaged {'entry' if count == 1 else 'entries'} of which no "
        f"other copy was found{unreached}, and write again any whose text is still here"
    )
