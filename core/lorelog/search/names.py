"""Notices an entry that would answer a query, except that it names another thing.

To a model, `who owns the Groq adapter` is very near `the search team owns the Bedrock adapter`.
"""

import re
from collections.abc import Sequence

from lorelog.search import terms
from lorelog.search.comparison import VALUES

# A word with a capital in the middle of a sentence, or one of letters and digits, as an error code
_NAME = re.compile(r"(?<=[^.!?:\s] )[A-Z][\w-]+|\b[A-Za-z]+\d\w*")
_LEAST_SHARED = 2 / 3  # of the query's other words


def are_about_another(query: str, texts: Sequence[str]) -> list[bool]:
    if not (names := _names(query)):
        return [False] * len(texts)
    asked = _codes(query)

    def is_about_another(text: str) -> bool:
        own = _codes(text)
        missing = set[int]().union(*(name for name in names if not name <= own))
        if not missing or not (rest := asked - missing):
            return False
        has_its_own = any(not name <= asked for name in _names(text))
        return has_its_own and len(rest & own) >= _LEAST_SHARED * len(rest)

    return list(map(is_about_another, texts))


def _names(text: str) -> list[set[int]]:
    """A day or a month has a capital too, but is a value: `on Friday` asks about `on Tuesdays`."""
    return [name for name in map(_codes, _NAME.findall(text)) if not name <= VALUES]


def _codes(text: str) -> set[int]:
    return set(memoryview(terms.packed_codes(text)).cast("I"))
