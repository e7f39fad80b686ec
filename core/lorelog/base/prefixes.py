"""Choosing among the things whose ids start as someone gave them."""

from collections.abc import Sequence

from lorelog.errors import AmbiguousError, NotFoundError


def only_match[T](found: Sequence[T], noun: str, prefix: str, *, if_none: str) -> T:
    """A blank prefix, as from an unset shell variable, matches nothing."""
    if not (prefix and found):
        raise NotFoundError(if_none)
    if len(found) > 1:
        raise AmbiguousError(f"more than one {noun}'s id starts with {prefix}; give more of it")
    return found[0]
