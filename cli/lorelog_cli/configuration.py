"""What `lorelog config` and the web page show as settings: the file's, and the user's own names."""

from lorelog import Memory

# Names are in the roster, where others see them, and not in the file.
OWN_NAMES = {"name": "person", "device_name": "device"}


def values(memory: Memory) -> dict[str, object]:
    names = dict(zip(OWN_NAMES, memory.network.own_names(), strict=True))
    return names | vars(memory.settings.read())


def rename(memory: Memory, setting: str, name: str) -> None:
    memory.network.rename(**{OWN_NAMES[setting]: name})


def spell(value: object) -> str:
    """A value as a person types it."""
    if isinstance(value, bool):
        return "on" if value else "off"
    return ", ".join(value) if isinstance(value, tuple) else str(value)
