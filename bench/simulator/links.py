"""What the simulated connections are like, and who may listen in on them."""

from dataclasses import dataclass
from random import Random
from typing import Protocol

from bench.simulator.computer import Computer
from lorelog_replication.protocol.messages import Message

_PACKET_BYTES = 1400
_MIN_RETRANSMISSION_SECONDS = 0.2  # as in Linux


@dataclass(frozen=True)
class Links:
    """Each direction of a connection draws one latency and one window."""

    latencies_seconds: tuple[float, ...]
    windows_bytes: tuple[int, ...]
    loss: float = 0.0  # the share of packets

    def delay_seconds(self, latency_seconds: float, size_bytes: int, rng: Random) -> float:
        """A lost packet is sent again after a timeout that doubles, and the rest wait for it."""
        delay = latency_seconds * rng.uniform(0.5, 1.5)
        if not self.loss:
            return delay
        losses = max(self._losses(rng) for _ in range(1 + size_bytes // _PACKET_BYTES))
        return delay + (_MIN_RETRANSMISSION_SECONDS + 2 * latency_seconds) * ((1 << losses) - 1)

    def _losses(self, rng: Random) -> int:
        losses = 0
        while rng.random() < self.loss:
            losses += 1
        return losses


class Tap(Protocol):
    def meet(self, *computers: Computer) -> None: ...

    def on_wire(self, sender: Computer, receiver: Computer, device: bytes, data: bytes) -> None: ...

    def in_handshake(self, sender: Computer, receiver: Computer, message: Message) -> None: ...
