"""How much time has really passed, for whatever is erased by age.

A clock that jumps ahead looks just like a computer that was switched off. So the gap between two
readings of the clock is not counted when it is seen. It is counted as the clock runs on from there,
for a month at most, and never if the clock goes back. A row notes the count at which it was stored,
and is old only when both the count and its own date say so.
"""

from lorelog import limits
from lorelog.engine.store.database import Database

DAY_US = 86_400 * 10**6

# SQL for the `stored_us` of a new row. It includes the gaps, which came before that row.
STORED_NOW = "coalesce((SELECT counted_us + uncounted_us FROM elapsed), 0)"

_LEAST_GAP_US = DAY_US // 24  # A shorter one is not worth a write.
_MAX_UNCOUNTED_US = 30 * DAY_US
_CATCH_UP_RATE = 2  # times the clock's own, so that the count does not stay behind after a holiday


def is_older(date: str, days: str) -> str:
    """SQL for whether a row has been stored for some days, given its column with a date."""
    span = f"{days} * {DAY_US}"
    return (
        f"stored_us < (SELECT counted_us FROM elapsed) - {span} "
        f"AND abs((SELECT clock_us FROM elapsed) - {date}) > {span}"
    )


class Elapsed:
    def __init__(self, db: Database) -> None:
        self._db = db

    def note_clock(self, now_us: int, patience_seconds: float = limits.LOCK_WAIT_SECONDS) -> None:
        """Count up to a reading of the clock."""
        with self._db.read():
            gap_us = self._gap_us(now_us)
        if gap_us is None or abs(gap_us) >= _LEAST_GAP_US:
            with self._db.write(durable=False, patience_seconds=patience_seconds):
                self._count(now_us)

    def note_event(self, at_us: int) -> None:
        """An event's time is a reading too. It may come late, so an earlier one means nothing."""
        if (gap_us := self._gap_us(at_us)) is None or gap_us > 0:
            self.note_clock(at_us)

    def _gap_us(self, now_us: int) -> int | None:
        """None before the first reading."""
        gap_us: int | None = self._db.value("SELECT ? - clock_us FROM elapsed", now_us)
        return gap_us

    def _count(self, now_us: int) -> None:
        if (gap_us := self._gap_us(now_us)) is None:
            self._db.execute("INSERT INTO elapsed VALUES(?, 0, 0)", now_us)
            return
        uncounted_us = self._db.value("SELECT uncounted_us FROM elapsed")
        if gap_us <= -_LEAST_GAP_US:
            uncounted_us = 0
        gap_us = max(gap_us, 0)
        step_us = min(uncounted_us, _CATCH_UP_RATE * gap_us)
        self._db.execute(
            "UPDATE elapsed SET clock_us = ?, counted_us = counted_us + ?, uncounted_us = ?",
            now_us, step_us, min(uncounted_us - step_us + gap_us, _MAX_UNCOUNTED_US),
        )  # fmt: skip
