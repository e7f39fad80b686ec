"""Single messages over a stream, for the requests and answers of the handshake."""

import trio

from lorelog.errors import SyncError
from lorelog_replication.protocol.frames import FrameReader, frame
from lorelog_replication.protocol.messages import Alive, Message
from lorelog_replication.transport.tls import Stream

BROKEN = (trio.BrokenResourceError, trio.ClosedResourceError, OSError)


class Wire:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._reader = FrameReader()

    async def send(self, message: Message) -> None:
        await self._stream.send_all(frame(message))

    async def receive(self) -> Message:
        while (message := self._reader.next()) is None or isinstance(message, Alive):
            if message is not None:
                continue
            data = await self._stream.receive_some()
            if not data:
                raise SyncError("it closed the connection")
            self._reader.feed(bytes(data))
        return message
