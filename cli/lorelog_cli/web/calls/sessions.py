"""Captured sessions."""

from lorelog import Memory
from lorelog_cli.web.calls.call import Call, PagedCall
from lorelog_cli.web.calls.entries import erasure_report


class Latest(PagedCall, frozen=True):
    def answer(self, memory: Memory) -> object:
        return self.page_of(memory.sessions.latest(self.needed))


class ShowSession(PagedCall, frozen=True, kw_only=True):
    id: str

    def answer(self, memory: Memory) -> object:
        session, events = memory.sessions.get(self.id)
        return self.page_of(events) | {"session": session}


class ForgetSession(Call, frozen=True):
    id: str

    def answer(self, memory: Memory) -> object:
        memory.sessions.forget(self.id)
        return erasure_report(memory)
