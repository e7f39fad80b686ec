"""The least that a replicated durable write can cost: two commits and a TLS round trip.

This process commits a row and sends it. Another commits it and answers. Nothing is signed, checked,
indexed or scheduled, and the sockets block.
"""

import multiprocessing
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from time import perf_counter

import apsw

from bench.cluster.team import PATIENCE_SECONDS
from bench.results import WrongResultError
from bench.sync.channel import HOST, make_identities, tls_context

_INSERT = "INSERT INTO rows VALUES(?)"


@contextmanager
def baseline(folder: Path) -> Iterator[Callable[[str], float]]:
    """Yields a function that replicates one line of text, and returns the seconds that it took."""
    near, far = folder / "near", folder / "far"
    make_identities(near, far)
    with ExitStack() as stack:
        listener = stack.enter_context(socket.create_server((HOST, 0)))
        listener.settimeout(PATIENCE_SECONDS)
        peer = multiprocessing.get_context("spawn").Process(
            target=_answer, args=(far, listener.getsockname()[1]), daemon=True
        )
        peer.start()
        stack.callback(peer.join)
        stack.callback(peer.kill)
        stream = stack.enter_context(_secured(listener.accept()[0], near, server=True))
        db = stack.enter_context(closing(_database(near)))

        def replicate(text: str) -> float:
            start = perf_counter()
            db.execute(_INSERT, (text,))
            stream.sendall(f"{text}\n".encode())
            if not stream.recv(1):
                raise WrongResultError("the baseline's peer has ended; see above")
            return perf_counter() - start

        yield replicate


def _answer(folder: Path, port: int) -> None:
    db, stream = _database(folder), _secured(socket.create_connection((HOST, port)), folder)
    for line in stream.makefile("rb"):
        db.execute(_INSERT, (line[:-1].decode(),))
        stream.sendall(b"\n")


def _secured(plain: socket.socket, folder: Path, *, server: bool = False) -> socket.socket:
    plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return tls_context(folder, server=server).wrap_socket(plain, server_side=server)


def _database(folder: Path) -> apsw.Connection:
    """As durable as a home's."""
    db = apsw.Connection(str(folder / "rows.db"))
    db.execute(
        "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON;"
        "CREATE TABLE rows(text TEXT)"
    ).fetchall()
    return db
