"""Each contest as a table."""

from collections.abc import Sequence

import numpy as np

from bench.results import table
from bench.search.contest import Round
from bench.search.writes import Writes

_TIMES = ("Median, ms", "p95, ms", "Over Lorelog's")
_HEADING = ("Recall", "Store", "Queries", *_TIMES, "Exact top ten", "Fact found")
_NOTES = """\
Exact top ten: the share of the ten closest by cosine that was returned. Chroma aims at just those;
Lorelog also ranks by keywords and sessions, so it differs from them by design.
Fact found: how often the entry that a question was made from was returned; others may fit too."""


def describe(rounds: Sequence[Round]) -> str:
    ours = {each.kind: each.median_seconds for each in rounds if each.store == "lorelog"}
    rows = [
        (
            each.kind,
            each.store,
            *_times(each, ours[each.kind]),
            f"{each.exact_overlap:.2f}",
            f"{each.fact_found:.2f}",
        )
        for each in rounds
    ]
    return f"{table([_HEADING, *rows])}\n\n{_NOTES}"


def describe_writes(all_writes: Sequence[Writes]) -> str:
    [ours] = [each.median_seconds for each in all_writes if each.store == "lorelog"]
    rows = [(each.store, *_times(each, ours), f"{each.fact_found:.2f}") for each in all_writes]
    return table([("Store", "Writes", *_TIMES, "Fact found"), *rows])


def _times(each: Round | Writes, our_seconds: float) -> tuple[str, ...]:
    return (
        str(len(each.seconds)),
        f"{each.median_seconds * 1e3:.1f}",
        f"{np.percentile(each.seconds, 95) * 1e3:.1f}",
        f"{each.median_seconds / our_seconds:.2f}",
    )
