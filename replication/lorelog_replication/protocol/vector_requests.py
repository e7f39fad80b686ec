"""A session's requests for vectors, in both directions, one at a time in each.

The protocol only carries them. What to ask for, and whether to believe it, is decided outside.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from lorelog.errors import StoreError
from lorelog_replication.protocol.frames import ProtocolError
from lorelog_replication.protocol.messages import HeldVectors, Vectors, WantVectors

# Given the scopes that the peer may see, and a request's model and entries, it gives the answer.
VectorSource = Callable[
    [Sequence[bytes], str, Sequence[tuple[bytes, bytes]]], list[HeldVectors | None]
]


class VectorRequests:
    def __init__(self, source: VectorSource | None, scopes: Sequence[bytes]) -> None:
        self.scopes = scopes  # Neither side names an entry outside these.
        self._source = source
        self._unsent: WantVectors | None = None
        self._asked = 0  # how many entries the unanswered request names
        self._answer: list[HeldVectors | None] = []
        self._owed: WantVectors | None = None

    @property
    def is_idle(self) -> bool:
        return not self._asked

    def ask(self, request: WantVectors) -> None:
        """Only while it `is_idle`. It is so again once the answer has come."""
        self._unsent, self._asked, self._answer = request, len(request.entries), []

    def take_answer(self) -> list[HeldVectors | None]:
        answer, self._answer = self._answer, []
        return answer

    def hear(self, message: WantVectors | Vectors) -> None:
        if isinstance(message, WantVectors):
            if self._owed:
                raise ProtocolError("it asked for vectors again before it was answered")
            self._owed = message
        elif self.is_idle or self._unsent or len(message.entries) > self._asked:
            raise ProtocolError("it sent vectors that were not asked for")
        else:
            self._asked, self._answer = 0, message.entries

    def speak(self) -> Iterator[WantVectors | Vectors]:
        """Needs an open transaction, in which the session was reviewed."""
        if request := self._unsent:
            self._unsent = None
            yield request
        if request := self._owed:
            self._owed, held = None, []
            with suppress(StoreError):  # Damage to a cache must not stop the logs from syncing.
                held = (
                    self._source(self.scopes, request.model, request.entries)
                    if self._source
                    else []
                )
            yield Vectors(held)
