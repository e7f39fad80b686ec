"""The files of a Lighthouse account, which are the only index from names to CIDs.

Lighthouse lists the newest first and gives the account's total, though its manual promises neither.
Where the answers bear both out, any new file is on the first pages and any deletion shows in the
total, so paging stops as soon as the files already known make up the rest. Otherwise all is read.
"""

import threading
import time
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from urllib.parse import quote

import msgspec

from lorelog_replication.storages.lighthouse.service import LighthouseService, ServiceHost, parse
from lorelog_replication.storages.retry import StorageCall

FRESH_SECONDS = 30.0  # for which a listing serves to find a file that it holds


class File(msgspec.Struct, frozen=True, rename="camel"):
    """Other programs' files are listed too, so little is demanded."""

    id: str
    cid: str = ""
    file_name: str | None = None
    file_size_in_bytes: int | str | None = None
    created_at: float = 0

    @property
    def size_bytes(self) -> int:
        size = str(self.file_size_in_bytes)
        return int(size) if size.isdecimal() and len(size) < 20 else 0


class _Page(msgspec.Struct, frozen=True, rename="camel"):
    file_list: list[File]
    total_files: int | None = None


class Listing:
    def __init__(self, service: LighthouseService, api: ServiceHost) -> None:
        self._service = service
        self._api = api
        self._lock = threading.Lock()
        self._files: list[File] = []
        self._by_name: dict[str, list[File]] = {}
        self._stale_at = float("-inf")

    def read(self, call: StorageCall) -> Mapping[str, Sequence[File]]:
        """The account's files now, by name. A retried upload can leave several of one name."""
        with self._lock:
            self._keep(self._walk(call))
            self._stale_at = time.monotonic() + FRESH_SECONDS
            return self._by_name

    def recent(self, call: StorageCall) -> Mapping[str, Sequence[File]]:
        return self._by_name if time.monotonic() < self._stale_at else self.read(call)

    def drop(self, deleted: File) -> None:
        with self._lock:
            self._keep([file for file in self._files if file.id != deleted.id])

    def _keep(self, files: list[File]) -> None:
        by_name: dict[str, list[File]] = {}
        for file in files:
            by_name.setdefault(file.file_name or "", []).append(file)
        self._files, self._by_name = files, by_name

    def _walk(self, call: StorageCall) -> list[File]:
        places = {file.id: place for place, file in enumerate(self._files)}
        found: dict[str, File] = {}
        last = "null"
        while True:
            path = f"/api/user/files_uploaded?lastKey={quote(last, safe='')}"
            answer = call.retried(partial(self._service.ask, call, "GET", self._api, path))
            page = parse(self._api, answer, _Page)
            if all(file.id in found for file in page.file_list):
                return list(found.values())
            found.update((file.id, file) for file in page.file_list)
            last = page.file_list[-1].id
            if last in places:
                whole = [*found.values(), *self._files[places[last] + 1 :]]
                if len(whole) == page.total_files and _newest_first(whole):
                    return whole


def _newest_first(files: Sequence[File]) -> bool:
    ordered = all(newer.created_at >= older.created_at for newer, older in pairwise(files))
    return ordered and files[0].created_at > files[-1].created_at
