"""config and repo."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from lorelog import InvalidInputError, Memory, settings
from lorelog.base import paths
from lorelog.base.home import Home
from lorelog.base.paths import FIRST_TEAM
from lorelog.repos.repos import MARK_SETTINGS, Repository
from lorelog.settings.file import SettingsFile
from lorelog_cli import configuration, hosts, invocation
from lorelog_cli.commands import options
from lorelog_cli.commands.terminal import remark, report
from lorelog_cli.configuration import spell


@click.group(invoke_without_command=True)
@options.in_team
@options.as_json
@click.pass_context
def config(context: click.Context, in_team: str | None, as_json: bool) -> None:
    """Show or change settings. A LORELOG_* variable overrides each.

    Each team has its own names, port, archive, workspace and mirror. All else is for every team.

    \b
      lorelog config
      lorelog config set embedder keyword
      lorelog config set device_name work-laptop
    """
    if context.invoked_subcommand is None:
        values = _values(in_team)
        report(as_json, values, "\n".join(f"{name} = {spell(v)}" for name, v in values.items()))


@config.command("get")
@click.argument("name")
@options.in_team
@options.as_json
def config_get(name: str, in_team: str | None, as_json: bool) -> None:
    """Print one setting."""
    value = _values(_team_for(name := _known(name), in_team))[name]
    report(as_json, value, spell(value))


@config.command("set")
@click.argument("name")
@click.argument("value")
@options.in_team
@options.as_json
def config_set(name: str, value: str, in_team: str | None, as_json: bool) -> None:
    """Change one setting. A running service takes a new `listen` or `mdns` when it restarts.

    \b
      lorelog config set mdns off
    """
    hosts.require_person("change settings")
    team = _team_for(name := _known(name), in_team)
    if name in configuration.OWN_NAMES:
        with options.open_team(team) as memory:
            configuration.rename(memory, name, value)
    elif name in MARK_SETTINGS:
        with _changing(name) as memory:
            memory.repos.set_marks(name, value)
    elif name == "team_repos":  # A mistake in it would quietly give repositories to the first team.
        raise InvalidInputError("assign each repository with `lorelog team use NAME`")
    elif name in ("archive", "archive_personal") and value.strip():
        from lorelog_replication.storages import open_storage  # slow to import

        store(name, open_storage(value).name, team)  # A whole name, with no password in it.
    else:
        store(name, value, team)
    now, where = _values(team)[name], f" in the team {team}" * (team != FIRST_TEAM)
    report(as_json, {name: now}, f"{name} = {spell(now)}{where}")


@config.command("unset")
@click.argument("name")
@options.in_team
def config_unset(name: str, in_team: str | None) -> None:
    """Put one setting back to its default."""
    if (name := _known(name)) in configuration.OWN_NAMES:
        raise InvalidInputError(f"{name} has no default to go back to; set it instead")
    store(name, None, _team_for(name, in_team))


@click.group(invoke_without_command=True)
@options.as_json
@click.pass_context
def repo(context: click.Context, as_json: bool) -> None:
    """Show the current repository, or keep one from being shared or captured."""
    if context.invoked_subcommand is None:
        with invocation.open_memory() as memory:
            _report_repo(memory.repos.describe(), as_json)


def _marking(command: str, setting: str, marked: bool, help: str) -> None:
    @repo.command(command, help=f"{help} Default: the current repository.")
    @click.argument("name", required=False)
    @options.as_json
    def mark(name: str | None, as_json: bool) -> None:
        with _changing(setting) as memory:
            if marked:
                _report_repo(memory.repos.mark(setting, name), as_json)
            else:
                before = getattr(_file().read(), setting)
                _report_repo(memory.repos.unmark(setting, name), as_json)
                if lifted := [one for one in before if one not in getattr(_file().read(), setting)]:
                    remark(f"Lifted the mark on {', '.join(lifted)}.")


_marking("never-share", "never_share", True, "Refuse team entries about it on this computer.")
_marking("allow-share", "never_share", False, "Undo never-share.")
_marking("never-capture", "no_capture", True, "Record no agent sessions in it.")
_marking("allow-capture", "no_capture", False, "Undo never-capture.")


@repo.command("join")
@click.argument("name")
@options.as_json
def repo_join(name: str, as_json: bool) -> None:
    """Say that NAME is the current repository too, as after a rename that was not noticed."""
    hosts.require_person("join repositories")
    with invocation.open_memory() as memory:
        _report_repo(memory.repos.join(name), as_json)


@repo.command("split")
@click.argument("name")
@options.as_json
def repo_split(name: str, as_json: bool) -> None:
    """Say that NAME, one of the current repository's other names, is another repository."""
    hosts.require_person("split repositories")
    with invocation.open_memory() as memory:
        _report_repo(memory.repos.split(name), as_json)


def _report_repo(one: Repository, as_json: bool) -> None:
    shared, captured = "never" if one.never_share else "may be", "never " * one.no_capture
    text = f"{one.repo}: {shared} shared, {captured}captured"
    if one.other_names:
        text += f"\nAlso called {', '.join(one.other_names)}."
    report(as_json, vars(one), text if one.repo else "No repository.")


@contextmanager
def _changing(marks: str) -> Iterator[Memory]:
    hosts.require_person("change settings")
    with invocation.open_memory() as memory:
        yield memory
    _remark_override(marks)


def _team_for(name: str, given: str | None) -> str:
    """The team whose home has a setting. A shared one can be mended even if no home will open."""
    is_a_teams = name in settings.TEAMS_OWN or name in configuration.OWN_NAMES
    if not (given or (is_a_teams and (Home.open(None).folder / paths.TEAMS).exists())):
        return FIRST_TEAM
    with invocation.open_memory(hosts.agent_and_session()[0], given) as memory:
        return memory.teams.here().name if is_a_teams else FIRST_TEAM


def _file(team: str = FIRST_TEAM) -> SettingsFile:
    return SettingsFile(Path(paths.team_home(str(Home.open(None).folder), team), paths.SETTINGS))


def store(name: str, value: object, team: str = FIRST_TEAM) -> None:
    hosts.require_person("change settings")
    _file(team).set(name, value)
    _remark_override(name, team)


def _remark_override(name: str, team: str = FIRST_TEAM) -> None:
    if _file(team).is_overridden(name):
        remark(f"Note: {settings.variable(name)} is set, and overrides this.")


def _values(team: str | None) -> dict[str, object]:
    with Memory.open() if team == FIRST_TEAM else options.open_team(team) as memory:
        return configuration.values(memory)


def _known(name: str) -> str:
    name, names = name.lower().replace("-", "_"), (*configuration.OWN_NAMES, *settings.NAMES)
    if name not in names:
        raise InvalidInputError(f"there is no setting {name!r}; use one of {', '.join(names)}")
    return name
