"""Times hooks and commands in a filled home and a repository. They take turns, to share noise."""

import compileall
import json
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from time import perf_counter

import lorelog
import lorelog_cli
from bench.facts import facts
from bench.results import WrongResultError, table
from lorelog import Memory
from lorelog_cli import hosts

BASELINE = "python -c pass"

_REPO = "example.org/team/service"
_PROGRAMS = Path(sys.executable).parent


@dataclass(frozen=True)
class _Call:
    command: list[str | Path]
    event: dict[str, object] | None = None
    expected: str = ""  # in its output


def time_commands(
    entries: int, repeat: int, folder: Path, progress: Callable[[str], None]
) -> dict[str, list[float]]:
    home, project, written = folder / "home", folder / "project", facts(entries)
    for package in (lorelog, lorelog_cli):  # as pip does, which an editable install may not have
        compileall.compile_dir(package.__path__[0], quiet=1)
    progress(f"loading {entries:,} entries")
    with Memory.open(home, embedder="keyword") as memory:
        memory.remember_many(fact.for_lorelog() | {"repo": _REPO} for fact in written)
    subprocess.run(["git", "init", "-q", project], check=True)
    subprocess.run(["git", "remote", "add", "origin", f"https://{_REPO}"], cwd=project, check=True)
    settings = {"HOME": str(folder), "LORELOG_HOME": str(home), "LORELOG_EMBEDDER": "keyword"}
    environment = hosts.without_markers(os.environ) | settings
    calls = _calls(written[0].text)
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for turn in range(repeat + 1):  # The first is not counted.
        for name, call in calls.items():
            event = call.event and call.event | {"session_id": str(turn), "cwd": str(project)}
            start = perf_counter()
            output = subprocess.run(
                call.command,
                input=json.dumps(event),
                cwd=project,
                env=environment,
                capture_output=True,
                text=True,
                check=True,
            ).stdout
            seconds[name] += [perf_counter() - start] * bool(turn)
            if call.expected not in output:
                raise WrongResultError(f"{name} did not print what it should")
    with Memory.open(home, embedder="keyword") as memory:
        if [(s.prompts, s.tool_calls) for s in memory.sessions.latest()] != [(1, 1)] * (repeat + 1):
            raise WrongResultError("the hooks did not record every event")
    return seconds


def describe(seconds: dict[str, list[float]]) -> str:
    baseline = median(seconds[BASELINE])
    rows = [
        [name, f"{median(times) * 1e3:.0f}", f"{median(times) / baseline:.1f}"]
        for name, times in seconds.items()
    ]
    return table([["Process", "Median, ms", f"Times `{BASELINE}`"], *rows])


def _calls(known_text: str) -> dict[str, _Call]:
    hook: list[str | Path] = [_PROGRAMS / "lorelog-hook", "claude-code"]
    command = {"command": "git diff origin/main -- services/billing/invoice_renderer.py | head -50"}
    prompt = "See https://example.org/issues/12: the export_format=csv option drops the last row."
    return {
        BASELINE: _Call([sys.executable, "-c", "pass"]),
        "Session-start hook": _Call(hook, {"hook_event_name": "SessionStart"}, "more are left out"),
        "Prompt hook": _Call(hook, {"hook_event_name": "UserPromptSubmit", "prompt": prompt}),
        "Tool hook": _Call(
            hook, {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": command}
        ),
        "lorelog remember": _Call(
            [_PROGRAMS / "lorelog", "remember", "A new fact"], None, "Remembered"
        ),
        "lorelog list": _Call([_PROGRAMS / "lorelog", "list"], None, "A new fact"),
        "lorelog recall, by keyword": _Call(
            [_PROGRAMS / "lorelog", "recall", "--", known_text], None, known_text
        ),
    }
