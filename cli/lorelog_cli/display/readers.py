"""Reader keys as people read them."""

from collections.abc import Iterable

from lorelog.memory.network import ReaderInfo
from lorelog_cli.display.text import short


def readers(keys: Iterable[ReaderInfo]) -> str:
    return "\n".join(
        f"{short(key.id)}  {key.name} (reader key, made by {key.made_by} on {key.made_on}"
        + ", revoked" * key.revoked
        + ")"
        for key in keys
    )
