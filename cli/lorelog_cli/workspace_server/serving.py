"""Starting and stopping the HTTP server and the jobs. Trio keeps the main thread and signals."""

import logging
import socket
import ssl
import threading
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from starlette.types import ASGIApp

from lorelog import InvalidInputError, SyncError, limits
from lorelog.base.addresses import Address
from lorelog.workspace.host import WorkspaceHost
from lorelog_cli import loopback
from lorelog_cli.http_connections import BoundedServer
from lorelog_cli.workspace_server.app import app_of
from lorelog_cli.workspace_server.metrics import Metrics
from lorelog_replication import jobs
from lorelog_replication.job_runner import JobRunner

if TYPE_CHECKING:
    from lorelog_replication.workspace.backend import AgentCoreBackend

logger = logging.getLogger("lorelog.workspace")


@dataclass(frozen=True)
class HttpOptions:
    address: Address
    certificate: str | None  # a file's path, as is the key
    key: str | None
    requests_per_minute: int

    def check(self) -> None:
        if not (self.certificate or loopback.is_loopback(self.address)):
            raise InvalidInputError(
                "without TLS, tokens and text would cross the network in the clear; "
                "add --tls-cert and --tls-key, or use 127.0.0.1:PORT behind a proxy"
            )
        if self.certificate:
            try:
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(self.certificate, self.key, password="")
            except OSError:
                raise InvalidInputError(
                    "cannot use that certificate and key; give a matching pair as PEM files, "
                    "with no passphrase"
                ) from None


@contextmanager
def serving(
    workspace_host: WorkspaceHost, options: HttpOptions, backend: AgentCoreBackend | None
) -> Iterator[str]:
    """Yields the origin, as in `https://HOST:PORT`. Requests under way get a moment to end."""
    metrics = Metrics(workspace_host)
    runner = JobRunner(workspace_host.memory, metrics.note_failure)
    with ExitStack() as stack:
        listener = stack.enter_context(loopback.listening_on(options.address))
        app = app_of(
            workspace_host,
            backend.search if backend else None,
            metrics,
            options.requests_per_minute,
        )
        stack.callback(runner.close)
        mirror = backend.run_pending if backend else None
        runner.start(*jobs.of_the_workspace(workspace_host, mirror))
        stack.enter_context(_answering(app, listener, options))
        scheme = "https" if options.certificate else "http"
        yield f"{scheme}://{Address(options.address.host, listener.getsockname()[1])}"


def log_without_text() -> None:
    """Log only our own messages in full, since others and errors may quote users' text."""

    class Formatter(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            error = record.exc_info and record.exc_info[1]
            is_ours = record.name.startswith("lorelog.") and not error
            said = record.getMessage() if is_ours else f"trouble in {record.name}"
            if error:
                frames = "".join(traceback.format_tb(error.__traceback__))
                said += f": {type(error).__name__}\n{frames.rstrip()}"
            return f"{self.formatTime(record)} {said}"

    handler = logging.StreamHandler()
    handler.setFormatter(Formatter())
    handler.addFilter(lambda r: r.name.startswith("lorelog.") or r.levelno >= logging.ERROR)
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("lorelog").setLevel(logging.INFO)
    logging.getLogger("zeroconf").disabled = True


def backend_of(workspace_host: WorkspaceHost) -> AgentCoreBackend | None:
    chosen = workspace_host.memory.settings.read().workspace_backend
    kind, _, memory_id = (part.strip() for part in chosen.partition(":"))
    match kind.lower(), bool(memory_id):
        case "embedded", False:
            return None
        case "agentcore", True:
            from lorelog_replication.workspace.backend import AgentCoreBackend  # needs an extra

            backend = AgentCoreBackend(workspace_host, memory_id)
            logger.info("mirroring to AgentCore, under /lorelog/%s/", backend.actor)
            return backend
    raise InvalidInputError(
        "workspace_backend must be embedded or agentcore:MEMORY_ID; set it with `lorelog config`"
    )


@contextmanager
def _answering(app: ASGIApp, listener: socket.socket, options: HttpOptions) -> Iterator[None]:
    tls = {"ssl_certfile": options.certificate, "ssl_keyfile": options.key}
    server = BoundedServer(loopback.configured(app, log_config=None, **tls), listener)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        while not server.started:
            thread.join(limits.SERVICE_POLL_SECONDS)
            if not thread.is_alive():
                raise SyncError("the HTTP server did not start; see the log above")
        yield
    finally:
        server.should_exit = True
        thread.join()
