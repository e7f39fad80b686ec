"""An HTTP server on loopback that notes each request and fails when told to."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: Message
    body: bytes


@dataclass(frozen=True)
class Answer:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    trickles: bool = False  # It never ends, and is never silent.


Fault = Answer | Callable[[Answer], Answer]


def lost(answer):
    """A fault: the work is done, and a proxy loses the answer."""
    return Answer(502)


def cut(answer):
    """A fault: the connection ends in the middle of the answer."""
    headers = {**answer.headers, "Content-Length": str(len(answer.body))}
    return Answer(answer.status, answer.body[: len(answer.body) // 2], headers)


class LoopbackServer:
    """Subclasses give `answer(request)`, which is called for one request at a time."""

    def __init__(self):
        self.requests: list[Request] = []
        self._faults: list[tuple[str, Fault]] = []
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.respond = self._respond
        self._server.closed = threading.Event()
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def fail(self, pattern: str, fault: Fault, times: int = 1):
        """Spoil the next requests whose `METHOD /path?query` holds `pattern`.

        An `Answer` is given instead of doing the work. A function changes the true answer.
        """
        self._faults += [(pattern, fault)] * times

    def mend(self):
        self._faults = []

    def count(self, pattern: str = "") -> int:
        return sum(pattern in f"{request.method} {request.path}" for request in self.requests)

    def _respond(self, request):
        with self._lock:
            self.requests.append(request)
            for place, (pattern, fault) in enumerate(self._faults):
                if pattern in f"{request.method} {request.path}":
                    del self._faults[place]
                    return fault if isinstance(fault, Answer) else fault(self.answer(request))
            return self.answer(request)


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Transfer-Encoding") == "chunked":
            while size := int(self.rfile.readline() or b"0", 16):
                body += self.rfile.read(size + 2)[:size]
            self.rfile.readline()
        answer = self.server.respond(Request(self.command, self.path, self.headers, body))
        headers = {"Content-Length": len(answer.body), **answer.headers, "Connection": "close"}
        with suppress(ConnectionError):
            self.send_response(answer.status)
            for name, value in headers.items():
                self.send_header(name, value)
            while answer.trickles and not self.server.closed.wait(0.02):
                self.flush_headers()
                self.wfile.write(b"X")
            self.end_headers()
            self.wfile.write(answer.body)

    do_GET = do_POST = do_PUT = do_DELETE = _serve  # noqa: N815

    def log_message(self, *_):
        pass
