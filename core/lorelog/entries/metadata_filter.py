"""The filter on metadata, as in `{"kind": "note", "stars": {"$gte": 3}}`.

Each key that it names must match. A mapping matches one that has at least its keys, a list matches
item by item, and None also matches a key that is absent. A mapping of operators compares instead.
"""

import json
import operator
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec

from lorelog.errors import InvalidInputError

Condition = tuple[str, str]  # a path as SQLite writes it, and in JSON what is wanted there

_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}
_OPERATORS = ("$eq", "$ne", *_ORDERINGS)


def conditions(wanted: Mapping[str, Any], path: str = "$") -> Iterator[Condition]:
    """Each is on as small a part as possible, which SQLite then cuts out of the metadata."""
    for key, value in sorted(wanted.items()):
        inner = f"{path}.{json.dumps(key)}"
        _check_operators(value)
        if isinstance(value, dict) and not _has_operators(value) and not _matches({}, value):
            yield from conditions(value, inner)
        else:
            yield inner, msgspec.json.encode(value).decode()


def spellings(wanted: str) -> list[str]:
    """The few ways in which a plain value is stored, for SQLite to compare without `holds`."""
    value = _decoded(wanted)
    if isinstance(value, str | bool):
        return [wanted]
    return [wanted, f"{wanted}.0"] if isinstance(value, int) and 0 < abs(value) < 10**15 else []


def holds(found: str | None, wanted: str) -> bool:
    """For SQL to call. Both are JSON, and `found` is None for a key that is absent."""
    return _matches(found and msgspec.json.decode(found), _decoded(wanted))


@lru_cache(maxsize=64)
def _decoded(wanted: str) -> Any:
    return msgspec.json.decode(wanted)


def _matches(found: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        if _has_operators(wanted):
            return all(_compares(found, name, value) for name, value in wanted.items())
        pairs = wanted.items()
        return isinstance(found, dict) and all(_matches(found.get(k), v) for k, v in pairs)
    if isinstance(wanted, list):
        is_alike = isinstance(found, list) and len(found) == len(wanted)
        return is_alike and all(map(_matches, found, wanted, strict=True))
    return _equals(found, wanted)


def _equals(found: Any, wanted: Any) -> bool:
    """In JSON, true is not the number 1."""
    if found != wanted:
        return False
    if isinstance(wanted, dict):
        return all(_equals(found[key], value) for key, value in wanted.items())
    if isinstance(wanted, list):
        return all(map(_equals, found, wanted, strict=True))
    return isinstance(found, bool) == isinstance(wanted, bool)


def _compares(found: Any, name: str, wanted: Any) -> bool:
    """Numbers are ordered as numbers, even if written as strings. Other strings are text."""
    if name not in _ORDERINGS:
        return _equals(found, wanted) == (name == "$eq")
    if isinstance(found, bool) != isinstance(wanted, bool):
        return False
    with suppress(TypeError, ValueError, OverflowError):
        return _ORDERINGS[name](*(v if isinstance(v, int) else float(v) for v in (found, wanted)))
    return isinstance(found, str) and isinstance(wanted, str) and _ORDERINGS[name](found, wanted)


def _has_operators(wanted: dict[str, Any]) -> bool:
    return any(key.startswith("$") for key in wanted)


def _check_operators(wanted: Any) -> None:
    if isinstance(wanted, dict) and _has_operators(wanted):
        if unknown := wanted.keys() - set(_OPERATORS):
            raise InvalidInputError(
                f"a filter has no operator {min(unknown)[:40]!r}; use {', '.join(_OPERATORS)}"
            )
    elif isinstance(wanted, dict | list):
        for part in wanted.values() if isinstance(wanted, dict) else wanted:
            _check_operators(part)
