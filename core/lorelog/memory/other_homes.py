"""The homes of the other teams, which a first home opens as its callers need them."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from lorelog.base import paths
from lorelog.errors import StoreError


class _Closable(Protocol):
    def close(self) -> None: ...


class OtherHomes[Home: _Closable]:
    def __init__(self, first: Path, open: Callable[[Path], Home]) -> None:
        self._folder, self._open = first / paths.TEAMS, open
        self._lock = threading.Lock()
        self._opened: dict[tuple[str, int], Home] = {}

    @property
    def exist(self) -> bool:
        return self._folder.exists()

    def open(self, team: str) -> Home:
        """Another process may have made the home anew, so it is known by its database file."""
        try:
            key = team, (self._folder / team / paths.DATABASE).stat().st_ino
        except OSError as error:
            raise StoreError(
                f"the team {team} cannot be opened ({error.strerror}); run `lorelog repair`"
            ) from None
        with self._lock:
            if key not in self._opened:
                self._opened[key] = self._open(self._folder / team)
            return self._opened[key]

    def opened(self) -> list[Home]:
        with self._lock:
            return list(self._opened.values())

    def close(self, team: str | None = None) -> None:
        with self._lock:
            for key in [key for key in self._opened if team in (None, key[0])]:
                self._opened.pop(key).close()
