"""Lighthouse's HTTP API. The key goes to the upload and API hosts only, and follows no redirect.

No message repeats what a server said, since it may quote the key.
"""

import os
import re
import weakref
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

import httpx2
import msgspec

from lorelog.base.encoding import prepared
from lorelog.errors import ArchiveError
from lorelog_replication.storages import objects
from lorelog_replication.storages.retry import RetryPolicy, StorageCall, TransientError

KEY_VARIABLE = "LIGHTHOUSE_API_KEY"
MAX_REDIRECTS = 3
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# The statuses for a full quota are not documented, so the words of a refusal are looked at too.
_FULL = re.compile(rb"quota|data ?(limit|cap)|storage limit|insufficient|(plan|trial) exp", re.I)


class AbsentError(TransientError):
    """A server answered 404, as a gateway does until a new file has reached it."""


@dataclass(frozen=True)
class ServiceHost:
    variable: str
    url: str

    @classmethod
    def configured(cls, variable: str, default: str) -> ServiceHost:
        url = os.environ.get(variable, "").strip().rstrip("/") or default
        try:
            parsed = httpx2.URL(url)
            private = parsed.scheme == "https" or (
                parsed.scheme == "http" and parsed.host in _LOOPBACK
            )
            if private and parsed.host and not set(url) & set("@?#"):
                return cls(variable, url)
        except httpx2.InvalidURL, ValueError:
            pass
        raise ArchiveError(f"write {variable} as https://HOST, with no password or query")


class LighthouseService:
    def __init__(self, retry_policy: RetryPolicy) -> None:
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        self._silence_seconds = retry_policy.silence_seconds

    def ask(
        self,
        call: StorageCall,
        method: str,
        host: ServiceHost,
        path: str,
        *,
        headers: dict[str, str] | None = None,
        file: tuple[str, bytes, str] | None = None,
    ) -> bytes:
        """One attempt at a request on the account's behalf."""
        if not re.fullmatch(r"[!-~]+", self._key):
            raise ArchiveError(f"set {KEY_VARIABLE} to an API key of your Lighthouse account")
        headers = {**(headers or {}), "Authorization": f"Bearer {self._key}"}
        files = {"file": file} if file else None
        request = self._client.build_request(method, host.url + path, headers=headers, files=files)
        return self._send(call, host, request, keyed=True)

    def fetch(self, call: StorageCall, host: ServiceHost, path: str) -> bytes:
        """One attempt at what anyone may read."""
        request = self._client.build_request("GET", host.url + path)
        return self._send(call, host, request, keyed=False)

    @cached_property
    def _client(self) -> httpx2.Client:
        try:
            client = httpx2.Client(timeout=self._silence_seconds)
        except ImportError, OSError, ValueError, httpx2.InvalidURL:
            raise ArchiveError(
                "cannot use the proxy or certificates; check ALL_PROXY, HTTPS_PROXY, SSL_CERT_FILE"
            ) from None
        weakref.finalize(self, client.close)
        return client

    def _send(
        self, call: StorageCall, host: ServiceHost, request: httpx2.Request, *, keyed: bool
    ) -> bytes:
        try:
            # Followed here, since httpx2 would read each redirect's body without a limit.
            for _ in range(1 + MAX_REDIRECTS):
                with closing(self._client.send(request, stream=True)) as response:
                    body = _read(call, host, response)
                if keyed or response.next_request is None:
                    break
                request = response.next_request
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise TransientError(
                f"the connection to {host.url} failed ({type(error).__name__}); "
                f"check the network and {host.variable}"
            ) from None
        if not response.is_success:
            raise _refusal(host, response, body, keyed=keyed)
        return body


def parse[T](host: ServiceHost, answer: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(answer, type=prepared(shape), strict=False)
    except ValueError, RecursionError, msgspec.DecodeError:
        raise ArchiveError(
            f"{host.url} did not answer as Lighthouse does; check {host.variable}"
        ) from None


def _read(call: StorageCall, host: ServiceHost, response: httpx2.Response) -> bytes:
    what = f"the answer of {host.url}"
    objects.check_size(what, int(response.headers.get("Content-Length", 0)))
    return objects.gather(what, response.iter_bytes(), call)


def _refusal(
    host: ServiceHost, response: httpx2.Response, body: bytes, *, keyed: bool
) -> ArchiveError:
    status = response.status_code
    answered = f"{host.url} answered {status}"
    if keyed and status != 429 and (status in (402, 507) or _FULL.search(body)):
        return ArchiveError(
            "the Lighthouse account is full or unpaid; free some space or extend its plan"
        )
    if status in (408, 429) or status >= 500:
        return TransientError(
            f"{answered}; try again later", response.headers.get("Retry-After", "")
        )
    if response.request.method == "DELETE" and status in (400, 403):
        return ArchiveError(
            f"Lighthouse refused a deletion ({status}), as it does for files on a permanent plan"
        )
    if keyed and status in (401, 403):
        return ArchiveError(f"Lighthouse does not accept the API key; check {KEY_VARIABLE}")
    if status == 402:
        return ArchiveError(
            f"{answered}: it does not serve this account; "
            f"set {host.variable} to the account's own gateway, from Lighthouse's dashboard"
        )
    if status == 404:
        return AbsentError(f"{answered}; try again later, or check {host.variable}")
    return ArchiveError(f"{answered}; check {host.variable}")
