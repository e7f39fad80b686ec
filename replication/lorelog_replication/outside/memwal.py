"""MemWal (Walrus Memory) as an outside memory, through its official SDK.

Its relayer reads every text, writes in the background, and cannot list or delete a text. No message
repeats what the SDK or the relayer said, since both can quote a text or a key.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import urlsplit

from lorelog import ArchiveError, limits
from lorelog.settings import Settings
from lorelog_replication.outside.interface import (
    Item,
    OutsideError,
    Record,
    ThrottledError,
    Traits,
    pieces,
)
from lorelog_replication.storages.retry import RetryPolicy, StorageCall, TransientError

PUBLIC_RELAYER = "https://relayer.memory.walrus.xyz"
MAX_TEXT_BYTES = 64 * limits.KIB
_MAX_RESULTS = 100
_CALL_SECONDS = 60.0
_THROTTLED_SECONDS = 60.0  # unless the relayer says how long
_LONGEST_THROTTLE_SECONDS = 3600.0
_CHECK_KEYS = "check MEMWAL_PRIVATE_KEY and MEMWAL_ACCOUNT_ID"


@dataclass(frozen=True)
class MemWalAccount:
    url: str
    id: str
    namespace: str
    key: str = field(repr=False)

    @classmethod
    def configured(cls, settings: Settings) -> Self:
        id, key, url = (
            os.environ.get(f"MEMWAL_{name}", "").strip()
            for name in ("ACCOUNT_ID", "PRIVATE_KEY", "SERVER_URL")
        )
        if not (id and key):
            raise OutsideError(
                "MemWal needs an account; set MEMWAL_PRIVATE_KEY and MEMWAL_ACCOUNT_ID"
            )
        url = (settings.memwal_url.strip() or url or PUBLIC_RELAYER).rstrip("/")
        if not _is_safe(url):
            raise OutsideError(
                "memwal_url must be https://HOST, or http:// on this computer; mend it"
            )
        return cls(url, id, settings.memwal_namespace.strip() or Settings().memwal_namespace, key)


@dataclass(frozen=True)
class MemWalFact:
    text: str
    ticket: str | None


@dataclass(frozen=True)
class MemWalRestored:
    """Of blobs in the namespace."""

    restored: int
    skipped: int
    failed: int
    truncated: bool


# A new client makes three requests before its first, and serves one thread at a time.
_idle_clients: defaultdict[MemWalAccount, list[Any]] = defaultdict(list)


class MemWal:
    # A bulk write and its poll cost 11 points, of an account's 500 an hour.
    traits = Traits(20, MAX_TEXT_BYTES, deletes=False, queues=True, batch_pause_seconds=90)

    def __init__(self, account: MemWalAccount, call_seconds: float = _CALL_SECONDS) -> None:
        self.name = f"MemWal {account.url} {account.id} {account.namespace}"
        self.call_seconds = call_seconds
        self._account = account

    def put(self, items: Sequence[Item]) -> Sequence[str]:
        if len(items) == 1:  # It costs half as much, and only it takes an idempotency key.
            (one,) = items
            return self._ask(lambda c: [str(c.remember(one.text, idempotency_key=one.key).job_id)])
        bulk = [_sdk().RememberBulkItem(item.text) for item in items]
        return self._ask(lambda client: [str(id) for id in client.remember_bulk(bulk).job_ids])

    def settle(self, tickets: Sequence[str]) -> dict[str, str | None]:
        return {
            job.job_id: job.blob_id if job.status == "done" else None
            for job in self._ask(lambda client: client.get_remember_bulk_status(tickets).results)
            if job.status in ("failed", "not_found") or (job.status == "done" and job.blob_id)
        }

    def search(self, query: str, limit: int) -> Sequence[Record]:
        def recall(client: Any) -> Sequence[Record]:
            found = client.recall(pieces(query, MAX_TEXT_BYTES)[0], min(limit, _MAX_RESULTS))
            return [Record(str(m.blob_id), str(m.text), float(m.distance)) for m in found.results]

        return sorted(self._ask(recall), key=lambda record: record.distance)

    def analyze(self, text: str) -> Sequence[MemWalFact]:
        """The facts in a text. The relayer stores them as it finds them."""
        found = self._ask(lambda client: client.analyze(text))
        are_paired = len(found.job_ids) == len(found.facts)
        return [
            MemWalFact(fact.text, found.job_ids[place] if are_paired else fact.id or None)
            for place, fact in enumerate(found.facts)
        ]

    def restore(self, limit: int) -> MemWalRestored:
        """Have the relayer index up to `limit` blobs that it has lost track of."""
        done = self._ask(lambda client: client.restore(self._account.namespace, limit))
        return MemWalRestored(done.restored, done.skipped, done.failed, done.truncated)

    def clear_index(self) -> int:
        """Make the whole namespace unsearchable, until a `restore`. Returns for how many texts."""
        body = {"namespace": self._account.namespace}

        def forget(client: Any) -> int:
            # The SDK has no method for this route, so its own signing is borrowed.
            request = client._inner._signed_request(
                "POST", "/api/forget", body, include_seal_session=False
            )
            return int(client._run(request)["deleted"])

        return self._ask(forget)

    def delete(self, ids: Sequence[str]) -> set[str]:
        raise OutsideError("MemWal cannot delete a text")

    def list(self) -> Iterator[Record]:
        raise OutsideError("MemWal cannot list what it holds")

    def _ask[T](self, request: Callable[[Any], T]) -> T:
        """The SDK sets no timeout, so a client that is too slow is left behind."""
        sdk, account, idle = _sdk(), self._account, _idle_clients[self._account]
        try:
            client = idle.pop()
        except IndexError:
            try:
                client = sdk.MemWalSync.create(
                    account.key, account.id, account.url, account.namespace
                )
            except Exception:
                raise OutsideError(
                    "MEMWAL_PRIVATE_KEY is not a delegate key; give it in hex or as suiprivkey1…"
                ) from None
        try:
            answer = StorageCall("MemWal", RetryPolicy(self.call_seconds)).run(
                lambda _: request(client)
            )
        except Exception as error:  # The SDK lets httpx's errors through, and a bad answer's.
            raise _explained(error, account.url) from None
        idle.append(client)
        return answer


def _sdk() -> Any:
    try:
        import memwal  # slow to import
    except ImportError:
        raise OutsideError(
            "MemWal needs its SDK; install Lorelog again as lorelog[memwal]"
        ) from None
    return memwal


def _is_safe(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    schemes = (
        ("http", "https") if parts.hostname in ("localhost", "127.0.0.1", "::1") else ("https",)
    )
    return bool(parts.hostname) and parts.scheme in schemes and "@" not in parts.netloc


def _explained(error: Exception, url: str) -> OutsideError:
    import httpx

    sdk, status = _sdk(), getattr(error, "status", None)
    if status == 429:
        asked = TransientError("", getattr(error, "retry_after", None) or "").wait_seconds
        seconds = min(asked if asked > 0 else _THROTTLED_SECONDS, _LONGEST_THROTTLE_SECONDS)
        return ThrottledError(f"MemWal's rate limit is reached; wait {seconds:.0f} s", seconds)
    if status in (401, 403):
        return OutsideError(f"MemWal does not accept the credentials; {_CHECK_KEYS}")
    if status:
        return OutsideError(f"MemWal answered {status}; try again later")
    if isinstance(error, sdk.MemWalClockDriftError):
        return OutsideError("MemWal disagrees with this computer's clock; set the clock right")
    if isinstance(error, sdk.MemWalCompatibilityError):
        return OutsideError("MemWal's relayer does not suit this SDK; run: pip install -U memwal")
    if isinstance(error, ArchiveError):  # the deadline
        return OutsideError(str(error))
    if isinstance(error, httpx.TransportError):
        return OutsideError(f"cannot reach MemWal at {url}; check memwal_url and the connection")
    return OutsideError(f"{url} did not answer as a MemWal relayer does; check memwal_url")
