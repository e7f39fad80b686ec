"""Running a command's work on a node."""

import logging
import signal
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Literal

from lorelog import Memory, SyncError

if TYPE_CHECKING:  # Trio is slow to import, and `--help` loads this module.
    from lorelog.workspace.host import WorkspaceHost
    from lorelog_replication import Node


class StoppedError(SyncError):
    """A signal ended the command."""


def log_to_stderr() -> None:
    """Log only Lorelog's messages: zeroconf logs a traceback whenever a laptop leaves a network."""
    logger, handler = logging.getLogger("lorelog"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)


def with_node[T](
    memory: Memory,
    work: Callable[[Node], Awaitable[T]],
    *,
    listen: str | Literal[False] | None = False,
    as_service: bool = False,
    workspace_host: WorkspaceHost | None = None,
    if_stopped: str = "nothing is lost, so run the command again to finish",
) -> T:
    """Ctrl-C and SIGTERM stop the work, and the node says goodbye. A second one does not wait."""
    import trio

    from lorelog_replication import Node
    from lorelog_replication.transport.tasks import background

    async def stop_on_signal(scope: trio.CancelScope, task_status: trio.TaskStatus[None]) -> None:
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            task_status.started()
            await anext(signals)
        scope.cancel()

    async def run() -> T:
        async with background() as nursery:
            await nursery.start(stop_on_signal, working := trio.CancelScope())
            async with Node.open(
                memory,
                listen=listen,
                gossip=as_service,
                as_service=as_service,
                workspace_host=workspace_host,
            ) as node:
                with working:
                    return await work(node)
        raise StoppedError(f"stopped; {if_stopped}")

    result = trio.run(run)
    if not as_service:
        memory.catch_up()  # Index what arrived now, so that the next recall is quick.
    return result
