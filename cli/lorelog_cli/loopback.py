"""Serving HTTP to this computer's user alone, for the MCP server and the web page.

Listening on loopback keeps other computers out, and a token keeps other users out. Web sites can
make a browser call loopback, so the Host and Origin of each request are checked too.
"""

import hmac
import re
import signal
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from lorelog import InvalidInputError, SyncError
from lorelog.addresses import Address

_NAMES = ("127.0.0.1", "localhost", "::1")
# With any port, since a tunnel may bring the request from another.
_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.ASCII | re.IGNORECASE)
_SHUTDOWN_SECONDS = 2  # for requests under way


def serve(
    app: ASGIApp,
    address: Address,
    ready: Callable[[str], None],
    stopping: Callable[[], None] = lambda: None,
) -> None:
    """Return after SIGINT or SIGTERM. `ready` is given the origin, as in `http://HOST:PORT`."""

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            stopping()
            await super().shutdown(sockets)

    config = uvicorn.Config(
        app, log_level="warning", ws="none", timeout_graceful_shutdown=_SHUTDOWN_SECONDS
    )
    # Once it has shut down, uvicorn raises the signal again.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _listener(address) as listener, suppress(KeyboardInterrupt):
        ready(f"http://{Address(address.host, listener.getsockname()[1])}")
        Server(config).run([listener])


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
        scheme, _, given = headers.get("authorization", "").encode("latin-1").partition(b" ")
        if scheme.lower() == b"bearer" and hmac.compare_digest(given, token.encode()):
            return None
        return PlainTextResponse("send the server's token", 401, {"WWW-Authenticate": "Bearer"})

    return _guarded(app, refusal)


def _guarded(app: ASGIApp, refusal: Callable[[Headers], ASGIApp | None]) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        refused = None if scope["type"] == "lifespan" else refusal(Headers(scope=scope))
        await (refused or app)(scope, receive, send)

    return guard


def _listener(address: Address) -> socket.socket:
    if address.host not in _NAMES:
        raise InvalidInputError("this server listens on loopback only; use 127.0.0.1:PORT")
    try:
        family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise SyncError(
            f"cannot listen on {address}: {error.strerror}; choose another port"
        ) from None
    # asyncio leaves this off for such a socket, and each body would trail its headers by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
