"""A LangGraph store whose items are entries, so that they sync between an application's servers.

An item's namespace and key are its entry's. The value is in the entry's metadata, and the entry's
text is the part of the value that is searched.
"""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate, islice
from typing import Any, Literal
from urllib.parse import quote, unquote

import msgspec
from langgraph.store.base import (
    BaseStore,
    GetOp,
    InvalidNamespaceError,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    get_text_at_path,
)

from lorelog.async_memory.memory import AsyncMemory
from lorelog.async_memory.workers import Workers
from lorelog.engine.roster.access import ME
from lorelog.entries.checks import checked_page, checked_scope
from lorelog.entries.content import parse_metadata
from lorelog.entries.entry import Entry
from lorelog.entries.filters import Filters
from lorelog.entries.row import Row
from lorelog.errors import InvalidInputError
from lorelog.memory.internals import reader_of, store_of
from lorelog.memory.memory import Memory

__all__ = ["LorelogStore"]

Namespace = tuple[str, ...]

_IS_ITEM, _IS_INDEXED, _VALUE = "langgraph", "indexed", "value"  # the keys of an item's metadata
_NO_TEXT = "(not indexed)"
_UNFIT = re.compile(r"[%\n]|\A[\s,]|\s\Z")


class LorelogStore(BaseStore):
    """Pass it to `graph.compile(store=...)`. It answers as LangGraph's `InMemoryStore` does.

    A value that seems to hold a secret raises `SecretError`. One that is over 64 KiB, or that JSON
    would change, raises `InvalidInputError`. Nothing of that batch is then written.
    """

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        *,
        fields: Sequence[str] = ("$",),
        scope: Literal["team", "me"] = "team",
    ) -> None:
        """`fields` are the paths in a value that a query searches, unless a put names others.

        Items reach every member of the home's team, or with `scope="me"` one person's devices.
        The memory stays yours to close.
        """
        memory = memory.blocking if isinstance(memory, AsyncMemory) else memory
        self._memory, self._scope = memory, checked_scope(scope)
        self._fields = [fields] if isinstance(fields, str) else list(fields)
        home = memory.homes[-1 if scope == ME else 0]
        self._store, self._reader = store_of(home), reader_of(home)
        self._workers = Workers()
        self._listed: tuple[object, list[str]] = None, []  # the last answer of `_namespaces`

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Reads see the store as it was before the batch. Its puts are stored all or none."""
        ops = list(ops)
        results = [self._answer(op) for op in ops]
        if puts := {(_name_of(op.namespace), op.key): op for op in ops if isinstance(op, PutOp)}:
            self._write(list(puts.values()))
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        """As `batch`, on a worker thread. A cancelled batch is stored whole or not at all."""
        ops = list(ops)
        writes = any(isinstance(op, PutOp) for op in ops)
        return await (self._workers.write if writes else self._workers.read)(
            partial(self.batch, ops)
        )

    def _answer(self, op: Op) -> Result:
        match op:
            case GetOp():
                return self._get(op)
            case SearchOp():
                return self._search(op) if op.limit else list[SearchItem]()
            case ListNamespacesOp():
                return self._list_namespaces(op)
            case PutOp():
                return None
        raise InvalidInputError(f"a store has no operation {type(op).__name__}")

    def _get(self, op: GetOp) -> Item | None:
        name = _name_of(op.namespace)
        entry = name and self._memory.get_by_key(op.key, scope=self._scope, namespace=name)
        return Item(**_fields_of(entry)) if entry and _IS_ITEM in entry.metadata else None

    def _search(self, op: SearchOp) -> list[SearchItem]:
        """As in LangGraph's stores, a query orders the items and leaves none out."""
        page, where = checked_page(op.limit, op.offset), self._under(op.namespace_prefix)
        wanted = {_IS_ITEM: True, _VALUE: op.filter} if op.filter else {_IS_ITEM: True}
        if not (op.query and op.query.strip()):
            return self._in_order(where, [wanted], page)
        indexed, others = (wanted | {_IS_INDEXED: answer} for answer in (True, False))
        hits = self._memory.recall(op.query, limit=page.stop, **where | Filters(metadata=indexed))
        scores = accumulate((hit.confidence for hit in hits), min)
        scored = [(hit.entry, score) for hit, score in zip(hits, scores, strict=True)]
        items = [SearchItem(**_fields_of(e), score=score) for e, score in scored[page] if e.key]
        if len(hits) < page.stop:
            ids = {bytes.fromhex(hit.entry.id) for hit in hits}
            rest = slice(max(page.start - len(hits), 0), page.stop - len(hits))
            items += self._in_order(where, [indexed, others], rest, without=ids)
        return items

    def _list_namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        conditions = op.match_conditions or ()
        prefix = next((tuple(one.path) for one in conditions if one.match_type == "prefix"), ())
        known = prefix[: prefix.index("*")] if "*" in prefix else prefix
        with self._store.reading():
            held = map(_namespace_of, self._namespaces(self._under(known)))
        fitting = {ns[: op.max_depth] for ns in held if all(_fits(ns, one) for one in conditions)}
        return sorted(fitting)[op.offset : op.offset + op.limit]

    def _write(self, puts: Sequence[PutOp]) -> None:
        entries = [self._entry_for(op, op.value) for op in puts if op.value is not None]
        deleted = [op for op in puts if op.value is None and op.namespace]
        with self._memory.transaction():
            self._memory.remember_many(entries)  # first, since not all of a forget can be undone
            find = self._reader.with_key
            rows = (find(op.key, self._scope, _name_of(op.namespace), None) for op in deleted)
            items = (row for row in rows if row and _IS_ITEM in parse_metadata(row.metadata))
            if ids := [row.id.hex() for row in items]:
                self._memory.forget(*ids)

    def _entry_for(self, op: PutOp, given: Mapping[str, Any]) -> dict[str, Any]:
        if not op.namespace:
            raise InvalidNamespaceError("an item needs a namespace; give at least one label")
        value = _checked_value(given)
        paths = self._fields if op.index is None else op.index or ()
        text = "\n".join(text for path in paths for text in get_text_at_path(value, path)).strip()
        return {
            "text": text or _NO_TEXT,
            "key": op.key,
            "scope": self._scope,
            "namespace": _name_of(op.namespace),
            "metadata": {_IS_ITEM: True, _IS_INDEXED: bool(text), _VALUE: value},
        }

    def _under(self, prefix: Namespace) -> Filters:
        where = Filters(under=_name_of(prefix)) if prefix else Filters(all_namespaces=True)
        return where | Filters(scope=self._scope, repos=[None])

    def _namespaces(self, where: Filters) -> list[str]:
        """Those that have an item, the oldest first. It needs a transaction."""
        only = self._reader.filter(where | Filters(metadata={_IS_ITEM: True}))
        asked, listed = (only, self._store.entries.position()), self._listed
        if listed[0] != asked:
            self._listed = listed = asked, self._store.entries.namespaces(only)
        return listed[1]

    def _in_order(
        self,
        where: Filters,
        groups: Sequence[Mapping[str, Any]],
        page: slice,
        without: Container[bytes] = (),
    ) -> list[SearchItem]:
        """The items with each group's metadata in turn: by namespace, and then the oldest first."""

        def rows() -> Iterator[Row]:
            names, now = self._namespaces(where), self._store.clock()
            for wanted in groups:
                only = self._reader.filter(where | Filters(metadata=wanted))
                for row in self._store.entries.oldest_first_in(names, only):
                    if row.key and row.id not in without and not row.has_expired(now):
                        yield row

        with self._store.reading():
            entries = self._reader.entries_apart(islice(rows(), page.start, page.stop))
        return [SearchItem(**_fields_of(entry)) for entry in entries]


