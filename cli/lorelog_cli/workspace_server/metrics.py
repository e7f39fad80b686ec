"""What Prometheus is told: counts and times, under labels that no caller can choose."""

import time

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lorelog.workspace.host import WorkspaceHost

_ROUTES = ("mcp", "rooms", "health", "metrics")


class Metrics:
    def __init__(self, workspace_host: WorkspaceHost) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "lorelog_http_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "lorelog_http_request_seconds", "Time to answer.", ["route"], registry=registry
        )
        self._failures = Counter(
            "lorelog_chore_failures", "Failed background work.", ["chore"], registry=registry
        )
        for name, about, count in (
            ("entries", "Entries held.", workspace_host.count_entries),
            ("waiting_turns", "Turns not yet extracted.", workspace_host.rooms.count_waiting),
            ("members", "People in the workspace.", lambda: len(workspace_host.workspace().roles)),
            ("connected_devices", "Devices in sync with it now.", workspace_host.count_connected),
        ):
            Gauge(f"lorelog_{name}", about, registry=registry).set_function(count)

    def note_failure(self, job: str) -> None:
        self._failures.labels(job).inc()

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def measuring(self, app: ASGIApp) -> ASGIApp:
        async def measured(scope: Scope, receive: Receive, send: Send) -> None:
            first, started = scope.get("path", "").lstrip("/").partition("/")[0], time.monotonic()
            route = first if first in _ROUTES else "other"

            async def noting(message: Message) -> None:
                if message["type"] == "http.response.start":
                    self._requests.labels(route, message["status"]).inc()
                    self._seconds.labels(route).observe(time.monotonic() - started)
                await send(message)

            await app(scope, receive, noting)

        return measured
