"""What is asked for, and what is found."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    sizes: tuple[int, ...] = (2, 4, 8, 16)
    entries: int = 5_000  # that the team holds before its last member joins
    writes: int = 200  # timed one at a time
    forgets: int = 10
    burst: int = 50  # entries from each node, in a partition and when all write at once
    idle_seconds: float = 30.0


@dataclass(frozen=True)
class Visibility:
    """A sample for each write, from the start of `remember`."""

    on_one_seconds: tuple[float, ...]  # until readable on one other node, drawn at random
    on_all_seconds: tuple[float, ...]
    baseline_seconds: tuple[float, ...]  # only with two nodes


@dataclass(frozen=True)
class Round:
    nodes: int
    catch_up_seconds: float
    visibility: Visibility
    forget_seconds: tuple[float, ...]
    heal_seconds: float
    burst_seconds: float


@dataclass(frozen=True)
class Idle:
    """A value for each service."""

    seconds: float
    entries: int
    core_shares: tuple[float, ...]
    resident_bytes: tuple[int, ...]  # at the end


@dataclass(frozen=True)
class Figures:
    plan: Plan
    rounds: tuple[Round, ...]
    idle: Idle | None
