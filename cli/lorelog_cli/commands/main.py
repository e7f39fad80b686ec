"""Finds the command, and turns any error into one line and an exit code."""

import io
import os
import sys
from importlib import import_module
from typing import NoReturn

import click

from lorelog.base import paths
from lorelog.errors import DamagedError, InvalidInputError, LorelogError
from lorelog_cli import hosts, invocation
from lorelog_cli.commands.terminal import complain, remark

# A command's module is imported only when it runs, so that `remember` does not pay for trio.
_SECTIONS: dict[str, dict[str, tuple[str, ...]]] = {
    "Start with these": {
        "init": ("init",),
        "writing": ("remember",),
        "reading": ("recall",),
        "ui": ("ui",),
        "joining": ("invite", "join"),
        "maintenance": ("demo",),
    },
    "Entries": {
        "reading": ("list", "show", "activity"),
        "writing": ("edit", "share", "forget"),
        "retiring": ("retire", "unretire", "confirm", "tidy"),
        "files": ("import", "export"),
        "memory_file": ("file",),
    },
    "Agents": {
        "setup": ("setup", "doctor"),
        "agents": ("mcp", "last"),
        "drafts": ("drafts", "approve", "dismiss"),
        "extraction": ("extract",),
        "sessions": ("sessions",),
    },
    "Team": {
        "syncing": ("serve", "sync", "leave"),
        "members": ("members", "admin", "remove", "review", "recovery-key"),
        "teams": ("team",),
        "reader_keys": ("reader-key",),
        "archive": ("archive", "restore"),
    },
    "This computer": {
        "maintenance": ("status", "verify", "repair", "rebuild"),
        "settings": ("config", "repo"),
    },
    "Hosted services": {"workspace": ("login", "logout", "workspace"), "memwal": ("engine",)},
}
_MODULES = {
    name: module for part in _SECTIONS.values() for module, names in part.items() for name in names
}

# An agent's shell has the powers of the MCP tools, and may look at what it could list anyway.
_FOR_AGENTS = {"remember", "recall", "list", "show", "edit", "forget", "status", "mcp"}
_FOR_AGENTS |= {"retire", "activity", "tidy"}
_FOR_AGENTS |= {"export", "last", "members", "verify", "doctor", "demo", "sync", "config", "repo"}
# These write, so an archive batch may be due afterwards. `forget` updates the archive itself.
_WRITING = {"remember", "edit", "share", "import", "file", "approve", "admin", "remove", "review"}
_WRITING |= {"retire", "unretire", "confirm", "tidy"}
# These are of no use without their output, and `recovery-key` would delete a key that nobody saw.
_PRINTING = {"export", "invite", "mcp", "recovery-key", "reader-key"}
# With a reader key, these answer from the archive, and end by saying if that may be out of date.
_FROM_THE_ARCHIVE = {"list", "show", "activity", "export", "status", "members", "sync"}
# All others are then refused before they can ask a question or touch a member's files.
_FOR_READERS = _FROM_THE_ARCHIVE | {"recall", "mcp", "serve", "ui", "setup", "config"}
_FOR_READERS |= {"verify", "rebuild", "doctor"}
# These wait for the archive's storage for as long as it takes, so git may ask for credentials.
_USING_STORAGE = {"archive", "restore", "invite", "join", "sync", "reader-key"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        is_readers = cmd_name in ("sync", "serve") and paths.is_readers(paths.home())
        module = "as_reader" if is_readers else _MODULES[cmd_name]
        members = vars(import_module(f"lorelog_cli.commands.{module}")).values()
        command = next(c for c in members if isinstance(c, click.Command) and c.name == cmd_name)
        for one in (command, *getattr(command, "commands", {}).values()):
            one.short_help = one.get_short_help_str(200)  # Click would cut the sentence off.
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand:  # Click would suggest only commands that are loaded.
            raise click.NoSuchCommand(args[0], possibilities=_MODULES, ctx=ctx) from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, part in _SECTIONS.items():
            commands = (self.get_command(ctx, name) for names in part.values() for name in names)
            with formatter.section(title):
                formatter.write_dl([(str(c.name), str(c.short_help)) for c in commands if c])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="lorelog", prog_name="lorelog")
@click.pass_context
def lorelog(context: click.Context) -> None:
    """Long-term memory for AI agents that a team owns.

    Run `lorelog init` in a repository to start. `lorelog COMMAND --help` explains a command.
    Everything is kept in $LORELOG_HOME, which is ~/.lorelog by default.
    """
    if context.invoked_subcommand not in _FOR_AGENTS and sys.argv[2:] not in (["-h"], ["--help"]):
        hosts.require_person(f"run `lorelog {context.invoked_subcommand}`")
    if context.invoked_subcommand not in _FOR_READERS and paths.is_readers(paths.home()):
        from lorelog import Memory

        if not {"-h", "--help"} & set(sys.argv[2:]):
            with Memory.open() as memory:
                memory.require_member()
    if sys.stdout is None and context.invoked_subcommand in _PRINTING:
        raise InvalidInputError("standard output is closed; send it to a file or a pipe")
    if context.invoked_subcommand in _USING_STORAGE:
        from lorelog_cli.commands.using_storage import attended

        context.with_resource(attended())
    if context.invoked_subcommand in _WRITING | {"recall", "sync", "serve", "mcp"}:
        from lorelog_cli import memwal

        if news := memwal.announcement(is_seen=context.invoked_subcommand not in ("serve", "mcp")):
            remark(news)


@lorelog.result_callback()
@click.pass_context
def _after_command(context: click.Context, _result: object) -> None:
    if context.invoked_subcommand in _FROM_THE_ARCHIVE and paths.is_readers(paths.home()):
        with invocation.open_memory() as memory:
            if memory.following and (notice := memory.following.notice):
                remark(f"Note that {notice}.")
    if context.invoked_subcommand in _WRITING | {"init"} and not invocation.current.get():
        from lorelog_replication import every_team, jobs

        for team, job, failure in every_team.run_once():
            what = "Not archived yet" if job == jobs.ARCHIVING else "Not sent to MemWal yet"
            remark(f"{what} in the team {team}: {failure}." if team else f"{what}: {failure}.")


def run() -> None:
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: PTH123, SIM115  # if it is closed
    for stream, encoding, errors in (
        (sys.stdin, "utf-8-sig", "surrogateescape"),
        (sys.stdout, "utf-8", "backslashreplace"),
        (sys.stderr, "utf-8", "backslashreplace"),
    ):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors=errors)
    try:
        lorelog(prog_name="lorelog")
    except LorelogError as error:
        _fail(str(error))
    except OSError as error:  # Most likely the output is going to a full disk.
        if sys.stdout:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        _fail(f"{error.filename or 'cannot go on'}: {error.strerror}")
    except Exception:
        _fail_if_damaged()
        raise


def _fail_if_damaged() -> None:
    """Damage can cause any exception, so after an unexpected one, look for it and report that."""
    from lorelog import Memory
    from lorelog_replication.offline_repair import find_faults

    try:
        with Memory.open(download=False) as memory:
            for fault in find_faults(memory):
                raise DamagedError(str(fault))
    except DamagedError as error:
        _fail(str(error))


def run_forwarded(arguments: list[str]) -> int | None:
    """Returns the exit code, or None for bad usage, which the caller's own process explains."""
    try:
        lorelog(arguments, prog_name="lorelog", standalone_mode=False)
    except click.ClickException:
        return None
    except LorelogError as error:
        complain(str(error))
        return 1
    return 0


def _fail(message: str) -> NoReturn:
    complain(message)
    sys.exit(1)
