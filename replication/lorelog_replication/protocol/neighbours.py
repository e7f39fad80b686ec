"""Whom to dial, and when.

A device keeps a few connections of its own making, and answers any member that dials it. It also
dials its person's other devices and the workspace, since the scopes that it shares with those may
have no other route. Now and then it swaps its oldest neighbour for a new one, so that no group of
devices stays connected only to itself. A device that knows of its removal dials nobody.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from lorelog import limits
from lorelog.base.backoff import backoff_seconds
from lorelog_replication.protocol.session import SyncSession
from lorelog_replication.protocol.swarm import Swarm


@dataclass
class _Backoff:
    addresses: frozenset[str]  # those that failed; a new one is tried at once
    retries: int
    until: float


class Neighbours:
    def __init__(self, swarm: Swarm, rng: Random, now: float) -> None:
        self._swarm = swarm
        self._rng = rng
        # From the choice until the connection has ended, with the addresses that are being tried.
        self._dialling: dict[bytes, list[str]] = {}
        self._backoffs: dict[bytes, _Backoff] = {}
        self._rotate_at = now + limits.ROTATE_NEIGHBOUR_SECONDS
        self.next_look_at: float | None = None

    def to_dial(self, now: float) -> list[tuple[bytes, list[str]]]:
        """The devices to dial now, with their addresses. Report the end of each with `finished`."""
        if self._swarm.is_removed:
            self.next_look_at = None
            return []
        access, known = self._swarm.holdings.access, self._swarm.known_addresses.known
        live = [s for s in self._swarm.sessions if not (s.ending or s.is_brief)]
        taken = {access.identity.device, *self._dialling, *(session.device for session in live)}
        close = access.close_devices
        room = limits.MAX_NEIGHBOURS - sum(device not in close for device in self._dialling)
        if now >= self._rotate_at:
            self._rotate_at = now + limits.ROTATE_NEIGHBOUR_SECONDS * self._rng.uniform(0.5, 1.5)
            room += room == 0
        self._shed([s for s in live if s.dialled and s.reconciler and s.device not in close])
        # This runs at every step, so the whole team is looked through only while there is room.
        wanted = [d.key for d in access.roster.active] if room > 0 else sorted(close)
        apart = [device for device in wanted if device not in taken and known.get(device)]
        ready_at = {device: self._ready_at(device, known[device]) for device in apart}
        ready = [device for device in apart if ready_at[device] <= now]
        self._rng.shuffle(ready)
        own = [device for device in ready if device in close]
        strangers = [device for device in ready if device not in close]
        chosen = {device: known[device] for device in (*own, *strangers[: max(0, room)])}
        self._dialling |= chosen
        later = [time for time in ready_at.values() if time > now]
        self.next_look_at = min([*later, self._rotate_at]) if apart or room <= 0 else None
        return list(chosen.items())

    def finished(self, device: bytes, now: float, *, worked: bool) -> None:
        tried = frozenset(self._dialling.pop(device, ()))
        last = self._backoffs.get(device)
        retries = 0 if worked or not last else last.retries + 1
        first, longest = limits.MIN_BACKOFF_SECONDS, limits.MAX_BACKOFF_SECONDS
        until = now + backoff_seconds(retries, first, longest, self._rng.uniform)
        self._backoffs[device] = _Backoff(tried, retries, until)

    def hurry(self, device: bytes | None = None) -> None:
        """Try again at once: that device has been seen, or our own address has changed."""
        self._backoffs = {d: b for d, b in self._backoffs.items() if device not in (None, d)}

    def _ready_at(self, device: bytes, addresses: list[str]) -> float:
        backoff = self._backoffs.get(device)
        return backoff.until if backoff and backoff.addresses >= set(addresses) else float("-inf")

    def _shed(self, dialled: Sequence[SyncSession]) -> None:
        for oldest in dialled[: -limits.MAX_NEIGHBOURS]:
            oldest.close()
