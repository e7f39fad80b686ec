"""A contest as one table."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from bench.results import table
from bench.search.contest import Round

_HEADING = (
    "Recall",
    "Store",
    "Queries",
    "Median, ms",
    "p95, ms",
    "Over Lorelog's",
    "Exact top ten",
    "Fact found",
)
_NOTES = """\
Exact top ten: the share of the ten closest by cosine that was returned. Chroma aims at just those;
Lorelog also ranks by keywords and sessions, so it differs from them by design.
Fact found: how often the entry that a question was made from was returned; others may fit too."""


def describe(rounds: Sequence[Round]) -> str:
    ours = {each.kind: median(each.seconds) for each in rounds if each.store == "lorelog"}
    rows = [
        (
            each.kind,
            each.store,
            str(len(each.seconds)),
            f"{median(each.seconds) * 1e3:.1f}",
            f"{np.percentile(each.seconds, 95) * 1e3:.1f}",
            f"{median(each.seconds) / ours[each.kind]:.2f}",
            f"{each.exact_overlap:.2f}",
            f"{each.fact_found:.2f}",
        )
        for each in rounds
    ]
    return f"{table([_HEADING, *rows])}\n\n{_NOTES}"
