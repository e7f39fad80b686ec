"""Long-term memory for AI agents that a team owns. Start with `Memory.open`.

Names load when first used, so that importing one small part of the package stays quick.
"""

TYPE_CHECKING = False  # as `typing` has it, without the cost of importing that
if TYPE_CHECKING:
    from lorelog.async_memory.memory import AsyncMemory as AsyncMemory
    from lorelog.drafts.draft import Draft as Draft
    from lorelog.engine.peer_status import PeerStatus as PeerStatus
    from lorelog.entries.activity import Activity as Activity
    from lorelog.entries.changes import Change as Change
    from lorelog.entries.checks import Details as Details
    from lorelog.entries.entry import DocumentExcerpt as DocumentExcerpt
    from lorelog.entries.entry import Entry as Entry
    from lorelog.entries.entry import Excerpt as Excerpt
    from lorelog.entries.entry import Forgotten as Forgotten
    from lorelog.entries.entry import Hit as Hit
    from lorelog.entries.entry import Hits as Hits
    from lorelog.entries.entry import Retirement as Retirement
    from lorelog.entries.entry import Version as Version
    from lorelog.entries.filters import Filters as Filters
    from lorelog.entries.review import Quarantined as Quarantined
    from lorelog.entries.writer import Changes as Changes
    from lorelog.errors import AmbiguousError as AmbiguousError
    from lorelog.errors import ArchiveError as ArchiveError
    from lorelog.errors import DamagedError as DamagedError
    from lorelog.errors import EmbedderError as EmbedderError
    from lorelog.errors import ExtractorError as ExtractorError
    from lorelog.errors import InvalidInputError as InvalidInputError
    from lorelog.errors import LorelogError as LorelogError
    from lorelog.errors import NotAllowedError as NotAllowedError
    from lorelog.errors import NotFoundError as NotFoundError
    from lorelog.errors import SecretError as SecretError
    from lorelog.errors import StoreError as StoreError
    from lorelog.errors import SyncError as SyncError
    from lorelog.memory.memory import Memory as Memory
    from lorelog.memory.status import Status as Status
    from lorelog.memory.teams import Team as Team
    from lorelog.memory.tidying import Finding as Finding
    from lorelog.search.embedders import Embedder as Embedder
    from lorelog.search.embedders import embedder_name as embedder_name
    from lorelog.search.embedders import load_embedder as load_embedder

_MODULES = {
    "Activity": "entries.activity",
    "AmbiguousError": "errors",
    "ArchiveError": "errors",
    "AsyncMemory": "async_memory.memory",
    "Change": "entries.changes",
    "Changes": "entries.writer",
    "DamagedError": "errors",
    "Details": "entries.checks",
    "Draft": "drafts.draft",
    "Embedder": "search.embedders",
    "EmbedderError": "errors",
    "Entry": "entries.entry",
    "DocumentExcerpt": "entries.entry",
    "Excerpt": "entries.entry",
    "ExtractorError": "errors",
    "Filters": "entries.filters",
    "Finding": "memory.tidying",
    "Forgotten": "entries.entry",
    "Hit": "entries.entry",
    "Hits": "entries.entry",
    "InvalidInputError": "errors",
    "LorelogError": "errors",
    "Memory": "memory.memory",
    "NotAllowedError": "errors",
    "NotFoundError": "errors",
    "PeerStatus": "engine.peer_status",
    "Quarantined": "entries.review",
    "Retirement": "entries.entry",
    "SecretError": "errors",
    "Status": "memory.status",
    "StoreError": "errors",
    "SyncError": "errors",
    "Team": "memory.teams",
    "Version": "entries.entry",
    "embedder_name": "search.embedders",
    "load_embedder": "search.embedders",
}

if not TYPE_CHECKING:  # A type checker that saw this would accept any name, even a mistyped one.
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'lorelog' has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f"lorelog.{_MODULES[name]}"), name)
