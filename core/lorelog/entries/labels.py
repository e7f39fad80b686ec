"""The values that filters can take, for suggesting them. It needs the store's `reading()`."""

from collections import Counter
from typing import NamedTuple

from lorelog.entries.filters import Filter
from lorelog.entries.row import TAG_SEPARATOR
from lorelog.entries.store import EntryStore


class Label(NamedTuple):
    kind: str  # tag, repo, author or agent
    value: str


def labels(store: EntryStore, only: Filter) -> Counter[Label]:
    """How many of the stored entries have each."""
    found, access = Counter[Label](), store.access()
    for tags, repo, device, agent, count in store.entries.count_by_labels(only):
        pairs = [("repo", repo), ("author", access.display_names(device)[0]), ("agent", agent)]
        pairs += (("tag", tag) for tag in tags.split(TAG_SEPARATOR))
        found.update({Label(kind, value): count for kind, value in pairs if value})
    return found
