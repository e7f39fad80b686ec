"""Uvicorn's server, with bounds on the connections that wait for their client.

Uvicorn times a connection only between an answer and the next byte. Here every wait for a client
is timed, from the TLS handshake on, and when too many wait the longest makes room for a newcomer.
A connection whose request is being worked on, such as a long poll, is neither timed nor counted.
"""

import asyncio
import socket
import time
from contextlib import suppress

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from lorelog import limits

_MAX_WAITING = 128  # half of the files that macOS lets a process open by default
_REQUEST_SECONDS = 10.0  # for a request to come, and more as its bytes do
_SLOWEST_BYTES_PER_SECOND = 4 * limits.KIB
_ANSWER_SECONDS = 300.0  # for a client to take an answer that fills the buffers
_GRACE_SECONDS = 0.5  # before a connection has to make room, so that a crowd is served in turn
_PAUSE_SECONDS = 0.05


class _Connection(H11Protocol):
    def __init__(self, server: BoundedServer, client: socket.socket) -> None:
        super().__init__(server.config, server.server_state, server.lifespan.state)
        self.waiting_since = time.monotonic()
        self._socket = client
        self._all = server.open_connections
        self._all.add(self)

    @property
    def is_waiting(self) -> bool:
        if self.cycle is None or self.cycle.response_complete or self.flow.write_paused:
            return True
        return self.cycle.more_body and not self.flow.read_paused

    async def open(self) -> None:
        try:
            await self.loop.connect_accepted_socket(lambda: self, self._socket, ssl=self.config.ssl)
        except OSError:  # The TLS handshake failed.
            self._all.discard(self)

    def check(self, now: float) -> None:
        allowed = _ANSWER_SECONDS if self.flow and self.flow.write_paused else _REQUEST_SECONDS
        if not self.is_waiting:
            self.waiting_since = now
        elif now - self.waiting_since > allowed:
            self.hang_up()

    def hang_up(self) -> None:
        """This goes to the socket, since there is no transport until the handshake is over."""
        self._all.discard(self)
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def data_received(self, data: bytes) -> None:
        earned = len(data) / _SLOWEST_BYTES_PER_SECOND
        self.waiting_since = min(self.waiting_since + earned, time.monotonic())
        super().data_received(data)

    def resume_writing(self) -> None:
        self.waiting_since = time.monotonic()
        super().resume_writing()

    def on_response_complete(self) -> None:
        self.waiting_since = time.monotonic()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._all.discard(self)
        super().connection_lost(exc)


class BoundedServer(uvicorn.Server):
    """It accepts connections itself, as asyncio takes in all that come and hides TLS handshakes."""

    def __init__(self, config: uvicorn.Config, listener: socket.socket) -> None:
        super().__init__(config)
        self.open_connections = set[_Connection]()
        self._listener = listener
        self._tasks = set[asyncio.Task[None]]()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets=[])
        self._listener.setblocking(False)
        self._listener.listen(self.config.backlog)
        self._tasks.add(asyncio.create_task(self._accept()))

    async def on_tick(self, counter: int) -> bool:
        for connection in list(self.open_connections):
            connection.check(time.monotonic())
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await super().shutdown([self._listener])

    async def _accept(self) -> None:
        while True:
            try:
                client, _ = await asyncio.get_running_loop().sock_accept(self._listener)
            except OSError:  # The client has gone, or no file descriptor is free.
                await asyncio.sleep(_PAUSE_SECONDS)
                continue
            opening = asyncio.create_task(_Connection(self, client).open())
            self._tasks.add(opening)
            opening.add_done_callback(self._tasks.discard)
            await self._make_room()

    async def _make_room(self) -> None:
        await asyncio.sleep(0)  # Accepting does not yield to other work while clients are queued.
        while len(waiting := [c for c in self.open_connections if c.is_waiting]) > _MAX_WAITING:
            longest = min(waiting, key=lambda connection: connection.waiting_since)
            if time.monotonic() - longest.waiting_since < _GRACE_SECONDS:
                await asyncio.sleep(_PAUSE_SECONDS)
            else:
                longest.hang_up()
