"""Codex's memories and transcripts.

All projects share one `MEMORY.md`, in which each group of tasks names the folders that it is about.
A transcript has what the model was sent, and apart from that the events that the person saw. Only
an event counts as a prompt, since the model is also sent instructions in the user's name.
"""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lorelog.agent_files.found import (
    Found,
    MemoryNote,
    Step,
    Transcript,
    moment,
    own_folder,
    prompt_in,
)
from lorelog.agent_files.lines import Lines, text_of
from lorelog.agent_files.project import Project
from lorelog.sessions.capture import PROMPT, REPLY, TOOL

NAME = "codex"

_GROUP = re.compile(r"(?im)^(?=#+ +Task Group\b)")
_FOLDERS = re.compile(r"(?im)^applies_to:(.*?)(?:reuse_rule.*)?$")
_FOLDER = re.compile(r"(?:^|[\s=`\"'])(~?/(?:(?! and | or | plus )[^,;`\"'])*)")
_MARKERS = (b'"event_msg"', b"_call", b'"turn_context"', b'"session_meta"')
_SHELLS = ("shell", "shell_command", "exec_command")
_EXIT_CODE = re.compile(
    r'(?m)^(?:Exit code:|Process exited with code) (-?\d+)|"exit_code": ?(-?\d+)'
)
_REQUEST = "## My request for Codex:"  # An editor puts its open files before this.


def find(project: Project, found: Found) -> None:
    own = own_folder("CODEX_HOME", "~/.codex")
    for path in found.within(own / "memories"):
        if path.name in ("MEMORY.md", "memory_summary.md"):
            with found.reading(path):
                found.notes += _notes(path, project)
    for folder in ("sessions", "archived_sessions"):
        for path in found.files_below(own / folder, ".jsonl", ".jsonl.zst"):
            with found.reading(path):
                found.transcripts += _transcript(path, project)


def _notes(path: Path, project: Project) -> Iterator[MemoryNote]:
    """What is in no group is about the user."""
    general, *groups = _GROUP.split(text_of(path).replace("\xa0", " "))
    if _FOLDERS.search(general):  # It is a group with a heading of another form.
        general, groups = "", [*re.split(r"(?m)^(?=# )", general), *groups]
    ours = "".join(group for group in groups if _is_about(group, project))
    for text, is_global in ((general, True), (ours, False)):
        if part := _FOLDERS.sub("", text).strip():  # The import would file by the first folder.
            yield MemoryNote(NAME, path, is_global, part)


def _is_about(group: str, project: Project) -> bool:
    line = _FOLDERS.search(group)
    named = (folder.strip() for folder in _FOLDER.findall(line[1] if line else ""))
    return any(project.holds(re.sub("^~", lambda _: str(Path.home()), one)) for one in named)


def _transcript(path: Path, project: Project) -> list[Transcript]:
    def take(record: Any) -> Iterator[list[Transcript]]:
        meta = record["payload"]
        # The prompts of a subagent or of a background task are written by Codex.
        is_persons = not isinstance(meta.get("source"), dict)
        is_persons &= meta.get("thread_source") in (None, "user")
        remote = (meta.get("git") or {}).get("repository_url")
        is_wanted = is_persons and project.holds(meta["cwd"], remote)
        yield [Transcript(NAME, str(meta["id"]), path, _steps)] * is_wanted

    return Lines(path).first(b'"session_meta"', take) or []


def _steps(lines: Lines) -> Iterator[Step]:
    commands: dict[str, Step] = {}  # those that wait for their results
    folders: list[str | None] = []  # where the session began, and where it is now

    def take(record: Any) -> Iterator[Step]:
        payload = record.get("payload") or {}
        item = payload["item"] if payload.get("type") == "item_completed" else payload
        if record.get("type") in ("session_meta", "turn_context"):
            folders[1:] = [payload.get("cwd")]
            return
        # The first folder has been judged already, and may be gone.
        folder = folders[-1] if folders and folders[-1] != folders[0] else None
        step = Step(TOOL, moment(record["timestamp"]), item.get("id"), folder=folder)
        match item.get("type"):
            case "user_message" | "UserMessage":
                parts = item.get("content") or [{"text": item["message"]}]
                texts = ((part.get("text") or "").rpartition(_REQUEST)[2] for part in parts)
                yield step._replace(kind=PROMPT, text=prompt_in(texts))
            case "agent_message" | "AgentMessage":
                yield step._replace(kind=REPLY)
            case "function_call" if item["name"] in _SHELLS:
                commands[item["call_id"]] = step._replace(tool="shell", text=_asked(item))
            case "function_call" | "custom_tool_call" | "FileChange":
                yield step._replace(tool=item.get("name", "apply_patch"))
            case "function_call_output" if command := commands.pop(item["call_id"], None):
                yield command._replace(success=_success(item["output"]))
            case "CommandExecution":
                commands.pop(item["id"], None)
                success = None if item.get("exit_code") is None else int(item["exit_code"]) == 0
                yield step._replace(tool="shell", text=_command(item["command"]), success=success)

    return lines.read(_MARKERS, take)


def _asked(call: Any) -> str | None:
    try:
        arguments = json.loads(call["arguments"])
    except ValueError:  # The model wrote them, and Codex has told it of the mistake.
        return None
    return _command(arguments.get("cmd") or arguments.get("command") or "")


def _command(given: str | list[str]) -> str:
    if isinstance(given, str):
        return given
    return given[2] if len(given) == 3 and given[1] in ("-c", "-lc") else shlex.join(given)


def _success(output: object) -> bool | None:
    """The code comes before a command's output or, in the oldest versions, in JSON after it."""
    text = str(output)
    found = _EXIT_CODE.search(text[-100:] if text.startswith("{") else text[:200])
    return int(found[1] or found[2]) == 0 if found else None
