"""Running the server: on standard input and output, or on loopback HTTP behind a token."""

import hmac
import os
import secrets
import socket
import threading
import time
from collections.abc import Callable

import uvicorn
from mcp.server import MCPServer
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from lorelog import InvalidInputError, SyncError, system
from lorelog.addresses import Address
from lorelog.store.home import Home

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_PARENT_CHECK_SECONDS = 1.0


def serve_stdio(server: MCPServer, parent: int) -> None:
    """Ends with its input, or with its parent, since another process may hold that input open."""

    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(_PARENT_CHECK_SECONDS)
        os._exit(0)  # Every write is durable once answered, so nothing is left to save.

    threading.Thread(target=follow_parent, daemon=True).start()
    server.run()


def serve_http(
    server: MCPServer, address: Address, token: str, ready: Callable[[str], None]
) -> None:
    """The SDK checks the Host and Origin of each request."""
    if address.host not in _LOOPBACK:
        raise InvalidInputError("the MCP server listens on loopback only; use 127.0.0.1:PORT")
    try:
        family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise SyncError(
            f"cannot listen on {address}: {error.strerror}; choose another port"
        ) from None
    app = _guarded(server.streamable_http_app(host=address.host), token)
    with listener:
        ready(f"http://{Address(address.host, listener.getsockname()[1])}/mcp")
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
        uvicorn.Server(config).run([listener])


def http_token(home: Home) -> str:
    """`$LORELOG_MCP_TOKEN`, or one that is made once and kept in the home."""
    if given := os.environ.get("LORELOG_MCP_TOKEN"):
        return given
    path = home.keys / "mcp-token"
    with system.explained(home.folder), system.locked(home.folder):
        if not (path.exists() and path.read_text().strip()):
            system.write_private_file(path, secrets.token_urlsafe(32).encode())
        return path.read_text().strip()


def _guarded(app: ASGIApp, token: str) -> ASGIApp:
    refusal = PlainTextResponse("send the server's token\n", 401, {"WWW-Authenticate": "Bearer"})

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, given = dict(scope.get("headers", ())).get(b"authorization", b"").partition(b" ")
        has_token = scheme.lower() == b"bearer" and hmac.compare_digest(given, token.encode())
        await (app if has_token or scope["type"] == "lifespan" else refusal)(scope, receive, send)

    return guard
