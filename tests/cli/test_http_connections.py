"""Clients that are idle or slow. All three HTTP servers are a `BoundedServer`."""

import asyncio
import socket
import ssl
import threading
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection, HTTPSConnection

import pytest

from lorelog.base.addresses import Address
from lorelog_cli import http_connections, loopback
from tests.cli.workspace.test_http import self_signed

GET = b"GET / HTTP/1.1\r\nHost: x\r\n\r\n"
POST = b"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 100000\r\n\r\n"


class Site:
    """Reads each request whole. `/poll` is answered on release, and `/huge` fills every buffer."""

    def __init__(self, stack):
        self.polled, self.released, self.cut_off = (threading.Event() for _ in range(3))
        self.stack = stack
        stack.callback(self.released.set)

    async def __call__(self, scope, receive, send):
        while (await receive()).get("more_body"):
            pass
        if scope["path"] == "/poll":
            self.polled.set()
            await asyncio.to_thread(self.released.wait)
        await send({"type": "http.response.start", "status": 200})
        if scope["path"] == "/huge":
            await send({"type": "http.response.body", "body": bytes(2**25), "more_body": True})
            await receive()
            self.cut_off.set()
        await send({"type": "http.response.body", "body": b"done"})

    def connect(self, sent=b""):
        client = self.stack.enter_context(socket.create_connection(self.address, timeout=60))
        client.sendall(sent)
        return client


@contextmanager
def serving(**tls):
    with ExitStack() as stack:
        listener = stack.enter_context(loopback.listening_on(Address("127.0.0.1", 0)))
        with ExitStack() as clients:
            site = Site(clients)
            site.address = listener.getsockname()
            config = loopback.configured(site, lifespan="off", log_config=None, **tls)
            server = http_connections.BoundedServer(config, listener)
            (thread := threading.Thread(target=server.run)).start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            yield site


def wait_until_closed(client):
    """Returns what came first. It fails by the socket's timeout if the connection stays open."""
    received = b""
    with suppress(ConnectionError):
        while data := client.recv(65536):
            received += data
    return received


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(http_connections, "_REQUEST_SECONDS", 0.5)


def test_a_request_that_stalls_anywhere_is_cut_off_but_a_long_poll_is_not(impatient):
    with serving() as site:
        poll = site.connect(GET.replace(b"/ ", b"/poll ", 1))
        assert site.polled.wait(60)
        stalled = [site.connect(sent) for sent in (b"", GET[:9], POST + b"some", GET + GET[:9])]

        assert [b"done" in wait_until_closed(one) for one in stalled] == [False] * 3 + [True]
        site.released.set()
        assert poll.recv(100).startswith(b"HTTP/1.1 200")


@pytest.mark.parametrize("start", [b"GET /", POST], ids=["head", "body"])
def test_a_trickle_does_not_keep_a_connection(impatient, start):
    with serving() as site:
        client = site.connect(start)
        client.settimeout(0.05)
        with pytest.raises(ConnectionError):
            for _ in range(1200):
                client.sendall(b"x")
                with suppress(TimeoutError):
                    client.recv(1)


def test_a_client_that_takes_no_answer_is_cut_off(monkeypatch):
    monkeypatch.setattr(http_connections, "_ANSWER_SECONDS", 0.2)
    with serving() as site:
        site.connect(GET.replace(b"/ ", b"/huge ", 1))

        assert site.cut_off.wait(60)


@pytest.mark.parametrize("with_tls", [False, True])
def test_idle_connections_make_room_for_a_real_client(monkeypatch, tmp_path, with_tls):
    monkeypatch.setattr(http_connections, "_REQUEST_SECONDS", 3600)
    monkeypatch.setattr(http_connections, "_MAX_WAITING", 20)
    certificate, key = self_signed(tmp_path)
    with serving(**({"ssl_certfile": certificate, "ssl_keyfile": key} if with_tls else {})) as site:
        idle = [site.connect() for _ in range(50)]
        trust = ssl.create_default_context(cafile=certificate)
        real = (
            HTTPSConnection(*site.address, context=trust)
            if with_tls
            else HTTPConnection(*site.address)
        )
        site.stack.callback(real.close)

        real.request("POST", "/", bytes(1_000_000))

        assert real.getresponse().read() == b"done"
        assert [wait_until_closed(one) for one in idle[:30]] == [b""] * 30


def test_a_crowd_of_real_clients_is_served_in_turn(monkeypatch):
    monkeypatch.setattr(http_connections, "_MAX_WAITING", 5)
    monkeypatch.setattr(http_connections, "_GRACE_SECONDS", 3600)
    with serving() as site:
        crowd = [
            site.connect(GET.replace(b"x\r\n", b"x\r\nConnection: close\r\n")) for _ in range(60)
        ]

        assert all(b"done" in wait_until_closed(one) for one in crowd)
