"""TCP proxies on loopback, which count or hold back what passes through them."""

import math
from functools import partial

import trio
from trio.testing import wait_all_tasks_blocked

from lorelog.base.addresses import Address


class CountingProxy:
    def __init__(self, target):
        self._target = Address.parse(target)
        self.connections = 0
        self.bytes = 0

    async def start(self, nursery):
        serve = partial(trio.serve_tcp, self._relay, 0, host="127.0.0.1")
        (listener,) = await nursery.start(serve)
        self.address = f"127.0.0.1:{listener.socket.getsockname()[1]}"
        return self.address

    async def _relay(self, client):
        self.connections += 1
        async with await trio.open_tcp_stream(*self._target) as server, trio.open_nursery() as both:
            both.start_soon(self._copy, client, server)
            both.start_soon(self._copy, self._answers(server), client)

    def _answers(self, server):
        return server

    async def _copy(self, source, sink):
        try:
            async for data in source:
                self.bytes += len(data)
                await sink.send_all(data)
            await sink.send_eof()
        except trio.BrokenResourceError:
            pass


class ThrottlingProxy(CountingProxy):
    """Passes on only as much of the target's answers as the test has allowed."""

    def __init__(self, target):
        super().__init__(target)
        self._allowed = 0
        self._raised, self._spent = trio.Event(), trio.Event()

    async def allow(self, count):
        """Returns once that many bytes have passed, and a client in this loop has read them."""
        self._allowed, self._spent = count, trio.Event()
        self._raised.set()
        await self._spent.wait()
        await wait_all_tasks_blocked()

    def lift(self):
        self._allowed = math.inf
        self._raised.set()

    async def _answers(self, server):
        while True:
            if not self._allowed:
                self._raised = trio.Event()
                await self._raised.wait()
            if not (data := await server.receive_some(min(self._allowed, 65_536))):
                return
            self._allowed -= len(data)
            yield data
            if not self._allowed:
                self._spent.set()
