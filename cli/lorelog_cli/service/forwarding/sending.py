"""The command's side. `socket` and `json` would double its time, so it uses what is under them."""

import _socket
import marshal
import os
import sys

from lorelog.base import paths

COMMANDS = ("remember", "recall", "list")
READY = b"!"

Done = tuple[int, bytes, bytes]  # the exit code, standard output and standard error

_READY_SECONDS = 1.0  # A service that has been suspended still accepts connections.
_OWN_BUSINESS = ("-", "-h", "--help")


def send(arguments: list[str]) -> Done | None:
    """None if there is no service, or it has declined or gone."""
    if not arguments or arguments[0] not in COMMANDS or any(a in _OWN_BUSINESS for a in arguments):
        return None
    if sys.stdout is None or sys.stderr is None:
        return None
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        connection.settimeout(_READY_SECONDS)
        connection.connect(os.path.join(paths.home(), paths.SERVICE_SOCKET))
        if connection.recv(1) != READY:
            return None
        connection.settimeout(None)
        invocation = (__file__, arguments, os.getcwd(), dict(os.environ), sys.stderr.isatty())
        connection.sendall(marshal.dumps(invocation))
        connection.shutdown(_socket.SHUT_WR)
        done: Done | None = marshal.loads(b"".join(iter(lambda: connection.recv(1 << 20), b"")))
    except (OSError, EOFError):
        return None  # At worst a fact is written twice, and duplicates show once.
    except KeyboardInterrupt:
        return 1, b"", b"\nAborted!\n"
    finally:
        connection.close()
    return done
