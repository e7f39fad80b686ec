"""What other commands and the MCP tools say about MemWal."""

from collections.abc import Iterable
from contextlib import suppress

from lorelog import LorelogError, Memory, StoreError
from lorelog_cli.display import memwal as display
from lorelog_replication import offsite


def announcement(*, is_seen: bool = True) -> str | None:
    """What to say until a person has seen it, where only a setting has turned the engine on."""
    with suppress(LorelogError):  # The command itself reports what is wrong.
        if offsite.read_settings().engine == "memwal":
            with Memory.open() as memory, offsite.brief_engine(memory) as engine:
                if not engine.is_disclosed:
                    if is_seen:
                        engine.note_disclosure()
                    return display.turned_on(engine)
    return None


def may_remain(memory: Memory, ids: Iterable[str]) -> str | None:
    """What a forget cannot reach."""
    try:
        ids = list(ids)
        sent = {id for home in memory.homes for id in offsite.sent_to_memwal(home, ids)}
    except StoreError as error:
        return f"If it was sent there, it may remain in MemWal: {error}."
    return display.remaining(len(sent)) if sent else None
