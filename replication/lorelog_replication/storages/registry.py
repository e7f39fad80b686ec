"""From what a person types to a storage. Opening makes no request and creates nothing."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from lorelog.errors import ArchiveError
from lorelog_replication.storages.folder import FolderStorage
from lorelog_replication.storages.storage import Storage

GROUP = "lorelog.storages"


def open_storage(spec: str | os.PathLike[str] | Storage, cache: Path | None = None) -> Storage:
    """`KIND` or `KIND:REST` goes whole to the entry point named KIND. All else is a folder.

    `git` becomes `git+URL` here, which keeps its local copy in `cache`.
    """
    if isinstance(spec, os.PathLike):
        return FolderStorage(spec)
    if not isinstance(spec, str):
        return spec
    spec = spec.strip()
    if not spec:
        raise ArchiveError("name a storage: git, a folder, s3://BUCKET/PREFIX, filecoin or walrus")
    if spec.partition("+")[0].lower() == "git":
        from lorelog_replication.storages.git import GitStorage

        return GitStorage(spec, cache=cache)
    if re.match(r"[\w.-]+@[\w.-]+:|(https?|ssh)://.*\.git/?$", spec):  # as a host gives it
        raise ArchiveError("that looks like a git remote; write git+ before it")
    kind, colon, rest = spec.partition(":")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9+._-]*", kind):
        return FolderStorage(spec)

    from importlib.metadata import entry_points  # Slow, and a path does not need it.

    kind, kinds = kind.lower(), entry_points(group=GROUP)
    if kind in kinds.names:
        try:
            opener: Callable[[str], Storage] = kinds[kind].load()
        except (ImportError, AttributeError) as error:
            raise ArchiveError(f"cannot load the {kind} storage ({error}); reinstall it") from error
        return opener(kind + colon + rest)
    if colon:  # The rest is left out of the message, since a URL can hold a password.
        known = ", ".join(sorted({*kinds.names, "git+URL"}))
        raise ArchiveError(f"no storage is called {kind}; use {known} or a folder's path")
    return FolderStorage(spec)


def name_here(name: str) -> str:
    """Another computer's name for a storage. Its git URL gives way to the current clone's."""
    if not name.startswith("git+"):
        return name
    from lorelog_replication.storages.git import GitStorage

    return GitStorage(name).name_here()
