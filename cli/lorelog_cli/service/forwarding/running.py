"""The service's side. Only this user can reach the socket, and could run the command anyway."""

import logging
import marshal
import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from io import StringIO
from typing import Any

import trio
from trio.to_thread import run_sync

from lorelog import Memory, limits, settings
from lorelog.base import paths
from lorelog_cli import invocation
from lorelog_cli.invocation import Invocation
from lorelog_cli.mcp_server import searches
from lorelog_cli.service.forwarding import asking, sending
from lorelog_cli.service.forwarding.answering import Answering
from lorelog_cli.service.forwarding.sending import Done
from lorelog_replication import offsite

logger = logging.getLogger("lorelog")

Run = Callable[[list[str]], int | None]  # gives the exit code, or None for bad usage

_OF_THE_SERVICE = ("listen", "mdns", "autostart", "download_model", "unasked")
_BEARING = {"TZ", "HOME", "GIT_SSH_COMMAND", "LORELOG_EMBEDDER_KEY"}
_BEARING |= {"MEMWAL_PRIVATE_KEY", "MEMWAL_ACCOUNT_ID", "MEMWAL_SERVER_URL"}
_BEARING |= {settings.variable(name) for name in settings.NAMES if name not in _OF_THE_SERVICE}


async def serve_forwarded(
    memory: Memory, run: Run, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED
) -> None:
    async def answer(stream: trio.SocketStream) -> None:
        try:
            await stream.send_all(sending.READY)
            request = bytearray()
            with trio.fail_after(limits.HANDSHAKE_SECONDS):
                async for data in stream:
                    request += data
                    if len(request) > limits.MAX_FORWARDED_BYTES:
                        return
            if not request:
                return
            program, arguments, folder, environment, has_terminal = marshal.loads(request)
            if arguments[0] == asking.HOOK:
                if _is_alike(program, environment):
                    await run_sync(_answer_hook, memory, arguments[1], stream)
            else:
                ours = Invocation(memory, folder, environment, StringIO(), StringIO(), has_terminal)
                done = await run_sync(_run, run, program, arguments, ours)
                await stream.send_all(marshal.dumps(done))
        except trio.BrokenResourceError, trio.TooSlowError:
            pass  # Its caller has gone.
        except Exception:
            logger.exception("a command failed in the service")

    path = memory.home / paths.SERVICE_SOCKET
    with trio.socket.socket(trio.socket.AF_UNIX) as socket:
        try:
            path.unlink(missing_ok=True)
            await socket.bind(str(path))
            path.chmod(0o600)
            socket.listen()
        except OSError as error:  # as for a home whose path is longer than a socket's can be
            logger.warning("commands cannot use this service, and so start slower: %s", error)
            return task_status.started()
        try:
            task_status.started()
            await trio.serve_listeners(answer, [trio.SocketListener(socket)])
        finally:
            with suppress(OSError):
                path.unlink()


def _answer_hook(memory: Memory, question: asking.Question, stream: trio.SocketStream) -> None:
    """The hook may have left. The work goes on all the same, since the next will need it done."""
    answering = Answering(memory, question)
    for answer in answering.answers(by_meaning=True):
        with suppress(trio.BrokenResourceError):
            trio.from_thread.run(stream.send_all, asking.framed(answer))
    trio.from_thread.run(stream.aclose)
    answering.prepare()


def _run(run: Run, program: str, arguments: list[Any], ours: Invocation) -> Done | str | None:
    name = arguments[0]
    if not _is_alike(program, ours.environment) or name not in (*sending.COMMANDS, sending.SEARCH):
        return None
    if _bearing(ours.environment) != _bearing(os.environ) or not _is_able(ours.memory, name):
        return None
    if name == sending.SEARCH:
        return searches.answer(ours.memory, ours.folder, *arguments[1:])
    invocation.current.set(ours)  # in this call's own copy of the context
    code = run(arguments)
    output, remarks = (one.getvalue().encode(errors="backslashreplace") for one in ours[3:5])
    return None if code is None else (code, output, remarks)


def _is_alike(program: str, environment: Mapping[str, str]) -> bool:
    """Both must be the same Lorelog, and agree on git, without which no folder is a repository."""
    return program == sending.PROGRAM and _has_git(environment) == _has_git(os.environ)


def _is_able(memory: Memory, command: str) -> bool:
    """The command itself may fetch a missing model, or have credentials that the service lacks."""
    if memory.file.is_stuck:  # The service would say so only in its log.
        return False
    if command == "remember":
        return not offsite.archive_has_failed(memory)
    return command not in ("recall", sending.SEARCH) or memory.load_model()


def _has_git(environment: Mapping[str, str]) -> bool:
    return bool(shutil.which("git", path=environment.get("PATH", os.defpath)))


def _bearing(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that could make a difference to the result."""
    return {
        name: value
        for name, value in environment.items()
        if value and (name in _BEARING or name.startswith(("GIT_DIR", "GIT_WORK", "GIT_CONFIG")))
    }
