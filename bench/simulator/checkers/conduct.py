"""No honest peer is accused of breaking the protocol, and no service spins."""

from bench.simulator.world import ViolationError
from lorelog_replication.protocol.session import SyncSession

_MAX_IDLE_STEPS = 200  # a backlog of frames takes one for each batch

_HONEST_ERRORS = (
    "it fell silent",
    "it has been removed",
    "it is in another network",
    "it said: it fell silent",
    "it said: this device has been removed",
    "it said: we are in different networks",
)
_OF_DAMAGE = ("run `lorelog repair`", "it said: it cannot store anything now")


def check_ending(name: str, peer: str, session: SyncSession, *, has_damage: bool) -> None:
    """`has_damage` is whether a bit has been flipped on either side."""
    error = session.ending and session.ending.error
    if error and not (
        error.startswith(_HONEST_ERRORS) or (has_damage and error.endswith(_OF_DAMAGE))
    ):
        raise ViolationError("conduct", f"{name} ended its session with {peer}: {error}")


def check_no_spin(name: str, idle_steps: int) -> None:
    """`idle_steps` were taken in a row, with no time passing and nothing happening."""
    if idle_steps > _MAX_IDLE_STEPS:
        raise ViolationError("conduct", f"{name} keeps asking to be stepped at once")
