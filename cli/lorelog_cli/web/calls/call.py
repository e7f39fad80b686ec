"""What all calls share."""

from collections.abc import Callable, Sequence
from typing import Annotated, TypeVar

import msgspec

from lorelog import Memory, NotAllowedError

PAGE_ITEMS = 50

_Item = TypeVar("_Item")


class StaleViewError(NotAllowedError):
    """The page asked to change something that is no longer as the page showed it."""


class Call(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A request's fields, and how to answer it with something that JSON can hold."""

    def answer(self, memory: Memory) -> object:
        raise NotImplementedError


class PagedCall(Call, frozen=True):
    page: Annotated[int, msgspec.Meta(ge=0, le=1_000_000)] = 0

    @property
    def needed(self) -> int:
        """How many items reach to the end of the page, and tell whether there is another."""
        return (self.page + 1) * PAGE_ITEMS + 1

    def page_of(
        self, items: Sequence[_Item], shown: Callable[[_Item], object] = lambda item: item
    ) -> dict[str, object]:
        start = self.page * PAGE_ITEMS
        return {
            "items": [shown(item) for item in items[start : start + PAGE_ITEMS]],
            "start": start,
            "has_more": len(items) >= self.needed,
        }
