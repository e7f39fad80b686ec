"""One trial: damage a file, go on working, repair, and check what everyone then holds.

It passes if no command gave a traceback, no wrong text was listed or reached the teammate or the
archive, all that either held is back under the same identity, and any other loss was reported.
"""

import io
import json
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any
from unittest.mock import patch

from huggingface_hub.constants import HF_HOME

from bench.corruption.damage import damage_some_file
from bench.corruption.team import FORGOTTEN, Team
from lorelog import Memory
from lorelog.settings.file import SettingsFile
from lorelog_cli import hosts
from lorelog_cli.commands import main
from lorelog_replication import restore

_LATER = "written after the damage"


class BrokenPromiseError(Exception):
    pass


@dataclass(frozen=True)
class Outcome:
    seed: int
    file: str
    way: str
    was_noticed: bool  # by `verify`, or by a command that pointed to `repair`
    lost: int  # of the entries that no peer or archive held
    failure: str | None


def attempt(team: Team, seed: int) -> Outcome:
    team.reset()
    path, way = damage_some_file(team.home, random := Random(seed))
    trial, failure = _Trial(team, path), None
    try:
        with _as_its_user(team.home), team.teammate() as (teammate, _):
            trial.work(random)
            trial.repair()
            trial.check(teammate)
    except BrokenPromiseError as error:
        failure = str(error)
    return Outcome(seed, str(path), way, trial.was_noticed, trial.lost, failure)


