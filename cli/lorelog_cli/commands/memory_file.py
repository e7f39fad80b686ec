"""file."""

import sys
from contextlib import suppress

import click

from lorelog import InvalidInputError, Memory
from lorelog.memory_file.file import FileReport
from lorelog_cli.commands import options
from lorelog_cli.commands.terminal import remark, report
from lorelog_cli.display.text import counted

_PROBLEMS_SHOWN = 20


@click.command("file")
@click.option("--edit", is_flag=True, help="Open it in your editor, and apply it on return.")
@click.option("--off", is_flag=True, help="Stop keeping the file, and remove it.")
@options.as_json
def memory_file(edit: bool, off: bool, as_json: bool) -> None:
    """Keep your personal memory as a text file, for any editor.

    This prints its path. New and changed lines apply when you save. A removed line becomes a
    request to forget, which `lorelog drafts` lists.
    """
    options.refuse_both(("--edit", edit), ("--off", off))
    with Memory.open() as memory:
        if off:
            memory.file.turn_off()
            report(as_json, {"path": None}, "The memory file is off.")
            return
        if edit:
            with suppress(InvalidInputError):  # The editor is where to put that right.
                _tell(memory.file.update())
            click.edit(filename=str(memory.file.path))
        result = memory.file.update()
    report(as_json, result, result.path)
    if not as_json:
        _tell(result)
    if result.refused:
        sys.exit(1)


def _tell(result: FileReport) -> None:
    for verb, count in (("Added", result.added), ("Edited", result.edited)):
        if count:
            remark(f"{verb} {counted(count, 'entry')}.")
    if result.removed:
        remark(f"Asked to forget {counted(result.removed, 'entry')}; see `lorelog drafts`.")
    for problem in result.problems[:_PROBLEMS_SHOWN]:
        remark(f"Line {problem.line} is not saved: {problem.reason}.")
