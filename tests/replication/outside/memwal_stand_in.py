"""A MemWal relayer on loopback, as its SDK and source describe one. It deletes no blob.

Its network is `localnet` and it answers the Sui call itself, so the SDK contacts nothing else.
Distance is one less the share of a query's words that a text has.
"""

import json
import os
import re
import time
import uuid
from hashlib import sha256

from nacl.exceptions import BadSignatureError
from nacl.signing import SigningKey

from tests.replication.storages.loopback import Answer, LoopbackServer

POINTS = {"remember": 5, "analyze": 5, "remember/bulk": 10, "restore": 3}  # others cost 1
MAX_TEXT_BYTES = 64 * 1024


def as_json(value, status=200, **headers):
    return Answer(status, json.dumps(value).encode(), headers)


def distance(query, text):
    asked, held = (set(re.findall(r"\w+", one.lower())) for one in (query, text))
    return 1 - len(asked & held) / max(1, len(asked))


class Relayer(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.key = SigningKey.generate()
        self.account = f"0x{os.urandom(32).hex()}"
        self.blobs = {}  # id: (namespace, text)
        self.index = set()
        self.points_left = None  # of the rate limit; None for no limit
        self.failing_jobs = 0
        self.is_slow = False  # whether jobs stay running
        self.synonyms = {}  # what it understands and a keyword search does not
        self._jobs, self._job_by_key, self._nonces = {}, {}, set()

    @property
    def environment(self):
        return {
            "MEMWAL_PRIVATE_KEY": bytes(self.key).hex(),
            "MEMWAL_ACCOUNT_ID": self.account,
            "LORELOG_MEMWAL_URL": self.url,
        }

    def texts(self):
        return sorted(text for _, text in self.blobs.values())

    def has_seen(self, text):
        return any(text.encode() in request.body for request in self.requests)

    def store(self, text, namespace="lorelog"):
        """As any client of the account could. Returns the job's id."""
        job, blob = str(uuid.uuid4()), None
        if self.failing_jobs:
            self.failing_jobs -= 1
        else:
            self.blobs[blob := os.urandom(16).hex()] = namespace, text
            self.index.add(blob)
        self._jobs[job] = blob
        return job

    def answer(self, request):
        if request.path == "/version":
            sdk = {"python": "0.1.0"}
            return as_json(
                {"apiVersion": "1.0.0", "relayerVersion": "0.1.0", "minSupportedSdk": sdk}
            )
        if request.path == "/config":
            sui = {"network": "localnet", "suiRpcUrl": f"{self.url}/sui"}
            return as_json({"packageId": f"0x{'1' * 64}", **sui})
        if request.path == "/sui":
            return as_json({"result": {"data": {"version": "1"}}})
        if not self._is_signed(request):
            return Answer(401)
        route = request.path.removeprefix("/api/")
        if not (serve := getattr(self, f"_serve_{route.replace('/', '_')}", None)):
            return Answer(404)
        if self.points_left is not None:
            if self.points_left < POINTS.get(route, 1):
                return as_json({"error": "rate limit"}, 429, **{"Retry-After": "40"})
            self.points_left -= POINTS.get(route, 1)
        body = json.loads(request.body)
        items = body.get("items", [body])
        texts = [item["text"] for item in items if "text" in item]
        is_too_much = len(body.get("job_ids", items)) > 20
        if is_too_much or any(len(text.encode()) > MAX_TEXT_BYTES for text in texts):
            return as_json({"error": f"refused: {texts}"}, 400)
        return as_json(serve(**body), 202 if texts else 200)

    def _is_signed(self, request):
        names = ("timestamp", "nonce", "account-id", "public-key", "signature", "seal-session")
        when, nonce, account, key, signature, seal = (request.headers[f"x-{n}"] for n in names)
        digest = sha256(request.body).hexdigest()
        signed = ".".join((when, request.method, request.path, digest, nonce, account))
        try:
            self.key.verify_key.verify(signed.encode(), bytes.fromhex(signature))
        except BadSignatureError:
            return False
        is_fresh = abs(time.time() - int(when)) <= 300 and nonce not in self._nonces
        self._nonces.add(nonce)
        is_ours = (key, account) == (bytes(self.key.verify_key).hex(), self.account)
        return is_fresh and is_ours and (bool(seal) or request.path == "/api/forget")

    def _serve_remember(self, text, namespace, idempotency_key):
        if idempotency_key not in self._job_by_key:
            self._job_by_key[idempotency_key] = self.store(text, namespace)
        return {"job_id": self._job_by_key[idempotency_key], "status": "pending"}

    def _serve_remember_bulk(self, items):
        return {"job_ids": [self.store(**item) for item in items]}

    def _serve_remember_bulk_status(self, job_ids):
        return {"results": [{"job_id": job, **self._state(job)} for job in job_ids]}

    def _state(self, job):
        if job not in self._jobs:
            return {"status": "not_found"}
        if self.is_slow:
            return {"status": "running"}
        return (
            {"status": "done", "blob_id": blob}
            if (blob := self._jobs[job])
            else {"status": "failed"}
        )

    def _serve_recall(self, query, limit, namespace):
        query = self.synonyms.get(query, query)
        hits = [
            {"blob_id": blob, "text": text, "distance": distance(query, text)}
            for blob, (place, text) in self.blobs.items()
            if blob in self.index and place == namespace
        ]
        return {"results": sorted(hits, key=lambda hit: hit["distance"])[: min(limit, 100)]}

    def _serve_analyze(self, text, namespace):
        facts = [sentence.strip() for sentence in text.split(".") if sentence.strip()][:20]
        jobs = [self.store(fact, namespace) for fact in facts]
        found = [{"text": fact, "id": job} for fact, job in zip(facts, jobs, strict=True)]
        return {"facts": found, "job_ids": jobs, "fact_count": len(facts)}

    def _serve_forget(self, namespace):
        dropped = {blob for blob in self.index if self.blobs[blob][0] == namespace}
        self.index -= dropped
        return {"deleted": len(dropped), "namespace": namespace, "owner": "0x1"}

    def _serve_restore(self, namespace, limit):
        held = [blob for blob, (place, _) in self.blobs.items() if place == namespace]
        lost = [blob for blob in held if blob not in self.index]
        self.index.update(lost[:limit])
        counts = {
            "restored": len(lost[:limit]),
            "skipped": len(held) - len(lost),
            "total": len(held),
        }
        return {**counts, "truncated": len(lost) > limit, "namespace": namespace, "owner": "0x1"}
