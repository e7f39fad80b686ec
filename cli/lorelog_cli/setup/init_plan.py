"""The plan of `lorelog init`: what it has found and would do. Making one changes nothing."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from lorelog import Memory
from lorelog.agent_files import Holdings
from lorelog.base.home import Home
from lorelog.documents.documents import Survey
from lorelog_cli.setup.editing import EditOutcome


@dataclass(frozen=True)
class Repository:
    name: str
    top: Path
    documents: Survey
    holdings: Holdings


@dataclass(frozen=True)
class Plan:
    setup: EditOutcome
    repository: Repository | None  # None outside any

    @property
    def has_work(self) -> bool:
        held = self.repository and self.repository.holdings
        is_new = held and (held.is_first_visit or held.notes or held.transcripts)
        return bool(self.setup.changes or is_new)


def look_at(folder: str, home: Home) -> Repository | None:
    with _memory_to_read(home) as memory:
        here = memory.as_caller(folder)
        if (clone := here.repos.clone) is None:
            return None
        name = here.repos.known().current(clone.name)
        return Repository(name, Path(clone.top), here.documents.survey(), Holdings(here))


@contextmanager
def _memory_to_read(home: Home) -> Iterator[Memory]:
    """Opening a home would make it, so until there is one an empty one stands in for it."""
    if home.database.exists():
        with Memory.open(home.folder, download=False) as memory:
            yield memory
        return
    with TemporaryDirectory() as scratch:
        if home.settings.exists():
            shutil.copy(home.settings, scratch)
        with Memory.open(scratch, download=False) as memory:
            yield memory
