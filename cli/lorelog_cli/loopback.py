"""Serving HTTP to this computer's user alone, for the MCP server and the web page.

Listening on loopback keeps other computers out, and a token keeps other users out. Web sites can
make a browser call loopback, so the Host and Origin of each request are checked too.
The workspace, which also serves other computers, shares the parts that are not about loopback.
"""

import hmac
import re
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from lorelog import InvalidInputError, SyncError
from lorelog.base.addresses import Address
from lorelog_cli.http_connections import BoundedServer

_NAMES = ("127.0.0.1", "localhost", "::1")
# With any port, since a tunnel may bring the request from another.
_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.ASCII | re.IGNORECASE)
_SHUTDOWN_SECONDS = 2  # for requests under way


def is_loopback(address: Address) -> bool:
    return address.host in _NAMES


def serve(
    app: ASGIApp,
    address: Address,
    ready: Callable[[str], None],
    stopping: Callable[[], None] = lambda: None,
) -> None:
    """Return after SIGINT or SIGTERM. `ready` is given the origin, as in `http://HOST:PORT`."""

    class Server(BoundedServer):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            stopping()
            await super().shutdown(sockets)

    if not is_loopback(address):
        raise InvalidInputError("this server listens on loopback only; use 127.0.0.1:PORT")
    # Once it has shut down, uvicorn raises the signal again.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with listening_on(address) as listener, suppress(KeyboardInterrupt):
        ready(f"http://{Address(address.host, listener.getsockname()[1])}")
        Server(configured(app), listener).run()


def from_own_origin(app: ASGIApp) -> ASGIApp:
    """Refuse a name that only resolves to loopback, and a page from any other host or port."""

    def refusal(headers: Headers) -> ASGIApp | None:
        if not _HOST.fullmatch(host := headers.get("host", "")):
            return PlainTextResponse("address this server as 127.0.0.1 or localhost", 421)
        if headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse("other sites cannot use this server", 403)
        return None

    return _guarded(app, refusal)


def with_token(app: ASGIApp, token: str) -> ASGIApp:
    def refusal(headers: Headers) -> ASGIApp | None:
        if token and hmac.compare_digest(bearer(headers).encode("latin-1"), token.encode()):
            return None
        return PlainTextResponse("send the server's token", 401, {"WWW-Authenticate": "Bearer"})

    return _guarded(app, refusal)


def bearer(headers: Headers) -> str:
    """The token that a request brings. Empty if it has none."""
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else ""


def _guarded(app: ASGIApp, refusal: Callable[[Headers], ASGIApp | None]) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        refused = None if scope["type"] == "lifespan" else refusal(Headers(scope=scope))
        await (refused or app)(scope, receive, send)

    return guard


def configured(app: ASGIApp, **options: Any) -> uvicorn.Config:
    return uvicorn.Config(
        app, log_level="warning", ws="none", timeout_graceful_shutdown=_SHUTDOWN_SECONDS, **options
    )


def listening_on(address: Address) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        listener = socket.create_server(address, family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]  # The rest repeats the address.
        raise SyncError(f"cannot listen on {address}: {cause}; choose another port") from None
    # asyncio leaves this off for such a socket, and each body would trail its headers by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
