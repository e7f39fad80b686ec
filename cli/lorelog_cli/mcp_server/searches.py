"""The part of the tools' work that needs the model and the indexes.

A server offers each search to the service, so that all agents share one copy of those. It makes
every write itself, so a service that stops can neither lose nor repeat one. The service imports
this module, which therefore does without the SDK.
"""

from collections.abc import Callable
from typing import Any

from lorelog import Filters, LorelogError, Memory
from lorelog.base import system
from lorelog_cli.mcp_server import replies
from lorelog_replication import jobs, offsite
from lorelog_replication.job_runner import JobRunner

Offer = Callable[[list[Any], str], str | None]  # takes a request and a folder, and gives the reply


class Searches:
    """Any thread may use it."""

    def __init__(self, memory: Memory, offer: Offer) -> None:
        self._memory, self._offer = memory, offer
        self._runner = JobRunner(memory)
        self._has_searched = False  # in this process, since the service last answered

    def recall(self, folder: str, agent: str, query: str, limit: int, filters: Filters) -> str:
        return self._reply(folder, agent, "recall", query, limit, filters)

    def related(self, folder: str, agent: str, id: str, replaced: list[str]) -> str:
        """What a new entry may repeat or outdate. It is empty if there is nothing."""
        return self._reply(folder, agent, "related", id, replaced)

    def close(self) -> None:
        self._runner.close()

    def _reply(self, folder: str, agent: str, *search: Any) -> str:
        memory = self._memory.as_caller(folder, agent)
        reply = self._offer([agent, _place(memory), *search], folder)
        if reply is None:
            self._has_searched = True
            reply, has_notice = _search(self._memory, folder, agent, *search)
            if has_notice:
                self._runner.start(jobs.indexing_unless_served(memory))
        elif self._has_searched:
            self._has_searched = False
            self._memory.unload_model(with_indexes=True)
            system.return_freed_memory()
        return reply


def answer(memory: Memory, folder: str, agent: str, place: object, *search: Any) -> str | None:
    """In the service. With None, the server searches by itself, and reports any error."""
    try:
        if _place(memory.as_caller(folder, agent)) == place:
            return _search(memory, folder, agent, *search)[0]
    except LorelogError:
        pass
    return None


def _place(memory: Memory) -> object:
    """Two processes may read different settings of git, and so disagree about a folder."""
    return memory.repos.here(), [one.home.resolve().as_posix() for one in memory.homes]


def _search(base: Memory, folder: str, agent: str, name: str, *given: Any) -> tuple[str, bool]:
    """The reply, and whether it says that some entries were not searched by meaning."""
    memory = base.as_caller(folder, agent)
    if name == "recall":
        query, limit, filters = given
        hits, _ = offsite.recall(memory, query, limit, folder, **filters)
        return replies.found(hits, placed=filters["repos"] is None), bool(hits.notice)
    id, replaced = given
    entry = base.as_caller(folder).get(id)  # An agent's `get` would count as a use.
    others = [other for other in memory.related(entry) if other.id not in replaced]
    return replies.related(entry, others) if others else "", False