class _Trial:
    def __init__(self, team: Team, path: Path) -> None:
        self._team = team
        # Damage that leaves the memory file readable cannot be told from an edit by hand.
        self._may_be_edit = path.parts[0] == "file"
        self._forgotten: set[str] = set()
        self._wrote_later = False
        self.was_noticed, self.lost = False, 0

    def work(self, random: Random) -> None:
        """Any of these may be refused, in one line. None may show a text that nobody wrote."""
        entries = list(self._team.safe.values())
        ours = [entry["id"] for entry in entries if entry["author"] == "a"]
        personal = [entry["id"] for entry in entries if entry["scope"] == "me"]
        self.tagged, doomed = random.sample(ours, 2)
        self.shared = random.choice([id for id in personal if id not in (self.tagged, doomed)])
        commands = [
            *(["list"], ["recall", "who owns service 70"], ["status"], ["verify"], ["doctor"]),
            *(["drafts"], ["sessions", "list"], ["show", ours[0], "--history"], ["sync"]),
            *(["remember", _LATER, "--team"], ["edit", self.tagged, "--tag", "later"]),
            *(["share", self.shared], ["forget", doomed], ["archive", "flush"]),
        ]
        for command in random.sample(commands, random.randint(0, len(commands))):
            is_done, printed = self._run(*command)
            self._wrote_later |= is_done and command[0] == "remember"
            self._forgotten |= {doomed} if is_done and command[0] == "forget" else set()
            if is_done and command[0] == "list":
                self._require_true_texts("`list`", printed)

    def repair(self) -> None:
        self.was_noticed |= not self._run("verify")[0]
        is_done, self.report = self._run("repair", "--yes")
        _require(is_done, f"`repair` failed: {self._complaint}")
        _require(self._run("verify")[0], f"after `repair`: {self._complaint}")
        for command in (
            ["recall", "who owns service 70"],
            ["drafts"],
            ["sessions", "list"],
            ["sync"],
        ):
            is_done, _ = self._run(*command)
            _require(is_done, f"after `repair`, `{command[0]}` failed: {self._complaint}")

    def check(self, teammate: Memory) -> None:
        team = self._team
        with Memory.open(team.home, embedder="keyword") as memory:
            _require(memory.status().device_id == team.device, "it has become another device")
            _require(memory.network.recovery_key() == team.key, "its recovery key is gone")
            here = [entry.to_json() for entry in memory.list()]
        with Memory.open(team.folder / "new", embedder="keyword") as new:
            restore(new, team.key, team.storage)
            archived = [entry.to_json() for entry in new.list()]
        theirs = [entry.to_json() for entry in teammate.list()]
        for holder, entries in (("home", here), ("archive", archived), ("teammate", theirs)):
            self._require_true_texts(f"the {holder}", entries)
        self._require_all(here, archived)
        files = (path for path in team.folder.rglob("*") if path.is_file())
        for path in (path for path in files if path.is_relative_to(team.home)):
            _require(FORGOTTEN.encode() not in path.read_bytes(), f"{path} has forgotten text")

    def _require_all(self, here: list[Any], archived: list[Any]) -> None:
        """What a peer or the archive held is back whole. The rest is here or has been reported."""
        now, texts = {entry["id"]: entry for entry in here}, {entry["text"] for entry in here}
        for id, entry in self._team.safe.items():
            if id in self._forgotten or self._may_be_edit:
                continue
            is_changed = id in (self.tagged, self.shared)
            is_back = entry["text"] in texts if is_changed else now.get(id) == entry
            _require(is_back, f"the entry {id[:8]} was not restored")
        self.lost = sum(
            entry["text"] not in texts and id not in self._team.safe
            for id, entry in self._team.all.items()
        )
        is_told = self.report["lost"] or self.report["not_saved"] or self._may_be_edit
        _require(is_told or not self.lost, "entries were lost, and `repair` did not say so")
        if self._wrote_later:
            _require(_LATER in texts or is_told, "a later write was lost")
        if self._archives():
            _require(texts <= {entry["text"] for entry in archived}, "the archive lacks entries")

    def _archives(self) -> bool:
        """Damage to the settings may have turned the archive off, as an edit by hand would."""
        settings = SettingsFile(self._team.home / "config.toml").read()
        return settings.archive == settings.archive_personal == str(self._team.storage)

    def _require_true_texts(self, holder: str, entries: list[Any]) -> None:
        texts, tags = self._team.texts | {_LATER}, {"single", "batch", "later"}
        for entry in entries:
            is_true = entry["text"] in texts and tags.issuperset(entry["tags"])
            is_edit = self._may_be_edit and holder != "the teammate"
            _require(is_true or is_edit, f"{holder} has a wrong text or tag in {entry['id'][:8]}")

    def _run(self, *arguments: str) -> tuple[bool, Any]:
        """Run the command line in this process. Returns whether it succeeded, and its JSON."""
        output, remarks, code = io.StringIO(), io.StringIO(), None
        argv = ["lorelog", *arguments, "--json"]
        with patch.object(sys, "argv", argv), redirect_stdout(output), redirect_stderr(remarks):
            try:
                main.run()
            except SystemExit as exit:
                code = exit.code
            except Exception as error:
                raise BrokenPromiseError(f"`{arguments[0]}` raised {error!r}") from error
        self._complaint = remarks.getvalue().strip()
        _require("Traceback" not in self._complaint, f"`{arguments[0]}`: {self._complaint}")
        self.was_noticed |= "lorelog repair" in self._complaint
        return not code, json.loads(output.getvalue() or "null")


@contextmanager
def _as_its_user(home: Path) -> Iterator[None]:
    """With the folder above it as HOME, where `doctor` finds no agent's settings to look at."""
    ours = {"LORELOG_HOME": str(home), "HOME": str(home.parent), "HF_HOME": HF_HOME}
    logger, handler = logging.getLogger("lorelog"), logging.lastResort
    assert handler  # It prints to whatever standard error is at the time, tracebacks included.
    logger.addHandler(handler)
    try:
        with patch.dict(os.environ, hosts.without_markers(os.environ) | ours, clear=True):
            yield
    finally:
        logger.removeHandler(handler)


def _require(holds: object, failure: str) -> None:
    if not holds:
        raise BrokenPromiseError(failure)
