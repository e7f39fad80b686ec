"""Keeping facts current, the finer filters and documents: one story, told through each interface.

An interface is a function that takes a call as the library spells it. The results of changes are
checked through another `Memory`.
"""

import asyncio
import subprocess
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from bench.interfaces import library, processes, servers
from bench.interfaces.rig import PROGRAMS, Rig, expect
from lorelog import AsyncMemory, Memory
from lorelog_cli.web.calls.shown import mark
from lorelog_replication.repairing import repair

Do = Callable[..., object]

ASYNC = "Async library"

_FILE, _RECORD = "src/billing/rates.py", "docs/adr/0001-ledger.md"
_FOUND, _RETIRED = f"Never edit {_FILE} by hand", "We deploy with Heroku"
_DECISION = "We keep the ledger of invoices in PostgreSQL, since refunds need transactions."
_FILTERS: dict[str, Any] = {
    "path": _FILE,
    "pinned": True,
    "contested": True,
    "metadata": {"ticket": "A-1"},
    "retired": True,
}
_ONCE = ("tidy", "repair")
_OF_MCP = ("replace", "edit", "retire", "recall a document", "status")
_NOT_OF_PAGE = ("list by metadata", "recall a document", "repair")
_PAGE_NAMES = {"list": "entries", "recall": "entries", "remember": "replace", "status": "overview"}


def run(rig: Rig, only: Collection[str] = ()) -> None:
    """`only` names interfaces."""
    (record := rig.project / _RECORD).parent.mkdir(parents=True)
    record.write_text(f"# Keep the ledger in PostgreSQL\n\nStatus: accepted\n\n{_DECISION}\n")
    subprocess.run(["git", "add", "."], cwd=rig.project, check=True)
    with rig.open() as whole:
        side = whole.as_caller(rig.project)
        found = side.remember(
            _FOUND, repo=side.repos.here(), pinned=True, metadata={"ticket": "A-1"}
        )
        side.delegate.retire(found.id)  # It is pinned, so this disputes it.
        side.retire(side.remember(_RETIRED, repo=found.repo).id)
        for name, opened, has in (
            (library.NAME, _library, lambda _: True),
            (ASYNC, _async_library, lambda feature: feature != "repair"),
            (processes.ALONE, _commands, lambda _: True),
            (processes.SERVED, _served_commands, lambda _: True),
            (servers.MCP, _mcp, lambda feature: feature in _OF_MCP),
            (f"{servers.MCP}, with the service", _served_mcp, lambda feature: feature in _OF_MCP),
            (servers.PAGE, _page, lambda feature: feature not in _NOT_OF_PAGE),
        ):
            if not only or name in only:
                with opened(rig, side) as do:
                    for turn in range(rig.repeat):
                        _story(rig, side, partial(_step, rig, name, do, has, turn))


def _step(
    rig: Rig, name: str, do: Do, has: Callable[[str], bool], turn: int, /,
    feature: str, is_right: Callable[[str], object], *call: str, **options: object,
) -> None:  # fmt: skip
    if has(feature) and not (turn and feature in _ONCE):
        said = rig.time(name, feature, partial(do, *call, **options))
        expect(is_right(str(said)), f"{feature} ({name})")


def _story(rig: Rig, side: Memory, step: Callable[..., None]) -> None:
    def says(text: str) -> Callable[[str], bool]:
        return lambda said: text in said

    old, new = side.remember(next(rig.fresh), repo=side.repos.here()).id, next(rig.fresh)
    step("replace", lambda _: side.get(old).retired, "remember", new, replaces=old)
    [id], text = side.get(old).replaced_by, next(rig.fresh)
    step("edit", lambda _: side.get(id).text == text, "edit", id, text)
    step("retire", lambda _: side.get(id).retired, "retire", id)
    step("unretire", lambda _: not side.get(id).retired, "unretire", id)
    step("confirm", lambda _: side.get(id).confirmed, "confirm", id)
    step("activity", says(id[:12]), "activity", limit=50)
    for name, value in _FILTERS.items():
        text = _RETIRED if name == "retired" else _FOUND
        step(f"list by {name}", says(text), "list", limit=50, **{name: value})
    step("recall a document", says("refunds need"), "recall", "where is the ledger of invoices?")
    step("status", says(side.network.own_names()[1]), "status")
    step("tidy", bool, "tidy", limit=50)
    step("repair", bool, "repair")
    side.forget(old, id)


def _by_name(rig: Rig, memory: Memory | AsyncMemory, call: str, *given: str, **options: Any) -> Any:
    if call == "repair":
        return repair(rig.home)
    if call == "recall":
        options["project"] = rig.project
    return getattr(memory, call)(*given, **options)


def _with_excerpts(result: Any) -> object:
    return result.with_excerpts() if hasattr(result, "with_excerpts") else result


@contextmanager
def _library(rig: Rig, side: Memory) -> Iterator[Do]:
    with rig.open() as memory:
        view = memory.as_caller(rig.project)
        yield lambda *call, **options: _with_excerpts(_by_name(rig, view, *call, **options))


@contextmanager
def _async_library(rig: Rig, side: Memory) -> Iterator[Do]:
    with rig.open() as memory, asyncio.Runner() as loop:
        view = AsyncMemory(memory.as_caller(rig.project))
        yield lambda *call, **given: _with_excerpts(loop.run(_by_name(rig, view, *call, **given)))


@contextmanager
def _commands(rig: Rig, side: Memory) -> Iterator[Do]:
    def do(call: str, *given: str, **options: Any) -> str:
        flags = [f"--meta={key}={value}" for key, value in options.pop("metadata", {}).items()]
        flags += (f"--{k}" if value is True else f"--{k}={value}" for k, value in options.items())
        return processes.output_of(rig, [PROGRAMS / "lorelog", call, *flags, "--", *given])

    yield do


@contextmanager
def _mcp(rig: Rig, side: Memory) -> Iterator[Do]:
    def do(call: str, *given: str, **options: Any) -> str:
        names = {"remember": ["text"], "recall": ["query"]}.get(call, ["id", "text"])
        options |= dict(zip(names, given, strict=False))
        return servers.call(ask, call, **options, **{"scope": "me"} if call == "remember" else {})

    with rig.running("mcp") as server:
        (ask := servers.asking(server))("initialize", servers.HELLO)
        yield do


@contextmanager
def _page(rig: Rig, side: Memory) -> Iterator[Do]:
    def do(call: str, *given: str, limit: int = 0, **options: Any) -> object:
        if call == "remember":
            given = options.pop("replaces"), *given
        options |= dict(zip(["query"] if call == "recall" else ["id", "text"], given, strict=False))
        if "id" in options:
            options["seen"] = mark(side.get(options["id"]))
        return post(_PAGE_NAMES.get(call, call), options)

    with servers.signed_in(rig) as post:
        yield do


def _served(opened: Callable[..., Any]) -> Callable[..., Any]:
    @contextmanager
    def served(rig: Rig, side: Memory) -> Iterator[Do]:
        with rig.running("serve") as service:
            assert service.stdout
            service.stdout.readline()
            with opened(rig, side) as do:
                yield do

    return served


_served_commands, _served_mcp = _served(_commands), _served(_mcp)
