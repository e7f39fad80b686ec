"""What setup puts in a file, as functions from text to text. None stands for no file."""

from dataclasses import dataclass
from typing import Protocol

# What a file had before setup, as far as its text no longer shows: that it existed, and which
# containers were there but empty. Never a setting's value, which could be a secret.
Found = dict[str, str]
EXISTED = "existed"

SIGNATURE = "Written by `lorelog setup`, and removed by `lorelog setup --undo`."


def empty_containers(found: Found) -> Found:
    return {name: padding for name, padding in found.items() if name.startswith("/")}


class ConfigFormat(Protocol):
    """Each method raises ValueError for text that it cannot safely change."""

    @property
    def summary(self) -> list[str]: ...

    def found_in(self, text: str | None) -> Found: ...

    def added_to(self, text: str | None) -> str:
        """The text with ours in it once, and up to date."""

    def removed_from(self, text: str, found: Found) -> str | None:
        """The text without ours. If nothing else has changed, it is what `added_to` was given."""

    def hindrances(self, text: str) -> list[str]:
        """The person's own settings that keep ours from working. Each continues "The file ..."."""


@dataclass(frozen=True)
class WholeFile:
    """A file that is all ours, which is known by the signature in it."""

    text: str
    purpose: str

    @property
    def summary(self) -> list[str]:
        return [self.purpose]

    def found_in(self, text: str | None) -> Found:
        return {}

    def added_to(self, text: str | None) -> str:
        return self.text if text is None or SIGNATURE in text else text

    def removed_from(self, text: str, found: Found) -> str | None:
        return None if SIGNATURE in text else text

    def hindrances(self, text: str) -> list[str]:
        if SIGNATURE in text:
            return []
        return [
            "is not setup's own, and was kept. To replace it, delete it and run `lorelog setup`"
        ]
