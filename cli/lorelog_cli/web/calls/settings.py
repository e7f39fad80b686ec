"""Showing every setting, and changing those that send nothing anywhere.

The page changes only what `about_settings` lists as changeable. So a new setting is read-only.
"""

from lorelog import Memory, NotAllowedError, settings
from lorelog.extraction.extractor import BUILTIN
from lorelog.repos.repos import MARK_SETTINGS
from lorelog_cli import configuration
from lorelog_cli.web.calls.about_settings import IN_ORDER, about
from lorelog_cli.web.calls.call import Call, Outcome, StaleViewError


class ShowSettings(Call, frozen=True):
    def answer(self, memory: Memory) -> object:
        values = configuration.values(memory)
        return [
            vars(about(name))
            | {
                "name": name,
                "value": configuration.spell(values[name]),
                "is_switch": isinstance(values[name], bool),
                "choices": [c for c in settings.choices(name) if not _sends(name, c, values)],
                "variable": _overriding(memory, name),
            }
            for name in dict.fromkeys(IN_ORDER) | values
        ]


class ChangeSetting(Call, frozen=True):
    name: str
    value: str
    seen: str

    def answer(self, memory: Memory) -> Outcome:
        name, values = self.name, configuration.values(memory)
        if command := about(name).command or _sends(name, self.value, values):
            raise NotAllowedError(f"the page cannot change this; run `{command}`")
        if variable := _overriding(memory, name):
            raise NotAllowedError(f"{variable} overrides this; unset it first")
        if configuration.spell(values[name]) != self.seen:
            raise StaleViewError("this setting has changed meanwhile; look at it again first")
        self._store(memory)
        values = configuration.values(memory)
        if (now := configuration.spell(values[name])) == self.seen:
            return Outcome("Nothing was changed.", now)
        undo = ("set", ChangeSetting(name, self.seen, now))
        message = f"“{about(name).label}” is now {now or 'empty'}."
        return Outcome(message, now, None if _sends(name, self.seen, values) else undo)

    def _store(self, memory: Memory) -> None:
        if self.name in configuration.OWN_NAMES:
            configuration.rename(memory, self.name, self.value)
            return
        memory.tend()  # What was typed so far is dealt with under the old settings.
        if self.name in MARK_SETTINGS:
            memory.repos.set_marks(self.name, self.value)
        else:
            memory.settings.set(self.name, self.value)
        memory.tend()  # With extraction off, this erases whatever still waits for an endpoint.


def _sends(name: str, value: str, values: dict[str, object]) -> str | None:
    """The command for a change that would send prompts to a remote extractor."""
    is_remote = name == "extract" and values["extractor"] != BUILTIN
    return "lorelog extract MODE" if is_remote and value not in ("off", values[name]) else None


def _overriding(memory: Memory, name: str) -> str | None:
    is_overridden = name in settings.NAMES and memory.settings.is_overridden(name)
    return settings.variable(name) if is_overridden else None
