"""Gemini CLI's memories and transcripts.

A transcript is a list of changes: a message is written again as its tool calls go on, and a rewind
takes back a message with all that followed it.
"""

import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from lorelog.agent_files.found import Found, Step, Transcript, moment, own_folder, prompt_in
from lorelog.agent_files.lines import MISFITS, Lines, UnreadableError, json_of, text_of
from lorelog.agent_files.project import Project
from lorelog.sessions.capture import PROMPT, REPLY, TOOL

NAME = "gemini"

_SHELL = "run_shell_command"
_FAILURE = re.compile(r"(?m)^Exit Code: (?!0\b)")


def find(project: Project, found: Found) -> None:
    own = own_folder("GEMINI_CLI_HOME", "~") / ".gemini"
    personal = (path for path in found.within(own) if path.name == "GEMINI.md")
    found.add_notes(NAME, personal, is_global=True)
    for folder in _folders_of(project, own, found):
        notes = found.files_below(folder / "memory", ".md")
        facts = (path for path in notes if not path.is_relative_to(folder / "memory/skills"))
        found.add_notes(NAME, facts, is_global=False)
        for path in found.within(folder / "chats"):  # A subagent's are in a folder further down.
            if path.name.startswith("session-") and path.suffix.lower() in (".json", ".jsonl"):
                with found.reading(path):
                    found.transcripts += _transcript(path)


def _folders_of(project: Project, own: Path, found: Found) -> Iterator[Path]:
    """A folder names its project, or else the list does. Older versions used a hash of the path."""
    trees = project.working_trees()
    paths = {sha256(tree.encode(errors="replace")).hexdigest(): tree for tree in trees}
    with found.reading(listed := own / "projects.json"):
        if listed.exists() and isinstance(names := json_of(listed).get("projects"), dict):
            paths |= {str(name): path for path, name in names.items()}
    for folder in found.within(own / "tmp"):
        with found.reading(marker := folder / ".project_root"):
            path = text_of(marker).strip() if marker.exists() else paths.get(folder.name, "")
            if project.holds(path):
                yield folder


def _transcript(path: Path) -> list[Transcript]:
    is_whole = path.suffix.lower() == ".json"
    header = json_of(path) if is_whole else Lines(path).first(b'"sessionId"', lambda one: [one])
    if not header or header.get("kind") == "subagent":
        return []
    session = str(header.get("sessionId", path.stem))
    return [Transcript(NAME, session, path, _whole_steps if is_whole else _steps)]


def _whole_steps(lines: Lines) -> Iterator[Step]:
    """Older versions wrote one object."""
    seen, messages = set[str](), json_of(lines.path).get("messages")
    if not isinstance(messages, list):
        raise UnreadableError("it has no list of messages")
    for message in messages:
        try:
            yield from _in_message(message, seen)
        except MISFITS:
            lines.lost += 1


def _steps(lines: Lines) -> Iterator[Step]:
    def rewind(record: Any) -> list[tuple[str, int]]:
        return [(str(record["$rewindTo"]), lines.number)] if "$rewindTo" in record else []

    rewound_at = dict(lines.read([b'"$rewindTo"'], rewind))
    seen, taken_back_until = set[str](), 0

    def take(record: Any) -> Iterator[Step]:
        nonlocal taken_back_until
        for message in record["$set"].get("messages", ()) if "$set" in record else [record]:
            taken_back_until = max(taken_back_until, rewound_at.get(message.get("id"), 0))
            if lines.number > taken_back_until:
                yield from _in_message(message, seen)

    yield from lines.read([b'"user"', b'"gemini"'], take)


def _in_message(message: Any, seen: set[str]) -> Iterator[Step]:
    """The steps that earlier versions of the message have not given."""
    if message.get("type") not in ("user", "gemini"):
        return
    at, id = moment(message["timestamp"]), message["id"]
    if id not in seen:
        seen.add(id)
        if message["type"] == "gemini":
            yield Step(REPLY, at, id)
        elif text := _prompt(message.get("displayContent") or message["content"]):
            yield Step(PROMPT, at, id, text)
    for place, call in enumerate(message.get("toolCalls") or ()):
        if call.get("status") in ("success", "error") and f"{id} {place}" not in seen:
            seen.add(f"{id} {place}")
            step = Step(TOOL, at, f"{id} {place}", tool=call["name"])
            if step.tool == _SHELL and not call["args"].get("is_background"):
                step = step._replace(text=call["args"].get("command"), success=_success(call))
            yield step


def _prompt(content: Any) -> str:
    """Tools' results come as a user's message too."""
    parts = content if isinstance(content, list) else [content]
    if any("functionResponse" in part for part in parts if isinstance(part, dict)):
        return ""
    return prompt_in(part if isinstance(part, str) else part.get("text") or "" for part in parts)


def _success(call: Any) -> bool | None:
    """A command that ran has the status `success`, and its exit code is in its output."""
    responses = (part.get("functionResponse", {}) for part in call.get("result") or ())
    if any(_FAILURE.search(one.get("response", {}).get("output", "")) for one in responses):
        return False
    return True if call["status"] == "success" else None
