"""A real `lorelog workspace serve`, as its agents and its Prometheus see it."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import httpx2
from prometheus_client.parser import text_string_to_metric_families

from bench.results import WrongResultError

_PATIENCE_SECONDS = 900


class Server:
    def __init__(self, address: str, http: httpx2.Client) -> None:
        self.address = address
        self._http = http
        self._turns = 0

    def say(self, texts: Sequence[str]) -> None:
        numbered = enumerate(texts, self._turns)
        turns = [{"id": id, "speaker": "a", "role": "user", "text": text} for id, text in numbered]
        self._turns += len(turns)
        for start in range(0, len(turns), 1_000):
            self._http.post(
                "/rooms/ops/turns", json=turns[start : start + 1_000]
            ).raise_for_status()

    def recall(self, query: str) -> str:
        call = {"name": "recall", "arguments": {"query": query}}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        answer = self._http.post("/mcp", json=request).raise_for_status().json()
        return str(answer["result"]["content"][0]["text"])

    def metric(self, name: str) -> float:
        families = text_string_to_metric_families(self._http.get("/metrics").text)
        return next(one.value for family in families for one in family.samples if one.name == name)


@contextmanager
def serving(home: Path, token: str, embedder: str) -> Iterator[Server]:
    anywhere = "127.0.0.1:0"
    command = [sys.executable, "-m", "lorelog_cli", "workspace", "serve", "--json"]
    command += ["--listen", anywhere, "--http", anywhere, "--rate-limit", "1000000"]
    variables = os.environ | {"LORELOG_HOME": str(home), "LORELOG_EMBEDDER": embedder}
    headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            ready = json.loads(process.stdout.readline())
            with httpx2.Client(
                base_url=ready["url"], headers=headers, timeout=_PATIENCE_SECONDS, trust_env=False
            ) as http:
                yield Server(ready["address"], http)
        finally:
            process.terminate()


def seconds_until(condition: Callable[[], bool]) -> float:
    started = time.monotonic()
    while not condition():
        if time.monotonic() - started > _PATIENCE_SECONDS:
            raise WrongResultError("the workspace did not get there in time")
        time.sleep(0.25)
    return time.monotonic() - started
