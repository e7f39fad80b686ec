"""Puts a `lorelog.Memory` on the network, and in an archive.

Use `AsyncNode` with an `AsyncMemory`. For a `Memory`, use `Node` under trio and `BackgroundNode`
elsewhere. `SyncNode` syncs a bare replica. Read `protocol` first, then `transport` and `node`;
`jobs` lists all the background work. Names load when first used, since the archive needs no trio.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lorelog_replication.archive import Archive as Archive
    from lorelog_replication.archive import create_reader_key as create_reader_key
    from lorelog_replication.archive import restore as restore
    from lorelog_replication.async_node import AsyncNode as AsyncNode
    from lorelog_replication.background import BackgroundNode as BackgroundNode
    from lorelog_replication.node import Node as Node
    from lorelog_replication.repairing import repair as repair
    from lorelog_replication.transport.sync_node import SyncNode as SyncNode
    from lorelog_replication.transport.sync_round import PeerResult as PeerResult
    from lorelog_replication.transport.sync_round import SyncReport as SyncReport

_MODULES = {
    "Archive": "archive",
    "AsyncNode": "async_node",
    "BackgroundNode": "background",
    "Node": "node",
    "PeerResult": "transport.sync_round",
    "SyncNode": "transport.sync_node",
    "SyncReport": "transport.sync_round",
    "create_reader_key": "archive",
    "repair": "repairing",
    "restore": "archive",
}

if not TYPE_CHECKING:  # A type checker that saw this would accept any name, even a mistyped one.
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
