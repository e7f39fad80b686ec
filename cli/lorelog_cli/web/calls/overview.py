"""What the page shows beside every view."""

from lorelog import Memory
from lorelog.entries.reader import Reader
from lorelog_cli.web.calls.call import Call


class Overview(Call, frozen=True):
    def answer(self, memory: Memory) -> object:
        author, device = memory.network.own_names()
        with memory.replica.reading():
            contested = Reader(memory.replica, None).contested()
        waiting = {"drafts": len(memory.drafts.pending()), "contested": len(contested)}
        return {"author": author, "device": device, "waiting": waiting}
