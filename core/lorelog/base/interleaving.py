"""Taking from several lists in turn. Hooks import this, so it imports little."""

from itertools import chain, zip_longest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def in_turn[Item](lists: Iterable[Iterable[Item]]) -> list[Item]:
    """The first of each, then the second of each, and so on."""
    return [one for one in chain.from_iterable(zip_longest(*lists)) if one is not None]
