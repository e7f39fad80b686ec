"""TLS contexts. No authority is involved: a certificate is good if the roster has those bytes."""

import ssl
from collections.abc import Callable
from contextlib import suppress

import trio

from lorelog.engine.replica import Replica
from lorelog.engine.roster.roster import Roster

_SAYS_ALIVE = "lorelog-alive"  # offered by ALPN, of which the first version knows nothing


class CountedSocket(trio.abc.Stream):
    """On a slow link a TLS record takes seconds to come, so arrivals are counted beneath TLS."""

    def __init__(self, tcp: trio.SocketStream) -> None:
        self.tcp = tcp
        self.received_bytes = 0
        self.on_arrival: Callable[[], None] = lambda: None

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        data = await self.tcp.receive_some(max_bytes)
        self.received_bytes += len(data)
        self.on_arrival()
        return data

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        await self.tcp.send_all(data)

    async def wait_send_all_might_not_block(self) -> None:
        await self.tcp.wait_send_all_might_not_block()

    async def aclose(self) -> None:
        await self.tcp.aclose()


Stream = trio.SSLStream[CountedSocket]


class Contexts:
    """Each is made anew when the roster has changed. Calls read the store, so they may block."""

    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._made: dict[bool, tuple[Roster, ssl.SSLContext]] = {}

    def roster(self) -> Roster:
        return self._replica.read_access().roster

    def for_serving(self) -> ssl.SSLContext:
        """It takes a client with no certificate, or with one that the roster has ever had."""
        return self._identified(server=True)

    def for_dialling(self) -> ssl.SSLContext:
        return self._identified(server=False)

    def _identified(self, *, server: bool) -> ssl.SSLContext:
        with self._replica.db.read():
            roster, key = self._replica.access().roster, self._replica.membership.key
        made_for, context = self._made.get(server, (None, None))
        if context and made_for is roster:
            return context
        context = _serving(roster) if server else anonymous()
        certificate = roster.devices[key.public].certificate
        context.load_cert_chain(self._replica.keyring.tls_file(key.public, certificate))
        context.set_alpn_protocols([_SAYS_ALIVE])
        self._made[server] = roster, context
        return context


def anonymous() -> ssl.SSLContext:
    """For dialling. The caller must compare the server's certificate before it says anything."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context


def secured(tcp: trio.SocketStream, context: ssl.SSLContext, *, server: bool = False) -> Stream:
    return trio.SSLStream(CountedSocket(tcp), context, server_side=server, https_compatible=True)


async def shake_hands(stream: Stream, silence_seconds: float) -> None:
    """Raises `trio.TooSlowError` if no byte comes for that long."""

    def extend() -> None:
        waiting.deadline = trio.current_time() + silence_seconds

    with trio.fail_after(silence_seconds) as waiting:
        stream.transport_stream.on_arrival = extend
        await stream.do_handshake()
    stream.transport_stream.on_arrival = lambda: None


def says_alive(stream: Stream) -> bool:
    """Whether both sides know that message."""
    return bool(stream.selected_alpn_protocol() == _SAYS_ALIVE)


def certificate_of_peer(stream: Stream) -> bytes:
    """It is empty if the peer showed none."""
    return stream.getpeercert(binary_form=True) or b""


def _serving(roster: Roster) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.verify_mode = ssl.CERT_OPTIONAL
    context.num_tickets = 0
    for certificate in roster.by_certificate:
        with suppress(ssl.SSLError):  # One member's bad certificate must not shut out the rest.
            context.load_verify_locations(cadata=certificate)
    return context
