"""Changes files one at a time, and records each change. One bad file stops no other."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from lorelog.base.home import Home
from lorelog_cli.setup.content import empty_containers
from lorelog_cli.setup.receipt import SetupReceipt, Touched
from lorelog_cli.setup.target import LeftAloneError, Target

Action = Literal["add", "update", "remove", "set", "fetch", "start", "stop"]


@dataclass(frozen=True)
class FileChange:
    owner: str
    action: Action
    subject: str  # a file's path, or a name
    details: list[str]


@dataclass
class EditOutcome:
    dry_run: bool
    agents: list[str] = field(default_factory=list)
    changes: list[FileChange] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)  # left to the person
    failures: list[str] = field(default_factory=list)

    def note(self, owner: str, action: Action, subject: str, *details: str) -> None:
        self.changes.append(FileChange(owner, action, subject, list(details)))


class Editor:
    """In a dry run it records the changes and makes none."""

    def __init__(self, home: Home, outcome: EditOutcome) -> None:
        self._home = home
        self._outcome = outcome
        self._receipt = SetupReceipt.of(home)

    def add(self, target: Target) -> bool:
        """Put ours in the file. True if that changes it."""
        try:
            with target.explained():
                changed = self._add(target)
            self._outcome.steps += target.hindrances()
        except LeftAloneError as error:
            self._outcome.failures.append(str(error))
            return False
        return changed

    def remove(self, target: Target) -> None:
        """Take ours out of the file, and out of those that had its role under other variables."""
        earlier = [Path(p) for p, file in self._receipt.files.items() if file.target == target.name]
        for path in dict.fromkeys([target.path, *earlier]):
            there = replace(target, path=path)
            try:
                with there.explained():
                    self._remove(there)
            except LeftAloneError as error:
                self._outcome.failures.append(str(error))

    def remove_empty_folders(self) -> None:
        if not self._outcome.dry_run:
            self._receipt.remove_empty_folders()

    def _add(self, target: Target) -> bool:
        before = target.read()
        after = target.content.added_to(before)
        if after == before:
            return False
        is_first = before is None or target.content.removed_from(before, {}) == before
        if not self._outcome.dry_run:
            if is_first:  # The receipt comes first, so that an interrupted run can be undone.
                found = target.content.found_in(before)
                self._receipt.files[str(target.path)] = Touched(target.name, found)
                self._receipt.folders += map(str, target.missing_folders())
                self._receipt.save(self._home)
            elif touched := self._receipt.files.get(str(target.path)):
                # A new hook may go into a list that the person had left empty.
                touched.found.update(empty_containers(target.content.found_in(before)))
                self._receipt.save(self._home)
            target.write(after)
        action: Action = "add" if is_first else "update"
        self._outcome.note(target.owner, action, str(target.path), *target.content.summary)
        return True

    def _remove(self, target: Target) -> None:
        touched = self._receipt.files.get(str(target.path))
        before = target.read()
        after = before and target.content.removed_from(before, touched.found if touched else {})
        if after != before:
            if not self._outcome.dry_run:
                target.write(after)
            self._outcome.note(target.owner, "remove", str(target.path), f"Lorelog's {target.role}")
        if touched and not self._outcome.dry_run:
            del self._receipt.files[str(target.path)]
            self._receipt.save(self._home)
