import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

Reply = tuple[int, dict[str, str], bytes]


@dataclass
class StandIn:
    """An HTTP server on loopback. `answer` is given each request's path and body."""

    url: str = ""
    answer: Callable[[str, bytes], Reply] = lambda path, body: (500, {}, b"")
    requests: list[tuple[str, dict[str, str]]] = field(default_factory=list)  # path and headers


@pytest.fixture
def stand_in(monkeypatch: pytest.MonkeyPatch) -> Iterator[StandIn]:
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("lorelog.base.endpoint._FIRST_WAIT_SECONDS", 0.001)
    served = StandIn()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            served.requests.append((self.path, {k.lower(): v for k, v in self.headers.items()}))
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, body = served.answer(self.path, sent)
            self.send_response(status)
            for name, value in {"Content-Length": str(len(body)), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        do_HEAD = do_POST = do_GET  # noqa: N815

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        served.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield served
        server.shutdown()
