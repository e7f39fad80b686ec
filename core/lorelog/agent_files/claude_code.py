"""Claude Code's memories and transcripts.

It has a folder for each project, named after the project's path. Two paths can give the same name,
so the paths that its transcripts and its settings record decide whose a folder is.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lorelog.agent_files.found import Found, Step, Transcript, moment, own_folder, prompt_in
from lorelog.agent_files.lines import Lines, json_of
from lorelog.agent_files.project import Project
from lorelog.sessions.authorship import Author, author_in
from lorelog.sessions.capture import PROMPT, REPLY, TOOL

NAME = "claude-code"

_NAME_CHARS = 200  # A longer name is cut here, and a hash is added.


def find(project: Project, found: Found) -> None:
    own = own_folder("CLAUDE_CONFIG_DIR", "~/.claude")
    state = _settings(own_folder("CLAUDE_CONFIG_DIR", "~") / ".claude.json", found)
    opened = state["projects"] if isinstance(state.get("projects"), dict) else {}
    trees, paths_by_name = project.working_trees(), dict[str, list[str]]()
    for path in (*trees, *opened):
        paths_by_name.setdefault(_folder_name(path), []).append(path)
    for folder in found.within(own / "projects"):
        _find_in(folder, paths_by_name.get(folder.name[:_NAME_CHARS], []), project, found)
    for tree in map(Path, dict.fromkeys(trees)):
        local = tree / ".claude/agent-memory-local"
        if Path(os.path.realpath(local)).is_relative_to(tree):
            found.add_notes(NAME, found.files_below(local, ".md"), is_global=False)
        for settings in ("settings.local.json", "settings.json"):
            _find_moved(tree / ".claude" / settings, found, is_global=False)
    # Every project shares a folder that the user's own settings name.
    _find_moved(own / "settings.json", found, is_global=True)
    found.add_notes(NAME, found.files_below(own / "agent-memory", ".md"), is_global=True)


def _find_in(folder: Path, paths: list[str], project: Project, found: Found) -> None:
    here, is_ours = Found(), set(map(project.holds, paths))
    for path in here.within(folder):
        if path.name.endswith(".jsonl") and not path.name.startswith(("agent-", ".")):
            with here.reading(path):
                if start := Lines(path).first(b'"cwd"', _folder_in):
                    if project.holds(start):
                        found.transcripts.append(Transcript(NAME, path.stem, path, _steps))
                    if _folder_name(start) == folder.name[:_NAME_CHARS]:
                        is_ours.add(project.holds(start))
    if True in is_ours:  # The troubles of another project's files are not reported.
        found.skipped += here.skipped
        notes = list(found.files_below(folder / "memory", ".md"))
        if False not in is_ours:
            found.add_notes(NAME, notes, is_global=False)
        elif notes:
            found.skipped.append((folder / "memory", "another project shares this folder"))


def _find_moved(settings: Path, found: Found, *, is_global: bool) -> None:
    """Only a folder with an index counts, so that a setting cannot bring in any other notes."""
    moved = _settings(settings, found).get("autoMemoryDirectory")
    if isinstance(moved, str) and moved.startswith(("/", "~/")):
        folder = Path(moved).expanduser()
        if os.path.isfile(folder / "MEMORY.md"):  # noqa: PTH113  Unlike Path's, this never raises.
            found.add_notes(NAME, found.files_below(folder, ".md"), is_global=is_global)


def _settings(path: Path, found: Found) -> dict[str, Any]:
    with found.reading(path):
        if path.exists():
            return json_of(path)
    return {}


def _folder_name(path: str) -> str:
    """A character outside the basic plane counts twice, as it does in JavaScript."""
    return re.sub("[^A-Za-z0-9]", lambda c: "-" * (1 + (c[0] > "\uffff")), path)[:_NAME_CHARS]


def _folder_in(record: Any) -> list[str]:
    return [record["cwd"]] if isinstance(record.get("cwd"), str) else []


def _steps(lines: Lines) -> Iterator[Step]:
    commands: dict[str, Step] = {}  # those that wait for their results

    def take(record: Any) -> Iterator[Step]:
        if record.get("type") not in ("user", "assistant") or record.get("isSidechain"):
            return
        at, id, folder = moment(record["timestamp"]), record.get("uuid"), record.get("cwd")
        content = record["message"]["content"]
        blocks: Any = [{"type": "text", "text": content}] if isinstance(content, str) else content
        results = [block for block in blocks if block["type"] == "tool_result"]
        if record["type"] == "assistant":
            yield Step(REPLY, at, id, folder=folder)
            for block in (block for block in blocks if block["type"] == "tool_use"):
                call, given = Step(TOOL, at, id, tool=block["name"], folder=folder), block["input"]
                if call.tool == "Bash" and not given.get("run_in_background"):
                    commands[block["id"]] = call._replace(text=given.get("command"))
                else:
                    yield call
        elif results:
            for result in results:
                if command := commands.pop(result["tool_use_id"], None):
                    yield command._replace(success=_success(result))
        elif author_in(record) != Author.OTHER:
            text = prompt_in(block["text"] for block in blocks if block["type"] == "text")
            yield Step(PROMPT, at, id, text, folder=folder)

    return lines.read([b'"user"', b'"assistant"'], take)


def _success(result: Any) -> bool | None:
    """A command that was refused or interrupted is an error too, but has no exit code."""
    if not result.get("is_error"):
        return True
    return False if re.search(r"Exit code \d", str(result.get("content"))[:60]) else None
