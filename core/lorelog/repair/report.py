"""What a repair tells its caller."""

from contextlib import suppress
from dataclasses import dataclass, field

from lorelog.store.home import Home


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

    def add(self, other: "Repaired") -> None:
        self.mended += other.mended
        self.not_saved += other.not_saved
        self.rewritten |= other.rewritten
        self.lost += other.lost
        self.was_rebuilt |= other.was_rebuilt

    def keep_for_later(self, home: Home) -> None:
        """Nobody watched this repair, so `doctor` and the next `repair` tell of it."""
        if lines := [*self.mended, *self.not_saved]:
            with suppress(OSError):
                home.repairs.touch(mode=0o600)
                with home.repairs.open("a", encoding="utf-8") as file:
                    file.writelines(f"{line}\n" for line in lines)


def unseen_repairs(home: Home) -> list[str]:
    return home.repairs.read_text("utf-8", "replace").splitlines() if home.repairs.exists() else []
