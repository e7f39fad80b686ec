"""config, team and repo."""

import click

from lorelog import InvalidInputError, Memory, git
from lorelog.store import settings
from lorelog.store.home import Home
from lorelog.store.settings import SettingsFile
from lorelog_cli import configuration, hosts
from lorelog_cli.commands import options
from lorelog_cli.commands.terminal import remark, report
from lorelog_cli.configuration import spell
from lorelog_cli.errands import errand


@click.group(invoke_without_command=True)
@options.as_json
@click.pass_context
def config(context: click.Context, as_json: bool) -> None:
    """Show or change settings. A LORELOG_* variable overrides each.

    \b
      lorelog config
      lorelog config set embedder keyword
      lorelog config set device_name work-laptop
    """
    if context.invoked_subcommand is None:
        values = _values()
        report(as_json, values, "\n".join(f"{name} = {spell(v)}" for name, v in values.items()))


@config.command("get")
@click.argument("name")
@options.as_json
def config_get(name: str, as_json: bool) -> None:
    """Print one setting."""
    value = _values()[_known(name)]
    report(as_json, value, spell(value))


@config.command("set")
@click.argument("name")
@click.argument("value")
@options.as_json
def config_set(name: str, value: str, as_json: bool) -> None:
    """Change one setting. A running service takes a new `listen` or `mdns` when it restarts.

    \b
      lorelog config set mdns off
    """
    hosts.require_person("change settings")
    if (name := _known(name)) in configuration.OWN_NAMES:
        with Memory.open() as memory:
            configuration.rename(memory, name, value)
    else:
        store(name, value)
    now = _values()[name]
    report(as_json, {name: now}, f"{name} = {spell(now)}")


@config.command("unset")
@click.argument("name")
def config_unset(name: str) -> None:
    """Put one setting back to its default."""
    if (name := _known(name)) in configuration.OWN_NAMES:
        raise InvalidInputError(f"{name} has no default to go back to; set it instead")
    store(name, None)


@click.command()
@click.argument("switch", type=click.Choice(["on", "off"]))
@options.as_json
def team(switch: str, as_json: bool) -> None:
    """Allow or stop this computer's writing of team entries. It receives them either way."""
    store("team", switch)
    allowed = _file().read().team
    report(as_json, {"team": allowed}, f"Team writes are {spell(allowed)} on this computer.")


@click.group(invoke_without_command=True)
@options.as_json
@click.pass_context
def repo(context: click.Context, as_json: bool) -> None:
    """Show the current repository, or keep one from being shared or captured."""
    if context.invoked_subcommand is None:
        _report_repo(options.current_repo(), as_json, is_here=True)


def _marking(command: str, setting: str, marked: bool, help: str) -> None:
    @repo.command(command, help=f"{help} Default: the current repository.")
    @click.argument("name", required=False)
    @options.as_json
    def mark(name: str | None, as_json: bool) -> None:
        chosen = options.named_repo(name) if name else options.current_repo()
        if not chosen:
            raise InvalidInputError(
                "this folder is in no repository; name one, as in host/owner/name"
            )
        folder = git.folder_meant(name or ".", errand.folder())
        own = git.names_at(folder or errand.folder())
        if not folder:  # A name stands for no other remote, but for the time before it had one.
            own = {chosen} | {one for one in own if chosen in own and one.startswith("commit:")}
        if marked:
            names = [*_marked(setting), chosen, *_recorded(own - {chosen})]
            store(setting, list(dict.fromkeys(names)))
        else:
            store(setting, [other for other in _marked(setting) if other not in own])
        _report_repo(chosen, as_json, is_here=not name)


_marking("never-share", "never_share", True, "Refuse team entries about it on this computer.")
_marking("allow-share", "never_share", False, "Undo never-share.")
_marking("never-capture", "no_capture", True, "Record no agent sessions in it.")
_marking("allow-capture", "no_capture", False, "Undo never-capture.")


def _report_repo(name: str | None, as_json: bool, *, is_here: bool) -> None:
    private, unseen = (
        bool(git.marked_at(errand.folder(), marked)) if is_here else name in marked
        for marked in map(_marked, ("never_share", "no_capture"))
    )
    text = f"{name}: {'never' if private else 'may be'} shared, {'never ' * unseen}captured"
    data = {"repo": name, "never_share": private, "no_capture": unseen}
    report(as_json, data, text if name else "No repository.")


def _recorded(names: set[str]) -> list[str]:
    """Those that entries have, as from before a remote was added. The rest may be others' too."""
    if not (names and Home.open(None).database.exists()):
        return []
    with Memory.open() as memory:
        return [name for name in sorted(names) if memory.list(repo=name, limit=1)]


def _marked(setting: str) -> list[str]:
    return [git.repository_name(name) for name in getattr(_file().read(), setting)]


def _file() -> SettingsFile:
    return SettingsFile(Home.open(None).settings)


def store(name: str, value: object) -> None:
    hosts.require_person("change settings")
    file = _file()
    file.set(name, value)
    if file.is_overridden(name):
        remark(f"Note: {settings.variable(name)} is set, and overrides this.")


def _values() -> dict[str, object]:
    with Memory.open() as memory:
        return configuration.values(memory)


def _known(name: str) -> str:
    name, names = name.lower().replace("-", "_"), (*configuration.OWN_NAMES, *settings.NAMES)
    if name not in names:
        raise InvalidInputError(f"there is no setting {name!r}; use one of {', '.join(names)}")
    return name
