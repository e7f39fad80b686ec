"""Answering connections. Whatever a client does, it ends only its own connection."""

import logging
import math
import ssl
from collections.abc import Awaitable, Callable

import trio
from trio.to_thread import run_sync

from lorelog import limits
from lorelog.base.addresses import Address
from lorelog.engine.replica import Replica
from lorelog.errors import LorelogError, SyncError
from lorelog_replication.protocol import handshake
from lorelog_replication.protocol.messages import Bye
from lorelog_replication.transport import tls
from lorelog_replication.transport.tls import Contexts, Stream
from lorelog_replication.transport.wire import BROKEN, Wire

logger = logging.getLogger("lorelog.sync")

MemberHandler = Callable[[Stream, bytes, str], Awaitable[object]]  # stream, device, its host


class Listener:
    def __init__(self, replica: Replica, contexts: Contexts, on_member: MemberHandler) -> None:
        self._replica = replica
        self._contexts = contexts
        self._on_member = on_member
        self._unidentified: dict[trio.CancelScope, None] = {}  # the oldest first
        self._strangers: dict[trio.CancelScope, None] = {}  # those of them with no certificate
        self._members = 0
        self._handshake = trio.CapacityLimiter(1)  # so that strangers cannot take every thread
        self._accepting = trio.CancelScope()
        self._context: ssl.SSLContext | None = None
        self.address: Address | None = None
        self.handler: handshake.RequestHandler | None = None  # on a workspace

    async def start(self, address: Address, nursery: trio.Nursery) -> None:
        try:
            listeners = await trio.open_tcp_listeners(address.port, host=address.host)
        except OSError as error:
            raise SyncError(
                f"cannot listen on {address}: {(error.strerror or 'failed').lower()}; "
                "choose another address with --listen or LORELOG_LISTEN"
            ) from None
        self.address = Address(*listeners[0].socket.getsockname()[:2])
        self._accepting = trio.CancelScope()
        nursery.start_soon(self._accept, listeners, self._accepting, nursery)

    def stop(self) -> None:
        """Close the port. The connections that came through it go on."""
        self._accepting.cancel()
        self.address = None

    async def _accept(
        self, listeners: list[trio.SocketListener], scope: trio.CancelScope, nursery: trio.Nursery
    ) -> None:
        with scope:
            await trio.serve_listeners(self._answer, listeners, handler_nursery=nursery)

    async def _answer(self, socket: trio.SocketStream) -> None:
        host = "an unknown address"
        try:
            host = socket.socket.getpeername()[0]
            member = await self._identify(socket, host)
            if member:
                if self._members >= limits.MAX_CONNECTIONS:
                    raise SyncError("there are too many connections")
                self._members += 1
                try:
                    await self._on_member(*member, host)
                finally:
                    self._members -= 1
        except LorelogError as error:
            logger.warning("turned away %s: %s", host, error)
        except BROKEN as error:
            logger.warning("turned away %s: %s", host, _why_broken(error.__cause__))
        except Exception:
            logger.exception("the connection from %s failed", host)

    async def _identify(self, socket: trio.SocketStream, host: str) -> tuple[Stream, bytes] | None:
        """Returns a known device's stream and key. A stranger is dealt with here."""
        with trio.move_on_after(limits.HANDSHAKE_SECONDS) as scope:
            # All of a workspace's devices may come at once.
            most = limits.MAX_CONNECTIONS if self.handler else limits.MAX_HANDSHAKES
            _enter(self._unidentified, scope, most)
            try:
                stream = tls.secured(socket, await self._latest_context(), server=True)
                await stream.do_handshake()
                if certificate := tls.certificate_of_peer(stream):
                    roster = await run_sync(self._contexts.roster)
                    if certificate not in roster.by_certificate:
                        raise SyncError("an unknown device")
                    return stream, roster.by_certificate[certificate].key
                _enter(
                    self._strangers, scope, limits.MAX_HANDSHAKES
                )  # Each may send a whole frame.
                wire = Wire(stream)
                request = await wire.receive()
                answer = await run_sync(
                    handshake.answer, self._replica, request, self.handler, limiter=self._handshake
                )
                if isinstance(answer, Bye) and answer.reason:
                    logger.warning("turned away %s: %s", host, answer.reason)
                await wire.send(answer)
                return None
            finally:
                self._unidentified.pop(scope, None)
                self._strangers.pop(scope, None)
        raise SyncError("it did not say who it is in time")

    async def _latest_context(self) -> ssl.SSLContext:
        """A locked store must not make us look frozen. The roster is asked again in any case."""
        with trio.move_on_after(limits.BEAT_SECONDS if self._context else math.inf):
            self._context = await run_sync(self._contexts.for_serving, abandon_on_cancel=True)
        assert self._context
        return self._context


def _enter(waiting: dict[trio.CancelScope, None], scope: trio.CancelScope, most: int) -> None:
    """The oldest connection makes room, so idle sockets cannot lock members out."""
    if len(waiting) >= most:
        oldest = next(iter(waiting))
        oldest.cancel()
        del waiting[oldest]
    waiting[scope] = None


def _why_broken(cause: BaseException | None) -> str:
    if isinstance(cause, ssl.SSLCertVerificationError):
        return "an unknown device"
    if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLEOFError):
        return "it does not speak TLS 1.3 correctly"
    return "it hung up before saying who it is"
