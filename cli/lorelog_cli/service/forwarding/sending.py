"""The command's side. `socket` and `json` would double its time, so it uses what is under them."""

import _socket
import marshal
import os
import sys

from lorelog.base import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

COMMANDS = ("remember", "recall", "list", "activity")
SEARCH = "search"  # in place of a command's name, for an MCP server
READY = b"!"
# An upgrade keeps the path, but writes the file anew.
PROGRAM = f"{__file__} {os.stat(__file__).st_mtime_ns}"

Done = tuple[int, bytes, bytes]  # the exit code, standard output and standard error

_READY_SECONDS = 1.0  # A service that has been suspended still accepts connections.
_SEARCH_SECONDS = 30.0  # A search can be made again, so a service that hangs is not waited for.
_OWN_BUSINESS = ("-", "-h", "--help")


def send(arguments: list[str]) -> Done | None:
    """None if there is no service, or it has declined or gone."""
    if not arguments or arguments[0] not in COMMANDS or any(a in _OWN_BUSINESS for a in arguments):
        return None
    if sys.stdout is None or sys.stderr is None:
        return None
    try:  # If the service goes, at worst a fact is written twice, and duplicates show once.
        done: Done | None = _ask(paths.home(), arguments, os.getcwd(), sys.stderr.isatty(), None)
    except OSError:
        return None
    except KeyboardInterrupt:
        return 1, b"", b"\nAborted!\n"
    return done


def offer_search(home: str, request: list[Any], folder: str) -> str | None:
    """The reply to an MCP server's search, or None as for `send`."""
    reply: str | None = _ask(home, [SEARCH, *request], folder, False, _SEARCH_SECONDS)
    return reply


def _ask(
    home: str, arguments: list[Any], folder: str, has_terminal: bool, seconds: float | None
) -> Any:
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        connection.settimeout(_READY_SECONDS)
        connection.connect(os.path.join(home, paths.SERVICE_SOCKET))
        if connection.recv(1) != READY:
            return None
        connection.settimeout(seconds)
        invocation = (PROGRAM, arguments, folder, dict(os.environ), has_terminal)
        connection.sendall(marshal.dumps(invocation))
        connection.shutdown(_socket.SHUT_WR)
        return marshal.loads(b"".join(iter(lambda: connection.recv(1 << 20), b"")))
    except OSError, EOFError:
        return None
    finally:
        connection.close()
