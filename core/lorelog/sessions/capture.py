"""What a hook may record: secrets masked, texts cut, and nothing that a setting forbids.

A hook imports this before it asks the service, so slow imports wait until they are needed.
"""

import json
import os
import time
from functools import cached_property

from lorelog import limits, settings
from lorelog.base import paths
from lorelog.sessions.spool import Event, Spool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from lorelog.base import git
    from lorelog.sessions.prompt_scan import PromptScan

START, PROMPT, TOOL, REPLY, END = "start", "prompt", "tool", "reply", "end"
RECORDED = (START, PROMPT, TOOL, REPLY, END)
GIVEN = "given"  # It is no event of the host's, but tells what a hook answered to one.
# The summary of a call to Lorelog itself is this and the command, and never its arguments.
OWN_CALL = "lorelog"
WRITE_CALLS = (f"{OWN_CALL} remember", f"{OWN_CALL} edit", f"{OWN_CALL} retire")

_UNSEEN = ".unseen-"
_SETTINGS_CACHE = ".settings"
# A secret that the cut would split must be whole when it is looked for.
_MARGIN_CHARS = 8 * limits.KIB


class Capture:
    def __init__(self, home: str, folders: list[str]) -> None:
        """`folders` are all that the event is about, the project's first."""
        self._folders = folders
        self._home = home
        self.folder = folders[0] if folders else None
        self._spool = Spool(home)

    @cached_property
    def _clone(self) -> git.Clone | None:
        """Asking git takes milliseconds, so most events leave that to whoever absorbs them."""
        from lorelog.base import git

        return git.clone_at(self.folder) if self.folder else None

    def repo(self) -> str | None:
        """The current name of the project's repository."""
        from lorelog.repos.for_hooks import current_name

        return current_name(self._home, self._clone)

    def second_team(self) -> tuple[str, str | None] | None:
        """The home of the project's team and its name for the repository, unless it is the first.

        With no other team's home here, settings that cannot be read cannot hide an assignment.
        """
        from lorelog.repos.for_hooks import second_team

        has_others = os.path.exists(os.path.join(self._home, paths.TEAMS))
        has_copy = has_others and os.path.exists(os.path.join(self._home, f"{paths.SETTINGS}.copy"))
        if has_copy and not self._stored_settings:
            raise FileNotFoundError(0, f"{paths.SETTINGS} is missing or empty")
        assigned = self.setting("team_repos", None if has_others else ())
        if not (assigned and self.folder):
            return None
        return second_team(self._home, self.folder, self._clone, assigned)

    def record(self, event: Event) -> PromptScan | None:
        """Returns what the scan of a prompt found, if it was scanned."""
        turns, extract = self.setting("turns", False), self.setting("extract", "off")
        no_capture = self.setting("no_capture")
        if no_capture and self._is_unseen(str(event["session"]), no_capture):
            return None
        text, summary = event.get("text"), event.get("summary")
        event = event | {"at_us": time.time_ns() // 1000, "cwd": self.folder}
        event["other_folders"] = self._folders[1:]
        event["text"] = cut_turn(text) if turns and isinstance(text, str) else None
        event["summary"] = cut_summary(summary) if isinstance(summary, str) else None
        if event["kind"] == START and self.folder:
            from lorelog.base import git
            from lorelog.base.repo_names import canonical

            repo = self._clone and canonical(self._clone.name)
            event |= {"repo": repo, "branch": git.branch_at(self.folder)}
        scan, extracts = None, extract in ("review", "auto")
        is_users = event["kind"] == PROMPT and not event.get("is_delegated")
        if is_users and isinstance(text, str) and (extracts or "remember" in text.lower()):
            from lorelog.sessions.prompt_scan import scan_prompt

            scan = scan_prompt(text)
            typed = scan.typed if extracts else None
            event |= {"asked": scan.asked, "typed": typed, "may_save": extract == "auto"}
        self._spool.put(event)
        return scan

    def _is_unseen(self, session: str, no_capture: tuple[str, ...]) -> bool:
        """A session that has once been in such a repository stays unseen wherever it goes."""
        marker = unseen_marker(session)
        if self._spool.read(marker):
            return True
        from lorelog.base import git
        from lorelog.repos.for_hooks import known_names
        from lorelog.repos.marks import Marks

        folders = [*filter(git.top_of, self._folders)]
        marks = Marks(no_capture, known_names(self._home) if folders else None)
        if is_unseen := any(map(marks.at, folders)):
            self._spool.write(marker, "!")
        return is_unseen

    def setting(self, name: str, if_invalid: object = None) -> Any:
        """A mistyped setting loses no event if `if_invalid` gives a value that is safe to use."""
        stored = self._stored_settings
        try:
            return settings.in_force(name, stored, paths.SETTINGS)
        except ValueError:
            if if_invalid is None:
                raise
            return if_invalid

    @cached_property
    def _stored_settings(self) -> dict[str, object]:
        path = os.path.join(self._home, paths.SETTINGS)
        if not os.path.exists(path):
            return {}
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
        # Importing `tomllib` would make every hook a third slower, so its result is kept.
        try:
            parsed_text, values = json.loads(self._spool.read(_SETTINGS_CACHE))
        except ValueError:  # There is none yet, or a power cut has damaged it.
            parsed_text, values = "", {}
        if parsed_text != text:
            values = settings.stored_in(text, paths.SETTINGS)
            self._spool.write(_SETTINGS_CACHE, json.dumps([text, values]))
        return dict(values)


def unseen_marker(session: str) -> str:
    """The name of the spool's file for a session that has been in a never-capture repository."""
    return _UNSEEN + session.encode(errors="replace").hex()[:200]


def cut_turn(text: str) -> str:
    masked = _masked(text, limits.MAX_TURN_BYTES).encode(errors="replace")
    return masked[: limits.MAX_TURN_BYTES].decode(errors="ignore")


def cut_summary(text: str) -> str:
    masked = _masked(text, limits.MAX_SUMMARY_CHARS).encode(errors="replace").decode()
    return " ".join(masked.split())[: limits.MAX_SUMMARY_CHARS]


def _masked(text: str, length: int) -> str:
    from lorelog.secrets import mask_secrets

    text = text.strip()
    masked = mask_secrets(text[: length + _MARGIN_CHARS])
    if len(text) <= length + _MARGIN_CHARS or len(masked) >= length + _MARGIN_CHARS // 2:
        return masked
    # Masking has shortened the text so much that a word split at the margin would come into view.
    return masked.rsplit(None, 1)[0]
