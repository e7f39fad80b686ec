"""setup and doctor."""

from typing import TYPE_CHECKING

import click

from lorelog.errors import LorelogError, NotAllowedError
from lorelog_cli.commands import each_team, options
from lorelog_cli.commands.terminal import agrees, is_interactive, remark, report
from lorelog_cli.display.text import counted

if TYPE_CHECKING:  # The work is slow to import, and `--help` loads this module.
    from lorelog_cli.setup.editing import EditOutcome


model_option = click.option(
    "--model/--no-model", default=None, help="Whether to download the model. This is remembered."
)


@click.command()
@model_option
@click.option("--undo", is_flag=True, help="Remove what setup added. Your memory stays.")
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@options.yes
@options.as_json
def setup(model: bool | None, undo: bool, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Connect the coding agents on this computer.

    Registers the MCP server and the hooks with Claude Code, Codex, Cursor, Gemini CLI, GitHub
    Copilot (command line and VS Code) and OpenCode, and the server alone with Claude Desktop,
    Windsurf, Cline and Zed. Fetches the model, and installs the background service and shell
    completion. It is safe to repeat.
    """
    from lorelog_cli.setup import wording
    from lorelog_cli.setup.installation import Installation
    from lorelog_cli.setup.procedure import Procedure

    options.refuse_both(("--undo", undo), ("--model" if model else "--no-model", model is not None))
    installation = Installation.find()

    def run(*, dry_run: bool) -> EditOutcome:
        procedure = Procedure(installation, dry_run=dry_run)
        return (
            procedure.undo()
            if undo
            else procedure.set_up(model=model, script_for=completion_script)
        )

    if not (dry_run or yes) and is_interactive() and (planned := run(dry_run=True)).changes:
        remark(wording.changes(planned))
        if not agrees("Go ahead?", default=True):
            raise NotAllowedError("nothing was changed")
    outcome = run(dry_run=dry_run)
    report(as_json, outcome, wording.outcome(outcome))
    require_success(outcome)


@click.command()
@each_team.in_team
@options.as_json
def doctor(in_team: str | None, as_json: bool) -> None:
    """Check the set-up, and say how to mend each fault."""
    from lorelog_cli.setup import wording
    from lorelog_cli.setup.diagnosis import diagnose
    from lorelog_cli.setup.installation import Installation

    diagnosis = diagnose(Installation.find(), completion_script, in_team)
    report(as_json, diagnosis, wording.diagnosis(diagnosis))
    if faults := [check for check in diagnosis.checks if check.state == "fault"]:
        first = f"{faults[0].subject}: {faults[0].finding}. {faults[0].remedy}"
        raise LorelogError(f"found {counted(len(faults), 'fault')}. {first}")


def require_success(outcome: EditOutcome) -> None:
    if outcome.failures:
        raise LorelogError(f"{'; '.join(outcome.failures)}; mend that and run this again")


def completion_script(shell: str) -> str:
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    kind = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    root = click.get_current_context().find_root().command
    completer = kind(root, {}, "lorelog", "_LORELOG_COMPLETE")
    # Not `source()`, which complains of whichever bash is first on the path.
    return completer.source_template % completer.source_vars()
