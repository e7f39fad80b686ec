"""Running the server: on standard input and output, or on loopback HTTP behind a token."""

import os
import secrets
import threading
import time
from collections.abc import Callable

from mcp.server import MCPServer

from lorelog.base import system
from lorelog.base.addresses import Address
from lorelog.base.home import Home
from lorelog_cli import loopback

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
    app = loopback.with_token(server.streamable_http_app(host=address.host), token)
    loopback.serve(loopback.from_own_origin(app), address, lambda origin: ready(f"{origin}/mcp"))


def http_token(home: Home) -> str:
    """`$LORELOG_MCP_TOKEN`, or one that is made once and kept in the home."""
    if given := os.environ.get("LORELOG_MCP_TOKEN"):
        return given
    path = home.keys / "mcp-token"
    with system.explained(home.folder), system.locked(home.folder):
        if not (path.exists() and path.read_text().strip()):
            system.write_private_file(path, secrets.token_urlsafe(32).encode())
        return path.read_text().strip()
