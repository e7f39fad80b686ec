"""A model behind an OpenAI-compatible endpoint. Text and key go there and nowhere else."""

import json
import math
import os
import random
import re
import time
import weakref
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from lorelog import limits
from lorelog.base import system
from lorelog.base.backoff import backoff_seconds, seconds_until
from lorelog.base.foreign_errors import first_line
from lorelog.errors import LorelogError

if TYPE_CHECKING:
    import httpx2

_REQUEST_SECONDS = 30.0
_MAX_ANSWER_BYTES = 64 * limits.MIB
_USER_AGENT = "lorelog"  # Some hosts' firewalls refuse a library's own.
_INVALID = (400, 413, 422)
_ATTEMPTS = 4
_FIRST_WAIT_SECONDS = 0.5
_MAX_WAIT_SECONDS = 10.0  # in one call, since a recall may be waiting for it
_MAX_PAUSE_SECONDS = 3600.0


class Endpoint:
    def __init__(self, name: str, role: str, path: str, error: type[LorelogError]) -> None:
        """`name` is `remote:MODEL@URL`. `role` is the setting, and names the key's variable too."""
        self._key_variable = f"LORELOG_{role.upper()}_KEY"
        parsed = re.fullmatch(r"remote:(.+?)@(https?://[^\s@]+)", name)
        if parsed is None:
            raise error(
                f"write the {role} as remote:MODEL@https://HOST/v1, its key in {self._key_variable}"
            )
        self.url = f"{parsed[2].rstrip('/')}/{path}"
        self._model = parsed[1]
        self._error = error
        self._paused_until = -math.inf

    def ask[T](
        self,
        fields: dict[str, object],
        wanted: str,
        read: Callable[[Any], T],
        invalid: type[LorelogError] | None = None,
    ) -> T:
        """`read` takes what is `wanted` from the answer, and may fail on one of another shape.

        `invalid` is raised in place of the usual error if the server refuses the request's content.
        """
        import httpx2  # slow to import, and a process may make no request

        headers = {"Content-Type": "application/json", "User-Agent": _USER_AGENT}
        if key := os.environ.get(self._key_variable, "").strip():
            if not re.fullmatch("[ -~]+", key):  # The library's own error would quote the key.
                raise self._error(f"{self._key_variable} is not a key; write it on one line")
            headers["Authorization"] = f"Bearer {key}"
        body = json.dumps({"model": self._model, **fields}).encode()
        try:
            return read(json.loads(self._retried(body, headers)))
        except httpx2.HTTPStatusError as error:
            status = error.response.status_code
            # Its body is left out: some servers repeat the key or the text there.
            advice = f"check the model's name and {self._key_variable}"
            if _is_transient(status):
                advice = "try again later, or check the server and your quota"
            kind = invalid if invalid and status in _INVALID else self._error
            raise kind(f"{self.url} answered {status}; {advice}") from None
        except (OSError, httpx2.HTTPError, httpx2.InvalidURL) as error:
            forbidden = system.local_network_advice((error.__cause__ or error).__context__)
            raise self._error(
                f"cannot reach {self.url} ({first_line(error)}{forbidden}); "
                "check the address and connection"
            ) from error
        except ValueError, LookupError, TypeError, AttributeError, RecursionError:
            raise self._error(
                f"{self.url} gave no {wanted}; check that it is an OpenAI-compatible endpoint"
            ) from None

    @cached_property
    def _client(self) -> httpx2.Client:
        """It follows no redirect. Proxies and certificates are those that Python itself uses."""
        import ssl
        from urllib.request import getproxies, proxy_bypass

        import httpx2

        url = httpx2.URL(self.url)
        proxy = None if proxy_bypass(url.netloc.decode()) else getproxies().get(url.scheme)
        proxy = f"http://{proxy}" if proxy and "://" not in proxy else proxy
        try:
            transport = httpx2.HTTPTransport(verify=ssl.create_default_context(), proxy=proxy)
        except ImportError, ValueError, httpx2.InvalidURL:
            raise self._error(f"cannot use the proxy; check {url.scheme.upper()}_PROXY") from None
        weakref.finalize(self, transport.close)
        return httpx2.Client(transport=transport, timeout=_REQUEST_SECONDS)

    def _retried(self, body: bytes, headers: dict[str, str]) -> bytes:
        """A pause that is too long to sit through fails this call, and any other made during it."""
        import httpx2

        if (left := self._paused_until - time.monotonic()) > 0:
            raise self._error(f"{self.url} asked for a pause; try again in {math.ceil(left)} s")
        failures, waited = 0, 0.0
        while True:
            try:
                with self._client.stream("POST", self.url, content=body, headers=headers) as answer:
                    return next(answer.raise_for_status().iter_bytes(_MAX_ANSWER_BYTES), b"")
            except httpx2.HTTPStatusError as error:
                if not _is_transient(error.response.status_code):
                    raise
                asked = seconds_until(error.response.headers.get("Retry-After", ""))
                pause = max(
                    asked, backoff_seconds(failures, _FIRST_WAIT_SECONDS, jitter=random.uniform)
                )
                failures, waited = failures + 1, waited + pause
                if failures == _ATTEMPTS or waited > _MAX_WAIT_SECONDS:
                    self._paused_until = time.monotonic() + min(asked, _MAX_PAUSE_SECONDS)
                    raise
            time.sleep(pause)


def _is_transient(status: int) -> bool:
    return status in (408, 429) or (status >= 500 and status != 501)
