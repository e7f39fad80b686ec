"""A prefix in a bucket of S3, or of a service that speaks its protocol, such as R2 or MinIO.

The bucket is never created or inspected, so the rights to put, get, list and delete are enough.
"""

import base64
import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any
from urllib.parse import quote

from lorelog import limits
from lorelog.errors import ArchiveError
from lorelog_replication.storages import objects
from lorelog_replication.storages.bounded import BoundedStorage
from lorelog_replication.storages.retry import DEFAULT_RETRY_POLICY, RetryPolicy, StorageCall
from lorelog_replication.storages.s3.bucket import Bucket, RefusedError
from lorelog_replication.storages.storage import MissingError, Traits, Whereabouts

PUBLIC_URL_VARIABLE = "S3_PUBLIC_BASE_URL"
CHUNK_BYTES = 256 * limits.KIB
_SPEC = re.compile(r"s3://([\w.-]+)(/[^\x00-\x1f?#@]*)?", re.ASCII)
_MAY_KEEP = "the bucket may keep old versions or deleted objects, depending on its settings"
_KEEPS = "the bucket keeps old versions, which these credentials may not delete"


class S3Storage(BoundedStorage):
    def __init__(self, spec: str, retry_policy: RetryPolicy = DEFAULT_RETRY_POLICY) -> None:
        parsed = _SPEC.fullmatch(spec)
        parts = [part for part in (parsed[2] or "").split("/") if part] if parsed else []
        if parsed is None or {".", ".."} & set(parts):
            raise ArchiveError(
                "write the storage as s3://BUCKET/PREFIX; "
                "credentials and the endpoint go in the AWS settings"
            )
        super().__init__("/".join([f"s3://{parsed[1]}", *parts]), retry_policy)
        self._prefix = "".join(f"{part}/" for part in parts)
        self._bucket = Bucket(parsed[1], retry_policy)
        self._public_url = os.environ.get(PUBLIC_URL_VARIABLE, "").strip().rstrip("/")
        self._may_remain: str | None = _MAY_KEEP

    @property
    def traits(self) -> Traits:
        """Only a deletion shows what this bucket keeps, so `may_remain` is narrower after one."""
        clauses = filter(None, (self._may_remain, self._bucket.soft_delete))
        return Traits(may_remain=", and ".join(clauses) or None)

    def _put(self, call: StorageCall, name: str, data: bytes) -> None:
        # The one checksum that every such service takes.
        md5 = base64.b64encode(hashlib.md5(data, usedforsecurity=False).digest()).decode()
        self._bucket.ask(call, "put_object", Key=self._prefix + name, Body=data, ContentMD5=md5)

    def _get(self, call: StorageCall, name: str) -> bytes:
        def download() -> bytes:
            with self._bucket.explained() as client:
                answer = client.get_object(Bucket=self._bucket.name, Key=self._prefix + name)
                with closing(answer["Body"]) as body:
                    objects.check_size(name, answer.get("ContentLength", 0))
                    return objects.gather(name, body.iter_chunks(CHUNK_BYTES), call)

        try:
            return call.retried(download)
        except MissingError:
            raise objects.missing(name, self.name) from None

    def _delete(self, call: StorageCall, name: str) -> None:
        key = self._prefix + name
        try:
            versions = self._versions(call, key)
            if set(versions) <= {"null"}:  # as in a bucket without versioning
                self._remove(call, Key=key)
            else:
                for version in versions:
                    self._remove(call, Key=key, VersionId=version)
        except RefusedError:
            if self._remove(call, Key=key).get("DeleteMarker"):
                self._may_remain = _KEEPS
        if self._may_remain == _MAY_KEEP:
            self._may_remain = None

    def _remove(self, call: StorageCall, **target: str) -> dict[str, Any]:
        try:
            return self._bucket.ask(call, "delete_object", **target)
        except MissingError:  # Some services say so when another device was first.
            return {}

    def _versions(self, call: StorageCall, key: str) -> tuple[str, ...]:
        """The newest comes last, so that a deletion cut short leaves the object listed."""
        markers = {"KeyMarker": "NextKeyMarker", "VersionIdMarker": "NextVersionIdMarker"}
        found = [
            version
            for page in self._pages(call, "list_object_versions", key, markers)
            for version in page.get("Versions", []) + page.get("DeleteMarkers", [])
            if version["Key"] == key
        ]
        found.sort(key=lambda version: version.get("IsLatest", False))
        return tuple(version.get("VersionId", "null") for version in found)

    def _list(self, call: StorageCall, folder: str) -> dict[str, int]:
        start = f"{self._prefix}{folder}/"
        markers = {"ContinuationToken": "NextContinuationToken"}
        return {
            f"{folder}/{leaf}": item["Size"]
            for page in self._pages(call, "list_objects_v2", start, markers)
            for item in page.get("Contents", [])
            if objects.is_part(leaf := item["Key"].removeprefix(start))
        }

    def _pages(
        self, call: StorageCall, action: str, prefix: str, markers: dict[str, str]
    ) -> Iterator[dict[str, Any]]:
        """Unlike boto3's paginators, this tries a failed page again without starting over."""
        place: dict[str, str] = {}
        while True:
            page = self._bucket.ask(call, action, Prefix=prefix, **place)
            if "IsTruncated" not in page:  # Any web page would pass for an empty listing.
                raise self._bucket.not_s3()
            yield page
            if not page["IsTruncated"]:
                return
            following = {ours: page[theirs] for ours, theirs in markers.items() if theirs in page}
            if not following or following == place:
                raise self._bucket.not_s3()
            place = following

    def _whereabouts(self, call: StorageCall, name: str) -> Whereabouts:
        if not self._public_url:
            return Whereabouts()
        return Whereabouts(f"{self._public_url}/{quote(self._prefix + name)}")
