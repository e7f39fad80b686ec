"""TLS contexts. No authority is involved: a certificate is good if the roster has those bytes."""

import ssl
from contextlib import suppress

import trio

from lorelog.engine.replica import Replica
from lorelog.engine.roster.roster import Roster

Stream = trio.SSLStream[trio.SocketStream]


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
        self._made[server] = roster, context
        return context


def anonymous() -> ssl.SSLContext:
    """For dialling. The caller must compare the server's certificate before it says anything."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context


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
