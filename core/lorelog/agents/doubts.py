"""Which of the facts that an agent gets together seem to outdate others, by their wording alone.

This is for the memory block and for files, where no search has weighed the facts.
"""

from collections import namedtuple

from lorelog import limits
from lorelog.search.comparison import plainly_outdates

# As in a search, a fact that is pinned, disputed or confirmed is one that a person has in mind.
Dated = namedtuple("Dated", "id text changed_us is_in_mind")


def outdated_by(facts: list[Dated], now_us: int) -> dict[str, str]:
    """By the id of each fact that is in doubt, the id of the latest that seems to outdate it."""
    latest_us = now_us + limits.CLOCK_SKEW_SECONDS * 10**6  # A date after this is wrong.
    dated = sorted((f for f in facts if f.changed_us <= latest_us), key=lambda f: f.changed_us)
    return {
        older.id: newer.id
        for older in dated
        for newer in dated
        if newer.changed_us > older.changed_us and not older.is_in_mind
        if plainly_outdates(older.text, newer.text)
    }
