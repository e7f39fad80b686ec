"""Confirming entries, for the command and the web page, which both say what else that retired."""

from collections.abc import Sequence

from lorelog import Entry, Memory
from lorelog_cli.display.retiring import proposals


def confirm(memory: Memory, ids: Sequence[str]) -> tuple[list[Entry], list[Entry]]:
    """The entries, and the other sides of their disputes that have been retired."""
    disputed = [e for e in memory.list(contested=True, all_namespaces=True) if e.disputed]
    sides = {id for entry in disputed for id in (entry.id, *proposals(entry))}
    sides = {entry.id for entry in memory.among(ids=sides, all_namespaces=True)}
    entries = memory.confirm(*ids)
    return entries, memory.among(ids=sides, retired=True, all_namespaces=True)
