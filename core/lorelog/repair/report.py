"""What a repair tells its caller."""

from dataclasses import dataclass, field

from lorelog.base.home import Home
from lorelog.engine.store.side_database import note_repairs

UNREAD_PART = "Any entry that had reached no peer and no archive is lost, and cannot be named."


@dataclass
class Repaired:
    mended: list[str] = field(default_factory=list)  # a sentence for each thing that was done
    not_saved: list[str] = field(default_factory=list)  # a sentence for each loss
    rewritten: dict[str, str] = field(default_factory=dict)  # entries' ids, before and after
    lost: list[str] = field(default_factory=list)  # the ids of entries that are gone
    waiting: list[str] = field(default_factory=list)  # the ids of those that may yet come back
    unreached: list[str] = field(default_factory=list)  # peers and archives, with the reasons
    earlier: list[str] = field(default_factory=list)  # what was done or lost while nobody watched
    was_rebuilt: bool = False  # whether `state.db` was made again
    has_unread_part: bool = False  # whether it may have held entries that cannot even be named
    left_archive: str | None = None  # the storage that a computer had before it became a new device

    def keep_for_later(self, home: Home) -> None:
        """Nobody watched this repair, so `doctor` and the next `repair` tell of it."""
        unread = [UNREAD_PART] if self.has_unread_part else []
        note_repairs(home, self.mended + self.not_saved + unread)


def unseen_repairs(home: Home) -> list[str]:
    return home.repairs.read_text("utf-8", "replace").splitlines() if home.repairs.exists() else []
