"""AgentCore Memory on loopback. Its routes and limits are read from botocore's own model.

Namespaces match by their start, and pages may be short, as the service allows itself. As under an
IAM policy with a condition on namespaces, a deletion is denied unless it names each record's own.
"""

import json
import os
import re
import time
from functools import cache
from urllib.parse import unquote

import botocore.session
from botocore import xform_name

from tests.replication.outside.memwal_stand_in import as_json, distance
from tests.replication.storages.loopback import LoopbackServer

MEMORY_ID = "lorelog-0123456789"


def refusal(status, kind):
    return as_json({"message": kind}, status, **{"x-amzn-ErrorType": kind})


THROTTLED = refusal(429, "ThrottledException")


@cache
def _routes():
    model = botocore.session.get_session().get_service_model("bedrock-agentcore")
    return [
        (operation, re.compile(re.sub(r"{(\w+)}", r"(?P<\1>[^/]+)", operation.http["requestUri"])))
        for operation in map(model.operation_model, model.operation_names)
        if hasattr(AgentCoreService, f"_{xform_name(operation.name)}")
    ]


def _fits(value, shape):
    limits = shape.metadata
    size = value if isinstance(value, int | float) else len(value)
    if not limits.get("min", size) <= size <= limits.get("max", size):
        return False
    match shape.type_name:
        case "structure":
            return set(shape.required_members) <= value.keys() <= shape.members.keys() and all(
                _fits(one, shape.members[name]) for name, one in value.items()
            )
        case "list":
            return all(_fits(one, shape.member) for one in value)
        case "string":
            is_allowed = value in limits.get("enum", [value])
            return is_allowed and bool(re.fullmatch(limits.get("pattern", "(?s).*"), value))
    return True


class AgentCoreService(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.records = {}  # by id
        self.events = {}  # a set of ids, by (actor, session)
        self.failing_items = 0  # of batches
        self.unlisted = set()  # the ids that listings do not show yet
        self.page_size = 100
        self._answers_by_token = {}
        self.options = {
            "endpoint_url": self.url,
            "region_name": "us-east-1",
            "aws_access_key_id": "test",
            "aws_secret_access_key": "test",
        }

    def texts(self, namespace="/"):
        return sorted(record["content"]["text"] for record in self._under(namespace))

    def store(self, text, namespace):
        id = f"mem-{os.urandom(20).hex()}"
        self.records[id] = {
            "memoryRecordId": id,
            "content": {"text": text},
            "memoryStrategyId": "semantic",
            "namespaces": [namespace],
            "createdAt": time.time(),
        }
        return id

    def answer(self, request):
        if not request.headers.get("Authorization", "").startswith(
            "AWS4-HMAC-SHA256 Credential=test/"
        ):
            return refusal(403, "AccessDeniedException")
        for operation, route in _routes():
            if operation.http["method"] == request.method and (at := route.fullmatch(request.path)):
                given = {name: unquote(value) for name, value in at.groupdict().items()}
                return self._carry_out(operation, given | json.loads(request.body or "{}"))
        return refusal(404, "UnknownOperationException")

    def _carry_out(self, operation, given):
        if not _fits(given, operation.input_shape):
            return refusal(400, "ValidationException")
        if given["memoryId"] != MEMORY_ID:
            return refusal(404, "ResourceNotFoundException")
        if operation.name == "BatchDeleteMemoryRecords" and not all(
            map(self._names_its_namespace, given["records"])
        ):
            return refusal(403, "AccessDeniedException")
        if (token := given.get("clientToken")) not in self._answers_by_token or token is None:
            self._answers_by_token[token] = getattr(self, f"_{xform_name(operation.name)}")(given)
        return as_json(self._answers_by_token[token], operation.http["responseCode"])

    def _names_its_namespace(self, named):
        held = self.records.get(named["memoryRecordId"])
        return "namespace" in named and (not held or held["namespaces"] == [named["namespace"]])

    def _batch(self, records, carry_out):
        answer = {"successfulRecords": [], "failedRecords": []}
        for record in records:
            result = {
                key: record[key] for key in record.keys() & {"requestIdentifier", "memoryRecordId"}
            }
            if self.failing_items:
                self.failing_items -= 1
                answer["failedRecords"].append(result | {"status": "FAILED", "errorCode": 500})
            elif id := carry_out(record):
                answer["successfulRecords"].append(
                    result | {"status": "SUCCEEDED", "memoryRecordId": id}
                )
            else:
                answer["failedRecords"].append(result | {"status": "FAILED", "errorCode": 404})
        return answer

    def _batch_create_memory_records(self, given):
        return self._batch(
            given["records"], lambda one: self.store(one["content"]["text"], *one["namespaces"])
        )

    def _batch_delete_memory_records(self, given):
        return self._batch(
            given["records"],
            lambda one: self.records.pop(one["memoryRecordId"], {}).get("memoryRecordId"),
        )

    def _list_memory_records(self, given):
        found = self._under(given.get("namespace") or given["namespacePath"])
        listed = [one for one in found if one["memoryRecordId"] not in self.unlisted]
        return self._page("memoryRecordSummaries", listed, given)

    def _retrieve_memory_records(self, given):
        criteria = given["searchCriteria"]
        found = [
            one | {"score": 1 - distance(criteria["searchQuery"], one["content"]["text"])}
            for one in self._under(given.get("namespace") or given["namespacePath"])
        ]
        best = sorted(found, key=lambda one: -one["score"])[: criteria.get("topK", 10)]
        return self._page("memoryRecordSummaries", best, given)

    def _list_sessions(self, given):
        found = [{"sessionId": id} for actor, id in self.events if actor == given["actorId"]]
        return self._page("sessionSummaries", found, given)

    def _list_events(self, given):
        ids = self.events[given["actorId"], given["sessionId"]]
        return self._page("events", [{"eventId": id} for id in ids], given)

    def _delete_event(self, given):
        self.events[given["actorId"], given["sessionId"]].remove(given["eventId"])
        return {"eventId": given["eventId"]}

    def _under(self, namespace):
        start = namespace.rstrip("/")  # the widest reading of a match by prefix
        return [one for one in self.records.values() if one["namespaces"][0].startswith(start)]

    def _page(self, field, things, given):
        start = int(given.get("nextToken", 0))
        end = start + min(given.get("maxResults", 20), self.page_size)
        return {field: things[start:end]} | ({"nextToken": str(end)} if end < len(things) else {})
