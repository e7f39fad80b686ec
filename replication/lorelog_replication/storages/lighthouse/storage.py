"""Lighthouse as a storage, on IPFS and Filecoin or on Walrus.

An object is a file named `lorelog_NETWORK_PREFIX_FOLDER_LEAF`, since a slash would make a folder
on IPFS. It is found through the account's `listing` and read from a gateway by Lighthouse's CID,
which for a file of several chunks is not the CID of its bytes.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import ClassVar
from urllib.parse import quote

import msgspec

from lorelog.errors import ArchiveError
from lorelog_replication.storages import objects
from lorelog_replication.storages.bounded import BoundedStorage
from lorelog_replication.storages.cid import cid_of, is_cid
from lorelog_replication.storages.lighthouse.listing import File, Listing
from lorelog_replication.storages.lighthouse.service import (
    AbsentError,
    LighthouseService,
    ServiceHost,
    parse,
)
from lorelog_replication.storages.retry import (
    DEFAULT_RETRY_POLICY,
    RetryPolicy,
    StorageCall,
    TransientError,
)
from lorelog_replication.storages.storage import Traits, Whereabouts

MAX_PREFIX_CHARS = 40
LISTING_ATTEMPTS = 8  # About a minute, for an upload to show in the listing.


class _Upload(msgspec.Struct, rename="pascal"):
    hash: str


class _Blobs(msgspec.Struct, rename="camel"):
    blob_ids: tuple[str, ...] | None = None


class _LighthouseStorage(BoundedStorage):
    _network: ClassVar[str]
    _upload_setting: ClassVar[tuple[str, str]]  # a variable and its default
    _gateway_setting: ClassVar[tuple[str, str]]
    _upload_headers: ClassVar[dict[str, str]] = {}

    def __init__(self, spec: str = "", retry_policy: RetryPolicy = DEFAULT_RETRY_POLICY) -> None:
        prefix = spec.partition(":")[2].strip("/").lower()
        if prefix and not (objects.is_part(prefix) and len(prefix) <= MAX_PREFIX_CHARS):
            raise ArchiveError(
                f"write the storage as {self._network} or {self._network}:PREFIX, "
                f"with up to {MAX_PREFIX_CHARS} letters, digits, . and -"
            )
        super().__init__(f"{self._network}:{prefix}" if prefix else self._network, retry_policy)
        self._stem = f"lorelog_{self._network}_{prefix}_"
        self._api = ServiceHost.configured("LIGHTHOUSE_API_URL", "https://api.lighthouse.storage")
        self._uploads = ServiceHost.configured(*self._upload_setting)
        self._gateway = ServiceHost.configured(*self._gateway_setting)
        self._service = LighthouseService(retry_policy)
        self._listing = Listing(self._service, self._api)

    def _put(self, call: StorageCall, name: str, data: bytes) -> None:
        file_name, cid = self._file_name(name), cid_of(data)
        tried = False

        def is_in(files: Mapping[str, Sequence[File]]) -> bool:
            return any(_may_hold(file, cid) for file in files.get(file_name, ()))

        def upload() -> None:
            nonlocal tried
            # Every copy is billed, and an upload whose answer was lost may well have arrived.
            if (tried or is_in(self._listing.recent(call))) and is_in(self._listing.read(call)):
                return
            tried = True
            self._upload(call, file_name, data)

        def confirm() -> None:
            if not is_in(self._listing.read(call)):  # Until then, nobody can find it.
                raise TransientError(
                    f"{self.name} took {name} but does not list it; try again later"
                )

        call.retried(upload)
        call.retried(confirm, attempts=LISTING_ATTEMPTS)

    def _upload(self, call: StorageCall, file_name: str, data: bytes) -> None:
        answer = self._service.ask(
            call,
            "POST",
            self._uploads,
            "/api/v0/add?cid-version=1",
            headers=self._upload_headers,
            file=(file_name, data, "application/octet-stream"),
        )
        parse(self._uploads, answer.strip().rpartition(b"\n")[2], _Upload)  # after any progress

    def _get(self, call: StorageCall, name: str) -> bytes:
        def download() -> bytes:
            file = self._find(call, name)
            if file is None:
                raise objects.missing(name, self.name)
            try:
                data = self._service.fetch(call, self._gateway, _path(file))
            except AbsentError:
                self._listing.read(call)  # Another device may have deleted it.
                raise
            if not _may_hold(file, cid_of(data)):
                raise TransientError(
                    f"{self._gateway.url} gave other bytes than {name} holds; "
                    f"try again later, or check {self._gateway.variable}"
                )
            return data

        return call.retried(download)

    def _delete(self, call: StorageCall, name: str) -> None:
        file_name = self._file_name(name)

        def remove(file: File) -> None:
            path = f"/api/user/delete_file?id={quote(file.id, safe='')}"
            try:
                self._service.ask(call, "DELETE", self._api, path)
            except ArchiveError:
                # The answer for a file that is gone already is not documented.
                if file.id in [other.id for other in self._listing.read(call).get(file_name, ())]:
                    raise
            self._listing.drop(file)

        for file in self._listing.read(call).get(file_name, ()):
            call.retried(partial(remove, file))

    def _list(self, call: StorageCall, folder: str) -> dict[str, int]:
        start = f"{self._stem}{folder}_"
        return {
            f"{folder}/{leaf}": files[0].size_bytes
            for file_name, files in self._listing.read(call).items()
            if file_name.startswith(start) and objects.is_part(leaf := file_name[len(start) :])
        }

    def _whereabouts(self, call: StorageCall, name: str) -> Whereabouts:
        file = self._find(call, name)
        if file is None:
            return Whereabouts()
        return Whereabouts(self._gateway.url + _path(file), self._blob_ids(call, file))

    def _blob_ids(self, call: StorageCall, file: File) -> tuple[str, ...]:
        return ()

    def _find(self, call: StorageCall, name: str) -> File | None:
        file_name = self._file_name(name)
        files = self._listing.recent(call).get(file_name) or self._listing.read(call).get(file_name)
        return max(files, key=lambda file: file.created_at) if files else None

    def _file_name(self, name: str) -> str:
        return self._stem + name.replace("/", "_")


class FilecoinStorage(_LighthouseStorage):
    traits = Traits(
        poll_seconds=60.0,
        may_remain="encrypted copies may stay on IPFS, and on Filecoin until their deals end",
    )
    _network = "filecoin"
    _upload_setting = ("LIGHTHOUSE_UPLOAD_URL", "https://upload.lighthouse.storage")
    _gateway_setting = ("LIGHTHOUSE_GATEWAY_URL", "https://gateway.lighthouse.storage")


class WalrusStorage(_LighthouseStorage):
    traits = Traits(
        batch_entries=1_000,  # Each object is billed as about 63 MB, however small it is.
        quiet_seconds=3600.0,
        poll_seconds=300.0,
        may_remain="encrypted copies may stay on IPFS, and on Walrus until their paid time ends",
    )
    _network = "walrus"
    _upload_setting = ("LIGHTHOUSE_WALRUS_UPLOAD_URL", "https://upload-walrus.lighthouse.storage")
    _gateway_setting = (
        "LIGHTHOUSE_WALRUS_GATEWAY_URL",
        "https://gateway-walrus.lighthouse.storage",
    )
    _upload_headers: ClassVar[dict[str, str]] = {"X-Storage-Type": "walrus"}

    def _blob_ids(self, call: StorageCall, file: File) -> tuple[str, ...]:
        def request() -> tuple[str, ...]:
            path = f"/api/lighthouse/walrus_blobs?cid={quote(file.cid, safe='')}"
            try:
                answer = self._service.fetch(call, self._api, path)
            except AbsentError:  # Lighthouse packs files into blobs minutes after their upload.
                return ()
            return parse(self._api, answer, _Blobs).blob_ids or ()

        return call.retried(request)


def _path(file: File) -> str:
    return f"/ipfs/{quote(file.cid, safe='')}"


def _may_hold(file: File, cid: str) -> bool:
    """Only a file of one chunk has a CID that can be compared."""
    return file.cid == cid or not is_cid(file.cid)
