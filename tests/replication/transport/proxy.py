"""A TCP proxy on loopback that counts what passes through it."""

from functools import partial

import trio

from lorelog.base.addresses import Address


class CountingProxy:
    def __init__(self, target):
        self._target = Address.parse(target)
        self.connections = 0
        self.bytes = 0

    async def start(self, nursery):
        serve = partial(trio.serve_tcp, self._relay, 0, host="127.0.0.1")
        (listener,) = await nursery.start(serve)
        return f"127.0.0.1:{listener.socket.getsockname()[1]}"

    async def _relay(self, client):
        self.connections += 1
        async with await trio.open_tcp_stream(*self._target) as server, trio.open_nursery() as both:
            both.start_soon(self._copy, client, server)
            both.start_soon(self._copy, server, client)

    async def _copy(self, source, sink):
        try:
            async for data in source:
                self.bytes += len(data)
                await sink.send_all(data)
            await sink.send_eof()
        except trio.BrokenResourceError:
            pass
