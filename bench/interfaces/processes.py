"""Hooks and commands as whole processes. They take turns with a bare Python, to share its noise."""

import compileall
import json
import subprocess
import sys
from pathlib import Path

import lorelog
import lorelog_cli
import lorelog_replication
from bench.interfaces.rig import PROGRAMS, Rig, expect

BASELINE = "Process", "python -c pass"
HOOK, ALONE, SERVED = "Hook", "CLI, with no service", "CLI, with the service"
CAPTURES = ("prompt", "tool call")

_COMMAND = {"command": "git diff origin/main -- services/billing/invoice_renderer.py | head -50"}
_PROMPT = "See https://example.org/issues/12: the export_format=csv option drops the last row."
_EVENTS: dict[str, dict[str, object]] = {
    "session start": {"hook_event_name": "SessionStart"},
    CAPTURES[0]: {"hook_event_name": "UserPromptSubmit", "prompt": _PROMPT},
    CAPTURES[1]: {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": _COMMAND},
}
_SLOW_REPEAT = 3  # for a command that loads the index and the model itself


def run(rig: Rig) -> None:
    for package in (lorelog, lorelog_cli, lorelog_replication):
        compileall.compile_dir(package.__path__[0], quiet=1)  # as pip does, unless it is editable
    rig.environment["LORELOG_UNASKED"] = "off"  # This times capture, and `hooks.py` the rest.
    for turn, question in enumerate(rig.questions()):
        _hooks(rig, str(turn))
        _commands(rig, ALONE, question if turn < _SLOW_REPEAT else None)
    with rig.open() as memory:
        counts = [(one.prompts, one.tool_calls) for one in memory.sessions.latest()]
    expect(counts == [(1, 1)] * rig.repeat, "capture")
    with rig.running("serve") as service:
        assert service.stdout
        service.stdout.readline()
        _timed(rig, (SERVED, "first recall"), [PROGRAMS / "lorelog", "recall", "errors"])
        for question in rig.questions():
            _commands(rig, SERVED, question)
    with rig.open() as memory:
        memory.sessions.forget(*map(str, range(rig.repeat)))


def _hooks(rig: Rig, session: str) -> None:
    for feature, event in _EVENTS.items():
        given = json.dumps({**event, "session_id": session, "cwd": str(rig.project)})
        said = _timed(rig, (HOOK, feature), [PROGRAMS / "lorelog-hook", "claude-code"], given)
        expect(feature in CAPTURES or "more are left out" in said, feature)


def _commands(rig: Rig, interface: str, question: str | None) -> None:
    def command(name: str, *arguments: str) -> str:
        return _timed(rig, (interface, name), [PROGRAMS / "lorelog", name, *arguments])

    _timed(rig, BASELINE, [sys.executable, "-c", "pass"])
    if question:
        expect(question in command("recall", "--", question), "recall")
    id = json.loads(command("remember", "--json", "--", next(rig.fresh)))["id"]
    expect(id[:12] in command("list"), "list")
    if interface == ALONE:
        expect("Forgot 1" in command("forget", id), "forget")


def _timed(rig: Rig, name: tuple[str, str], command: list[str | Path], given: str = "") -> str:
    return rig.time(*name, lambda: output_of(rig, command, given))


def output_of(rig: Rig, command: list[str | Path], given: str = "") -> str:
    return subprocess.check_output(
        command,
        input=given,
        stderr=subprocess.DEVNULL,
        cwd=rig.project,
        env=rig.environment,
        text=True,
    )
