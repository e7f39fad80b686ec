"""AWS Bedrock AgentCore Memory as one workspace's outside memory.

    /lorelog/WORKSPACE/mirrored/                   what was put
    /lorelog/WORKSPACE/extracted/                  what the memory's strategies drew from turns
    /lorelog/WORKSPACE/parts/PERSON/mirrored/      a person's own part

The service may match a namespace by its start, so each ends with a slash and every record's own is
checked. Give the memory's strategies `/lorelog/{actorId}/extracted/` as their namespace.
"""

import copy
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import batched
from typing import Any, Self

from lorelog import InvalidInputError
from lorelog_replication.outside.agentcore.service import (
    PAGE_SIZE,
    AgentCoreService,
    NoSuchResourceError,
)
from lorelog_replication.outside.interface import Item, OutsideError, Record, Traits
from lorelog_replication.storages.retry import DEFAULT_RETRY_POLICY, RetryPolicy

_MAX_RECORD_CHARS = 16_000
_MAX_QUERY_CHARS = 10_000
_DELETE_ATTEMPTS = 3


class AgentCore:
    traits = Traits(batch_size=100, max_text_bytes=_MAX_RECORD_CHARS, deletes=True)

    def __init__(
        self,
        memory_id: str,
        workspace_id: str,
        *,
        retry_policy: RetryPolicy = DEFAULT_RETRY_POLICY,
        **client_options: Any,
    ) -> None:
        """`client_options` are boto3's, such as `region_name` and `endpoint_url`."""
        self._actor = _checked_id("workspace", workspace_id)
        self._service = AgentCoreService(memory_id, retry_policy, client_options)
        self._place_at(f"/lorelog/{workspace_id}/")

    def part(self, person_id: str) -> Self:
        """A person's own part, which the workspace's listings and searches never show."""
        part = copy.copy(self)
        part._place_at(f"{self._root}parts/{_checked_id('person', person_id)}/")
        return part

    def put(self, items: Sequence[Item]) -> Sequence[str | None]:
        if not all(0 < len(item.text) <= _MAX_RECORD_CHARS for item in items):
            raise InvalidInputError(
                f"an AgentCore record holds 1 to {_MAX_RECORD_CHARS:,} characters; use `pieces`"
            )
        common = {"namespaces": [self._mirrored], "timestamp": datetime.now(UTC)}
        records = [
            {"requestIdentifier": str(place), "content": {"text": item.text}, **common}
            for place, item in enumerate(items)
        ]
        ids: dict[str, str] = {}
        for batch in batched(records, self.traits.batch_size, strict=False):
            answer = self._service.ask(
                "batch_create_memory_records", records=batch, clientToken=uuid.uuid4().hex
            )
            ids |= {one.get("requestIdentifier"): one["memoryRecordId"] for one in _done(answer)}
        return [ids.get(str(place)) for place in range(len(items))]

    def settle(self, tickets: Sequence[str]) -> Mapping[str, str | None]:
        """A write here is done when it returns, so its ticket is its id."""
        return {ticket: ticket for ticket in tickets}

    def delete(self, ids: Sequence[str]) -> set[str]:
        """An id does not tell whether its record was put or extracted, so this lists the latter."""
        extracted = self._namespaces(self._extracted) if ids else {}
        return self._delete({id: extracted.get(id, self._mirrored) for id in ids})

    def list(self) -> Iterator[Record]:
        return map(_record, self._all(self._mirrored))

    def extracted(self) -> Iterator[Record]:
        """What the memory's strategies made, for `Mirror.take_in`. Nothing that was put shows."""
        return map(_record, self._all(self._extracted))

    def search(self, query: str, limit: int) -> Sequence[Record]:
        criteria = {"searchQuery": query[:_MAX_QUERY_CHARS], "topK": min(limit, PAGE_SIZE)}
        found = [
            _record(one)
            for namespace in (self._mirrored, self._extracted)
            for one in self._all(namespace, "retrieve_memory_records", searchCriteria=criteria)
        ]
        return sorted(found, key=lambda record: record.distance)[:limit]

    def wipe(self, *, sparing: Iterable[str | None] = ()) -> None:
        """Delete the workspace's records, every person's part and every conversation."""
        self._delete_events()  # first, so that nothing more is drawn from them
        namespaces = self._namespaces(self._root)
        left = set(namespaces).difference(sparing)
        for _ in range(_DELETE_ATTEMPTS):
            left -= self._delete({id: namespaces[id] for id in sorted(left)})
        if left:
            raise OutsideError(f"AgentCore kept {len(left):,} records; they are tried again")

    def _place_at(self, root: str) -> None:
        self.name = f"AgentCore {self._service.memory_id} {root}"
        self._root, self._mirrored, self._extracted = root, f"{root}mirrored/", f"{root}extracted/"

    def _all(
        self, start: str, action: str = "list_memory_records", **more: object
    ) -> Iterator[Any]:
        found = self._service.pages(action, "memoryRecordSummaries", namespacePath=start, **more)
        return (one for one in found if any(name.startswith(start) for name in one["namespaces"]))

    def _namespaces(self, start: str) -> dict[str, str]:
        """The one that each record is in, by its id."""
        return {one["memoryRecordId"]: one["namespaces"][0] for one in self._all(start)}

    def _delete(self, namespaces: Mapping[str, str]) -> set[str]:
        """Each record goes with its namespace, which an IAM policy's condition may ask for."""
        records = [{"memoryRecordId": id, "namespace": name} for id, name in namespaces.items()]
        gone: set[str] = set()
        for batch in batched(records, self.traits.batch_size, strict=False):
            answer = self._service.ask("batch_delete_memory_records", records=batch)
            absent = [one for one in answer.get("failedRecords", ()) if one.get("errorCode") == 404]
            gone |= {one["memoryRecordId"] for one in (*_done(answer), *absent)}
        return gone

    def _delete_events(self) -> None:
        pages, sessions = self._service.pages, []
        with suppress(NoSuchResourceError):  # An actor exists only from its first event.
            sessions = [*pages("list_sessions", "sessionSummaries", actorId=self._actor)]
        for session in sessions:
            place = {"actorId": self._actor, "sessionId": session["sessionId"]}
            for event in [*pages("list_events", "events", includePayloads=False, **place)]:
                with suppress(NoSuchResourceError):
                    self._service.ask("delete_event", eventId=event["eventId"], **place)


def _checked_id(what: str, id: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}", id):
        raise InvalidInputError(f"a {what}'s id must be up to 100 letters, digits, - and _")
    return id


def _done(answer: Any) -> Iterator[Any]:
    return (one for one in answer.get("successfulRecords", ()) if one["status"] == "SUCCEEDED")


def _record(summary: Any) -> Record:
    text = summary["content"].get("text", "")
    return Record(summary["memoryRecordId"], text, 1 - summary.get("score", 1))
