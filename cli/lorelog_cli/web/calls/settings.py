"""Showing every setting, and changing those that send nothing anywhere.

The page changes only what is listed here without a command. So a new setting is read-only.
"""

from dataclasses import dataclass, replace

from lorelog import Memory, NotAllowedError, settings
from lorelog.repos.repos import MARK_SETTINGS
from lorelog_cli import configuration
from lorelog_cli.web.calls.call import Call, StaleViewError


@dataclass(frozen=True)
class _About:
    group: str
    label: str
    help: str = ""
    command: str | None = None  # the only way to change it


def _by_command(name: str, label: str, help: str = "", command: str | None = None) -> _About:
    command = command or f"config set {name} VALUE"
    return _About("Changed only in a terminal", label, help, f"lorelog {command}")


_EXTRACTOR = "extract --extractor NAME"
_ABOUT = {
    "name": _About("You", "Your name", "Teammates see it on what you write."),
    "device_name": _About("You", "This device's name"),
    "unasked": _About("Agents", "Give facts unasked", "For prompts, files and failed commands."),
    "agent_drafts": _About("Agents", "Ask before saving", "Agents' own writes wait as drafts."),
    "extract": _About(
        "Agents", "Find memories in prompts", "Review makes drafts of them, and auto saves them."
    ),
    "turns": _About("Agents", "Record prompts and replies", "Agents can recall excerpts of them."),
    "no_capture": _About("Agents", "Never record in", "Repositories, with commas between."),
    "team": _About("Team", "Write team entries", "This computer receives them either way."),
    "never_share": _About("Team", "Never share from", "Repositories, with commas between."),
    "mdns": _About("Team", "Find members on the local network", "From the service's next start."),
    "autostart": _About("This computer", "Let agents start the service"),
    "download_model": _About("This computer", "Download the search model when it is needed"),
    "team_repos": _by_command("team_repos", "Repositories' teams", command="team use NAME"),
    "listen": _by_command("listen", "Address for sync"),
    "embedder": _by_command("embedder", "Search model", "A remote one is sent entries' text."),
    "embed_personal": _by_command("embed_personal", "Send personal entries to a remote model"),
    "extractor": _by_command("extractor", "Extractor", "It finds memories in prompts.", _EXTRACTOR),
    "extract_remotely": _by_command(
        "extract_remotely", "Extractor that may be sent prompts", command=_EXTRACTOR
    ),
    "archive": _by_command("archive", "Archive", command="archive add STORAGE"),
    "archive_personal": _by_command(
        "archive_personal",
        "Archive that may hold personal entries",
        command="archive add STORAGE --include-me",
    ),
    "archive_batch": _by_command(
        "archive_batch", "Entries in an archive batch", "0 suits the storage."
    ),
    "archive_quiet": _by_command(
        "archive_quiet", "Quiet seconds before one", "0 suits the storage."
    ),
    "archive_vectors": _by_command(
        "archive_vectors", "Vectors in the archive", "They spare a new computer the embedding."
    ),
}


class ShowSettings(Call, frozen=True):
    def answer(self, memory: Memory) -> object:
        values = configuration.values(memory)
        return [
            vars(_about(name, values))
            | {
                "name": name,
                "value": configuration.spell(values[name]),
                "is_switch": isinstance(values[name], bool),
                "choices": settings.choices(name) if name in settings.NAMES else (),
                "variable": _overriding(memory, name),
            }
            for name in _ABOUT | values
        ]


class ChangeSetting(Call, frozen=True):
    name: str
    value: str
    seen: str

    def answer(self, memory: Memory) -> object:
        name, values = self.name, configuration.values(memory)
        if command := _about(name, values).command:
            raise NotAllowedError(f"the page cannot change this; run `{command}`")
        if variable := _overriding(memory, name):
            raise NotAllowedError(f"{variable} overrides this; unset it first")
        if configuration.spell(values[name]) != self.seen:
            raise StaleViewError("this setting has changed meanwhile; look at it again first")
        if name in configuration.OWN_NAMES:
            configuration.rename(memory, name, self.value)
        else:
            memory.tend()  # What was typed so far is dealt with under the old settings.
            if name in MARK_SETTINGS:
                memory.repos.set_marks(name, self.value)
            else:
                memory.settings.set(name, self.value)
        return configuration.spell(configuration.values(memory)[name])


def _about(name: str, values: dict[str, object]) -> _About:
    if name == "extract" and values["extractor"] != settings.Settings().extractor:
        return replace(_ABOUT[name], command="lorelog extract MODE")  # It would send prompts.
    return _ABOUT.get(name) or _by_command(name, name.replace("_", " ").capitalize())


def _overriding(memory: Memory, name: str) -> str | None:
    is_overridden = name in settings.NAMES and memory.settings.is_overridden(name)
    return settings.variable(name) if is_overridden else None
