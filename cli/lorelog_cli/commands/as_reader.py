"""sync and serve while a reader key is set. Neither meets a peer or opens a port."""

import os
import time
from contextlib import closing, suppress

import click

from lorelog import ArchiveError, Memory, limits
from lorelog.base import paths, system
from lorelog.base.home import Home
from lorelog_cli.commands import options
from lorelog_cli.commands.terminal import report


@click.command()
@options.as_json
def sync(as_json: bool) -> None:
    """Fetch what is new in the team's archive, with its vectors."""
    with Memory.open() as memory:
        assert memory.following
        before = memory.following.operations
        memory.following.sync()
        memory.following.keep_up(with_vectors=True)
        received = memory.following.operations - before
    report(as_json, {"peers": [], "received": received, "sent": 0}, f"Received {received:,}.")


@click.command()
@click.option("--while-used", is_flag=True, help="End once hooks have stopped calling.")
@options.as_json
def serve(while_used: bool, as_json: bool) -> None:
    """Follow the team's archive and keep the model loaded for hooks, until stopped."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as for a member's service
    with Memory.open() as memory, system.claimed(Home(memory.home).service) as is_first:
        if not is_first:
            raise click.ClickException("the service is running already")
        assert memory.following
        with suppress(ArchiveError):  # first, since a session's start may be waiting for it
            memory.following.keep_up()
        report(as_json, {"address": None}, f"Serving {memory.home} as a reader, with no port open.")
        _serve(memory, while_used=while_used)


def _serve(memory: Memory, *, while_used: bool) -> None:
    import signal

    import trio

    from lorelog_cli.commands.main import run_forwarded
    from lorelog_cli.service.forwarding.running import serve_forwarded
    from lorelog_replication import jobs
    from lorelog_replication.job_runner import JobRunner
    from lorelog_replication.transport.tasks import background

    def is_wanted() -> bool:
        with suppress(OSError):
            used = (memory.home / paths.READER_USE).stat().st_mtime
            return time.time() - used < limits.READER_IDLE_SECONDS
        return False

    async def stay() -> None:
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            async with background() as nursery:
                await nursery.start(serve_forwarded, memory, run_forwarded)
                while not while_used or is_wanted():
                    with trio.move_on_after(limits.JOB_CALM_SECONDS + 1):
                        await anext(signals)
                        break

    with closing(JobRunner(memory).start(*jobs.of_a_reader(memory))):
        trio.run(stay)
