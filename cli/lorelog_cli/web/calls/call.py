"""What all calls share."""

from collections.abc import Callable, Sequence
from typing import Annotated

import msgspec

from lorelog import LorelogError, Memory, NotAllowedError

PAGE_ITEMS = 50


class StaleViewError(NotAllowedError):
    """The page asked to change something that is no longer as the page showed it."""


class Call(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A request's fields, and how to answer it with something that JSON can hold."""

    def answer(self, memory: Memory) -> object:
        raise NotImplementedError


class Outcome(msgspec.Struct, frozen=True):
    """What a change did, going by its result. The page shows this, and has no words of its own."""

    message: str
    result: object = None  # what was changed, as it is now
    undo: tuple[str, Call] | None = None  # the call that takes it back, with its name
    is_warning: bool = False


class PagedCall(Call, frozen=True):
    page: Annotated[int, msgspec.Meta(ge=0, le=1_000_000)] = 0

    @property
    def start(self) -> int:
        return self.page * PAGE_ITEMS

    @property
    def needed(self) -> int:
        """How many items reach to the end of the page, and tell whether there is another."""
        return self.start + PAGE_ITEMS + 1

    def page_of[Item](
        self, items: Sequence[Item], shown: Callable[[Sequence[Item]], object] = list
    ) -> dict[str, object]:
        """`items` are all from the first on, and `shown` presents this page's."""
        own = shown(items[self.start : self.start + PAGE_ITEMS])
        return {"items": own, "start": self.start, "has_more": len(items) >= self.needed}


def refusal(check: Callable[[], object]) -> str | None:
    """Why something would be refused, so that the page need not offer it."""
    try:
        check()
    except LorelogError as error:
        return str(error)
    return None


def in_team(memory: Memory, team: str | None) -> Memory:
    """The same caller in the named team, or as it is if none is named."""
    return memory.as_caller(memory.repos.folder or ".", team=team) if team else memory
