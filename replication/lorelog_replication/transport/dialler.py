"""Reaching a device: trying its addresses, proving who each side is, and introducing a newcomer."""

import math
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

import trio
from trio.to_thread import run_sync

from lorelog import limits
from lorelog.base import system
from lorelog.base.addresses import Address
from lorelog.engine.replica import Replica
from lorelog.errors import LorelogError, SyncError
from lorelog_replication.protocol import handshake
from lorelog_replication.protocol.messages import (
    AskIntroduction,
    Bye,
    Hello,
    Introduce,
    Message,
    printable,
)
from lorelog_replication.transport import tls
from lorelog_replication.transport.pulse import FROZEN
from lorelog_replication.transport.tls import Contexts, Stream
from lorelog_replication.transport.wire import BROKEN, Wire

_STRANGER = "the device there is not in this network"


@dataclass(frozen=True)
class Connection:
    stream: Stream
    device: bytes
    address: Address
    first_bytes: bytes

    async def abandon(self) -> None:
        await trio.aclose_forcefully(self.stream)


class Dialler:
    def __init__(self, replica: Replica, contexts: Contexts) -> None:
        self._replica = replica
        self._contexts = contexts

    async def reach(
        self, addresses: Sequence[str], device: bytes | None, *, is_awaited: bool
    ) -> Connection:
        """Connect to that device or, with None, to whichever member is there."""
        attempt = partial(self._reach_at, wanted=device, is_awaited=is_awaited)
        return await first_that_works(addresses, attempt, discard=Connection.abandon)

    async def _reach_at(
        self, address: Address, wanted: bytes | None, is_awaited: bool
    ) -> Connection:
        asked = introduced = False
        while True:
            context = await run_sync(self._contexts.for_dialling)
            stream = await _connect(address, context, is_awaited=is_awaited)
            try:
                certificate = tls.certificate_of_peer(stream)
                found = (await run_sync(self._contexts.roster)).by_certificate.get(certificate)
                if found is None and not asked:
                    asked = True
                    await self._ask_who_it_is(stream)
                elif found is None or wanted not in (None, found.key):
                    raise SyncError(_STRANGER if found is None else "another device is there now")
                elif not found.active:
                    raise SyncError("the device there has been removed from the network")
                elif first_bytes := await _first_bytes(stream):
                    return Connection(stream, found.key, address, first_bytes)
                elif not introduced:
                    introduced = True
                    introduction = await run_sync(handshake.introduction, self._replica)
                    await ask(address, introduction, certificate.__eq__)
                else:
                    raise SyncError("it does not accept this device")
            except BaseException:
                await trio.aclose_forcefully(stream)
                raise
            await trio.aclose_forcefully(stream)

    async def _ask_who_it_is(self, stream: Stream) -> None:
        wire = Wire(stream)
        try:
            await wire.send(AskIntroduction())
            first = await wire.receive()
            answer = await wire.receive() if isinstance(first, Hello) else first
        except (*BROKEN, SyncError):
            raise SyncError(_STRANGER) from None
        if not isinstance(answer, Introduce):
            raise SyncError(_STRANGER)
        await run_sync(handshake.take_introduction, self._replica, answer.runs)


class PeerRefusedError(SyncError):
    """The right device answered, and said no."""


async def ask(address: Address, request: Message, is_expected: Callable[[bytes], bool]) -> Message:
    """One request without a certificate, sent only if the server's is the expected one."""
    async with _deadline():
        return await _ask_on(await _connect_to_expected(is_expected, address), request)


async def ask_first(
    addresses: Sequence[str], request: Message, is_expected: Callable[[bytes], bool]
) -> Message:
    """The same, at whichever address answers first and at no other."""
    connect = partial(_connect_to_expected, is_expected)
    stream = await first_that_works(addresses, connect, trio.aclose_forcefully)
    async with _deadline():
        return await _ask_on(stream, request)


async def _connect_to_expected(is_expected: Callable[[bytes], bool], address: Address) -> Stream:
    stream = await _connect(address, tls.anonymous(), is_awaited=True)
    if not is_expected(tls.certificate_of_peer(stream)):
        await trio.aclose_forcefully(stream)
        raise SyncError("another device is there")
    return stream


async def _ask_on(stream: Stream, request: Message) -> Message:
    async with stream:
        wire = Wire(stream)
        await wire.send(request)
        answer = await wire.receive()
    if isinstance(answer, Bye) and answer.reason:
        raise PeerRefusedError(printable(answer.reason))
    return answer


async def first_that_works[T](
    addresses: Sequence[str],
    attempt: Callable[[Address], Awaitable[T]],
    discard: Callable[[T], Awaitable[None]] | None = None,
) -> T:
    """Try addresses side by side, the earlier first. A refusal by the right device is final."""
    results: list[T] = []
    errors: dict[str, LorelogError] = {}

    async def one(address: str, failed: trio.Event) -> None:
        try:
            async with _deadline():
                result = await attempt(Address.parse(address))
        except LorelogError as error:
            errors[address] = error
            failed.set()
            if not isinstance(error, PeerRefusedError):
                return
        else:
            results.append(result)
        nursery.cancel_scope.cancel()

    try:
        async with trio.open_nursery() as nursery:
            for address in addresses:
                nursery.start_soon(one, address, failed := trio.Event())
                with trio.move_on_after(limits.HEAD_START_SECONDS):
                    await failed.wait()
        if results:
            return results.pop(0)
    finally:
        while discard and results:
            await discard(results.pop())
    for error in errors.values():
        if isinstance(error, PeerRefusedError):
            raise error
    raise SyncError("; ".join(f"{a}: {errors[a]}" for a in addresses[:3]) or "it has no address")


async def _connect(address: Address, context: ssl.SSLContext, *, is_awaited: bool) -> Stream:
    """A frozen process's port still accepts. If somebody waits, its silence soon ends the try."""
    try:
        with trio.fail_after(limits.CONNECT_SECONDS):
            socket = await trio.open_tcp_stream(*address)
    except trio.TooSlowError:
        raise SyncError("no answer") from None
    except (OSError, UnicodeError) as error:
        cause = (
            error.__cause__.exceptions[0] if isinstance(error.__cause__, ExceptionGroup) else error
        )
        if isinstance(cause, ConnectionRefusedError):
            raise SyncError("nothing listens there") from None
        raise SyncError(f"cannot be reached{system.local_network_advice(cause)}") from None
    stream = tls.secured(socket, context)
    try:
        await tls.shake_hands(stream, limits.FROZEN_SECONDS if is_awaited else math.inf)
    except BaseException:
        await trio.aclose_forcefully(stream)
        raise
    return stream


async def _first_bytes(stream: Stream) -> bytes:
    """In TLS 1.3 a refused client sees its handshake finish, and hears of it only on reading."""
    try:
        return bytes(await stream.receive_some())
    except BROKEN:
        return b""


@asynccontextmanager
async def _deadline() -> AsyncIterator[None]:
    try:
        with trio.fail_after(limits.CONNECT_SECONDS + limits.HANDSHAKE_SECONDS):
            yield
    except trio.TooSlowError:
        raise SyncError(FROZEN) from None
    except BROKEN:
        raise SyncError("the connection broke, or that is not Lorelog") from None
