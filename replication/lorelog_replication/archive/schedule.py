"""When to poll and when to flush. This only decides."""

from dataclasses import replace
from enum import Enum

from lorelog import limits
from lorelog.settings import Settings
from lorelog_replication.archive.state import Notes
from lorelog_replication.storages import Traits


class Step(Enum):
    PULL = "pull"
    BATCH = "batch"  # also flush this device's own operations
    SYNC = "sync"  # also flush others'
    THOROUGH = "thorough"  # also look for blobs that have come or gone unannounced

    @property
    def is_whole(self) -> bool:
        return self in (Step.SYNC, Step.THOROUGH)


def pace_of(traits: Traits, settings: Settings) -> Traits:
    """A storage's traits, with the batch and the quiet time that the settings ask for."""
    return replace(
        traits,
        batch_entries=settings.archive_batch or traits.batch_entries,
        quiet_seconds=settings.archive_quiet or traits.quiet_seconds,
    )


def next_step(
    notes: Notes, pace: Traits, now_us: int, *, waiting: int, is_urgent: bool, polls: bool
) -> tuple[Step, float] | None:
    """The step that is due soonest, and in how many seconds. `waiting` counts our operations."""

    def after(moment_us: int, seconds: float) -> float:
        passed = (now_us - moment_us) / 10**6
        return max(0.0, seconds - passed) if passed >= 0 else 0.0  # The clock may be set back.

    due = {}
    if polls:
        awaits_joiner = notes.invited_us and after(notes.invited_us, limits.INVITE_EAGER_SECONDS)
        poll_seconds = limits.INVITE_POLL_SECONDS if awaits_joiner else pace.poll_seconds
        due[Step.THOROUGH] = after(notes.thorough_us, limits.THOROUGH_SECONDS)
        due[Step.PULL] = after(notes.pulled_us, poll_seconds)
    elif notes.invited_us:  # A command looks for a joiner, since nothing else may be running.
        due[Step.PULL] = after(notes.pulled_us, limits.INVITE_POLL_SECONDS)
    if is_urgent or waiting >= pace.batch_entries:
        due[Step.BATCH] = 0.0
    elif waiting:
        due[Step.BATCH] = after(notes.waiting_us if notes.waiting else now_us, pace.quiet_seconds)
    if notes.failure and due:  # Whatever was cut short is taken up again, but not at every write.
        failed_us = notes.scheduler_failed_us if polls else notes.command_failed_us
        retry = after(failed_us, limits.JOB_RETRY_SECONDS)
        return Step.THOROUGH, retry if polls else max(retry, min(due.values()))
    order = (Step.THOROUGH, Step.BATCH, Step.PULL)
    return min(((s, due[s]) for s in order if s in due), key=lambda one: one[1], default=None)
