"""What is simulated, and what is found. Times are simulated unless they say otherwise."""

from collections.abc import Sequence
from dataclasses import dataclass

WRITES_PER_SECOND = 5
WRITES_PER_WRITER = 5
LATENCIES_SECONDS = (0.005, 0.02, 0.04, 0.08, 0.15)  # one way: from a city to across an ocean
DOWN_SECONDS = (1.0, 5.0)

_OPERATIONS = 100
_MAX_DELIVERIES = 20_000  # by default, since each costs real time
_MAX_NODES_IN_ALL_CONDITIONS = 250


@dataclass(frozen=True)
class Conditions:
    name: str
    loss: float = 0.0  # the share of packets
    churn_per_second: float = 0.0  # the share of nodes that are killed


CONDITIONS = (
    Conditions("latency"),
    Conditions("loss", loss=0.05),
    Conditions("churn", loss=0.05, churn_per_second=0.02),
)


@dataclass(frozen=True)
class Case:
    nodes: int
    conditions: Conditions
    operations: int
    seed: int = 0


@dataclass(frozen=True)
class Outcome:
    """A delivery is the first arrival of an operation at a node."""

    case: Case
    converge_seconds: float  # from the last write until every node holds every operation
    median_delivery_seconds: float  # these two leave out nodes that were down meanwhile
    p99_delivery_seconds: float
    mean_hops: float
    max_hops: int
    duplicates_per_delivery: float  # arrivals after the first, per operation and receiving node
    duplicates_per_operation: float  # the same, summed over the nodes
    bytes_per_delivery: float  # all that was sent from the first write on, before TLS
    kills: int


def cases(
    sizes: Sequence[int], names: Sequence[str], operations: int | None, seed: int
) -> list[Case]:
    """Unless told otherwise, a large network gets fewer operations and the hardest conditions."""
    named = [conditions for conditions in CONDITIONS if conditions.name in names]
    return [
        Case(nodes, conditions, operations or min(_OPERATIONS, _MAX_DELIVERIES // nodes), seed)
        for nodes in sizes
        for conditions in named
        or (CONDITIONS if nodes <= _MAX_NODES_IN_ALL_CONDITIONS else CONDITIONS[-1:])
    ]
