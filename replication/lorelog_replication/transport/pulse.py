"""Telling a frozen peer from one that is busy, or behind a slow link.

A side that waits for the other says `Alive` at each beat in which it has sent nothing else. A side
that keeps getting bytes, and has sent none, says it too. Neither needs the store or the swarm's
thread, so only a process that has stopped, or a link that carries nothing, stays quiet. Idle
connections carry no such message. Silence is counted in beats, so our own pauses add nothing to it.
"""

from dataclasses import dataclass

from lorelog import limits

FROZEN = "it stopped answering"
_MARGIN = 3  # times the longest silence from which the link has recovered


@dataclass
class Pulse:
    """What one connection has done, from beat to beat."""

    waiters: int = 0  # the syncs that wait for this peer
    has_spoken: bool = False  # since the last beat, in anything but an `Alive`
    _received: int = 0  # bytes, at the last beat
    _unanswered: int = 0  # the beats in which bytes have come, since we last sent any
    _quiet: int = 0  # the beats in a row in which we have waited and none have come
    _longest_quiet: int = 0

    def beat(self, received_bytes: int, *, has_unread: bool) -> bool:
        """Returns whether to say `Alive`. While input is unread, more may be held back."""
        has_heard = has_unread or received_bytes > self._received
        has_spoken, self.has_spoken, self._received = self.has_spoken, False, received_bytes
        self._unanswered = has_heard + (0 if has_spoken else self._unanswered)
        if has_heard or not self.waiters:
            self._longest_quiet, self._quiet = max(self._longest_quiet, self._quiet), 0
        else:
            self._quiet += 1
        if is_due := self._unanswered > 1 or (self.waiters > 0 and not has_spoken):
            self._unanswered = 0
        return is_due

    @property
    def has_stopped(self) -> bool:
        least = limits.FROZEN_SECONDS / limits.BEAT_SECONDS
        return self._quiet >= max(least, _MARGIN * self._longest_quiet)
