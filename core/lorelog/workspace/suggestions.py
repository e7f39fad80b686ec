"""A member's side of the evaluator's drafts: copies here, and verdicts on their way back."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from lorelog.drafts.draft import DraftDecision, Source
from lorelog.drafts.table import DraftTable
from lorelog.errors import InvalidInputError, NotAllowedError
from lorelog.memory.internals import parts_of
from lorelog.memory.memory import Memory
from lorelog.workspace.requests import Suggestion

EVALUATOR = "workspace evaluator"  # the agent of every lesson that is drawn from uploads


def verdicts(memory: Memory) -> tuple[DraftDecision, ...]:
    local = parts_of(memory).local
    if not local.is_in_use:
        return ()
    with local.db.read():
        return tuple(DraftTable(local.db).verdicts())


def follow(memory: Memory, waiting: Sequence[Suggestion], heard: Collection[DraftDecision]) -> None:
    """Make the copies those that wait on the workspace, now that it has heard these verdicts."""
    local = parts_of(memory).local
    if not (waiting or local.is_in_use):
        return
    with local.db.read():
        copies = {one.id: one for one in DraftTable(local.db).from_source(Source.WORKSPACE)}
    settled = copies.keys() - {one.id for one in waiting}
    if settled or heard:
        with local.db.write():
            DraftTable(local.db).discard(copies[id] for id in settled)
            DraftTable(local.db).discard_verdicts(heard)
    known = copies.keys() | {verdict.id for verdict in verdicts(memory)}
    for one in waiting:
        if one.id not in known:
            with suppress(InvalidInputError, NotAllowedError):  # a secret, or no room for now
                memory.drafts.suggest(
                    one.text,
                    Source.WORKSPACE,
                    id=one.id,
                    evidence=one.evidence,
                    repo=one.repo,
                    agent=EVALUATOR,
                )