def _checked_value(given: Mapping[str, Any]) -> dict[str, Any]:
    with suppress(TypeError, ValueError, OverflowError, RecursionError):
        stored: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(value := dict(given)))
        if stored == value:
            return stored
    raise InvalidInputError(
        "this value would not come back as it is; use only dicts with string keys, lists, strings, "
        "finite numbers, booleans and None"
    )


def _fields_of(entry: Entry) -> dict[str, Any]:
    return {
        "namespace": _namespace_of(entry.namespace or ""),
        "key": entry.key,
        "value": entry.metadata.get(_VALUE, {}),
        "created_at": entry.created_at,
        "updated_at": entry.updated_at,
    }


def _name_of(namespace: Namespace) -> str:
    """The labels joined by dots. What a name cannot hold is percent-encoded."""
    if not all(isinstance(label, str) and re.fullmatch(r"[^.\0]+", label) for label in namespace):
        raise InvalidNamespaceError("a label must be a string, not empty, with no dot or NUL")
    return ".".join(_UNFIT.sub(lambda found: quote(found[0]), label) for label in namespace)


def _namespace_of(name: str) -> Namespace:
    return tuple(map(unquote, name.split(".")))


def _fits(namespace: Namespace, condition: MatchCondition) -> bool:
    path = condition.path
    if condition.match_type not in ("prefix", "suffix"):
        raise InvalidInputError("a namespace is matched by its prefix or its suffix")
    labels = namespace if condition.match_type == "prefix" else namespace[-len(path) :]
    pairs = zip(path, labels, strict=False)
    return len(namespace) >= len(path) and all(wanted in ("*", label) for wanted, label in pairs)
