"""Team entries from before a join, which the new team gets only if they are shared."""

from collections import defaultdict
from collections.abc import Iterable

from lorelog import Entry, Memory, NotAllowedError


def find(memory: Memory) -> list[Entry]:
    return memory.unshared(memory.list(scope="team", all_namespaces=True))


def share(memory: Memory, entries: Iterable[Entry]) -> list[str]:
    """A repository whose entries may not be shared holds up no other. Returns the reasons."""
    by_repo, refusals = defaultdict[str | None, list[str]](list), []
    for entry in entries:
        by_repo[entry.repo].append(entry.id)
    for ids in by_repo.values():
        try:
            memory.share(*ids)
        except NotAllowedError as error:
            refusals.append(str(error))
    return refusals
