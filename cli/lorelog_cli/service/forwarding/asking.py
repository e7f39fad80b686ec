"""A hook's side. It sends its question, does its other work, and then reads until a deadline.

The service may answer twice: by keyword at once, and by meaning when the model has loaded. The last
answer that arrives whole counts. `socket` is slow to import, so this uses what is under it.
"""

import _socket
import marshal
import os
import time

from lorelog.base import paths
from lorelog_cli.service.forwarding import sending

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HOOK = "hook"  # in place of a command's name

# A cue as `hook/payloads.py` gives it, or {"kind": "start"}. It also has the project's `folder`.
# `is_typed` marks a person's prompt, and `worked` a call that may have fixed a failure.
Question = dict[str, "Any"]
Answer = tuple[list[tuple["Any", ...]], str | None]  # the offers, and any sign for the reminder

_LENGTH_BYTES = 4


class Request:
    def __init__(self, home: str, question: Question, deadline: float) -> None:
        """`deadline` is on the monotonic clock."""
        self._connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
        self._received = b""
        self.is_over = False  # With no answer, it means that no service runs, or it has declined.
        # In the form of a command, which a service of an earlier version declines.
        environment = {"PATH": os.environ.get("PATH", os.defpath)}
        request = (sending.PROGRAM, [HOOK, question], "", environment, False)
        try:
            self._wait_until(deadline)
            self._connection.connect(f"{home}/{paths.SERVICE_SOCKET}")
            self._connection.sendall(marshal.dumps(request))
            self._connection.shutdown(_socket.SHUT_WR)
        except OSError:
            self.is_over = True

    def answer(self, deadline: float) -> Answer | None:
        """The best so far, once the service has finished or the deadline has come."""
        try:
            while not self.is_over:
                self._wait_until(deadline)
                more = self._connection.recv(1 << 20)
                self._received, self.is_over = self._received + more, not more
        except OSError as error:
            self.is_over = not isinstance(error, TimeoutError)
        return _last_in(self._received.removeprefix(sending.READY))

    def close(self) -> None:
        self._connection.close()

    def _wait_until(self, deadline: float) -> None:
        """What has already arrived is still read after the deadline."""
        self._connection.settimeout(max(deadline - time.monotonic(), 0.001))


def framed(answer: Answer) -> bytes:
    data = marshal.dumps(answer)
    return len(data).to_bytes(_LENGTH_BYTES) + data


def _last_in(frames: bytes) -> Answer | None:
    answer = None
    while (end := _LENGTH_BYTES + int.from_bytes(frames[:_LENGTH_BYTES])) <= len(frames):
        answer, frames = marshal.loads(frames[_LENGTH_BYTES:end]), frames[end:]
    return answer
