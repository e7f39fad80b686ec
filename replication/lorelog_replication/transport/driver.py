"""Driving the swarm: bytes from every connection go in, one step runs in a thread, bytes come out.

A connection is read only while little of its input waits, and is given output only once it has
sent the last. So a slow peer holds up nobody, and costs a bounded amount of memory.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

import trio

from lorelog import limits
from lorelog.errors import ClosedError, LorelogError
from lorelog_replication.protocol.frames import frame
from lorelog_replication.protocol.messages import Alive
from lorelog_replication.protocol.session import SyncSession
from lorelog_replication.protocol.swarm import Swarm
from lorelog_replication.transport.pulse import FROZEN, Pulse
from lorelog_replication.transport.tasks import Signal
from lorelog_replication.transport.tls import Stream, says_alive
from lorelog_replication.transport.wire import BROKEN

_TLS_RECORD_BYTES = 16 * limits.KIB  # A read gives one record, but allocates all that it asks for.

logger = logging.getLogger("lorelog.sync")


@dataclass(eq=False)
class PeerConnection:
    """One connection and its session."""

    stream: Stream
    session: SyncSession
    inbox: bytearray
    outbox: bytes = b""
    sending: bool = False
    lost: str | None = None  # why the connection went, once it has
    bytes_in: int = 0
    bytes_out: int = 0
    pulse: Pulse = field(default_factory=Pulse)
    has_room: Signal = field(default_factory=Signal)
    has_output: Signal = field(default_factory=Signal)
    over: trio.Event = field(default_factory=trio.Event)

    @property
    def is_writable(self) -> bool:
        return self.session.ending is not None or not (self.outbox or self.sending)


class Driver:
    def __init__(self, swarm: Swarm) -> None:
        self.swarm = swarm
        self.links: list[PeerConnection] = []
        self.wake = Signal()
        self.is_closing = False
        self._closed: ClosedError | None = None
        self._one_at_a_time = trio.CapacityLimiter(1)
        self._watchers: dict[trio.Event, Callable[[], bool]] = {}
        self._planner: Callable[[float], float | None] | None = None

    async def call[T](self, function: Callable[[], T]) -> T:
        """Do something with the swarm, between steps. A step follows."""
        try:
            return await trio.to_thread.run_sync(function, limiter=self._one_at_a_time)
        finally:
            self.wake.set()

    def hang_up(self, link: PeerConnection, reason: str) -> None:
        link.lost = link.lost or reason
        link.over.set()

    async def until(self, condition: Callable[[], bool]) -> None:
        """Wait for a condition on the swarm, which is tested in its thread after every step.

        It raises `ClosedError` if the store is closed first.
        """
        met = trio.Event()
        self._watchers[met] = condition
        self.wake.set()
        try:
            await met.wait()
        finally:
            del self._watchers[met]
        if self._closed:
            raise ClosedError(*self._closed.args)

    @contextmanager
    def planning(self, planner: Callable[[float], float | None]) -> Iterator[None]:
        """Call `planner` in the swarm's thread after every step. It says when to step again."""
        self._planner = planner
        self.wake.set()
        try:
            yield
        finally:
            self._planner = None

    async def run(self) -> None:
        deadline: float | None = 0.0
        while True:
            await self.wake.wait(deadline)
            links = [link for link in self.links if not link.over.is_set()]
            fed = {link.session: self._take_input(link) for link in links}
            writable = {link.session for link in links if link.is_writable}
            step = partial(self._step, trio.current_time(), fed, writable, dict(self._watchers))
            try:
                output, met, deadline = await trio.to_thread.run_sync(
                    step, limiter=self._one_at_a_time
                )
            except ClosedError as error:
                self._closed, deadline = error, None
                for link in links:
                    self.hang_up(link, str(error))
                for event in self._watchers:
                    event.set()
                continue
            except Exception as error:  # The store is in trouble, or there is a bug. Start afresh.
                logger.error("sync failed: %s", error, exc_info=not isinstance(error, LorelogError))
                for link in links:
                    self.hang_up(link, str(error))
                await trio.sleep(limits.RETRY_SECONDS)
                self.wake.set()
                continue
            for link in links:
                self._hand_over(link, output.get(link.session, b""))
            for event in met:
                event.set()

    async def keep_pulse(self) -> None:
        while True:
            await trio.sleep(limits.BEAT_SECONDS)
            for link in self.links:
                if says_alive(link.stream) and not link.over.is_set():
                    self._beat(link)

    async def say_goodbye(self) -> None:
        """End every session, and note how each peer stood."""
        swarm, self.is_closing = self.swarm, True
        with suppress(ClosedError), trio.move_on_after(limits.GOODBYE_SECONDS):
            await self.until(lambda: not swarm.sessions)
        await self.call(lambda: swarm.notes.save([]))

    async def attach(
        self,
        stream: Stream,
        opener: Callable[[float], SyncSession],
        first_bytes: bytes = b"",
        *,
        task_status: trio.TaskStatus[PeerConnection] = trio.TASK_STATUS_IGNORED,
    ) -> PeerConnection:
        """Run a session on a stream until it ends, and close the stream."""
        try:
            session = await self.call(partial(opener, trio.current_time()))
            link = PeerConnection(
                stream, session, bytearray(first_bytes), bytes_in=len(first_bytes)
            )
            self.links.append(link)
            self.wake.set()
            try:
                task_status.started(link)
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._write, link)
                    nursery.start_soon(self._read, link)
                    await link.over.wait()
                    grace = 0 if link.pulse.has_stopped else limits.GOODBYE_SECONDS
                    nursery.cancel_scope.deadline = trio.current_time() + grace
                    link.has_output.set()
                    link.has_room.set()
            finally:
                self.links.remove(link)
                # A dialler that tries several addresses closes all but one without a message.
                error = link.lost if link.bytes_in else None
                with trio.CancelScope(shield=True):
                    await self.call(partial(self.swarm.drop, session, error))
        finally:
            await trio.aclose_forcefully(stream)
        return link

    def _step(
        self,
        now: float,
        fed: dict[SyncSession, bytes],
        writable: set[SyncSession],
        watchers: dict[trio.Event, Callable[[], bool]],
    ) -> tuple[dict[SyncSession, bytes], list[trio.Event], float | None]:
        for session, data in fed.items():
            session.feed(data, now)
        if self.is_closing:
            self.swarm.close()  # at every step, since a connection may have been on its way
        output = self.swarm.step(now, writable)
        planned = planner(now) if (planner := self._planner) else None
        met = [event for event, condition in watchers.items() if condition()]
        times = [time for time in (planned, self.swarm.next_step_at) if time is not None]
        return output, met, min(times, default=None)

    def _beat(self, link: PeerConnection) -> None:
        received = link.stream.transport_stream.received_bytes
        is_due = link.pulse.beat(received, has_unread=bool(link.inbox))
        if link.pulse.has_stopped:
            self.hang_up(link, FROZEN)
        elif is_due and not (link.outbox or link.sending):
            link.outbox = frame(Alive(link.bytes_in))
            link.has_output.set()

    def _take_input(self, link: PeerConnection) -> bytes:
        if not link.session.has_room:
            return b""
        data = bytes(link.inbox)
        link.inbox.clear()
        link.has_room.set()
        return data

    def _hand_over(self, link: PeerConnection, output: bytes) -> None:
        if output:
            link.outbox += output
            link.pulse.has_spoken = True
            link.has_output.set()
        drained = not (link.inbox or link.session.has_backlog)
        if link.session.has_ended or (link.lost and drained):
            link.over.set()
        elif link.inbox or link.session.ending:
            self.wake.set()

    async def _read(self, link: PeerConnection) -> None:
        """Reads to the end, since closing with input unread could cost the peer our final bytes."""
        with suppress(*BROKEN):
            while data := await link.stream.receive_some(_TLS_RECORD_BYTES):
                link.bytes_in += len(data)
                if not link.over.is_set():
                    link.inbox += data
                    self.wake.set()
                while len(link.inbox) >= limits.RECEIVE_BUFFER_BYTES and not link.over.is_set():
                    await link.has_room.wait()
        link.lost = link.lost or "the connection was lost"
        self.wake.set()

    async def _write(self, link: PeerConnection) -> None:
        with suppress(*BROKEN):
            while link.outbox or not link.over.is_set():
                if not link.outbox:
                    await link.has_output.wait()
                    continue
                data, link.outbox, link.sending = link.outbox, b"", True
                await link.stream.send_all(data)
                link.sending = False
                link.bytes_out += len(data)
                self.wake.set()
            await link.stream.transport_stream.tcp.send_eof()
