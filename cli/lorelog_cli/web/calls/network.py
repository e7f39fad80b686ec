"""The other devices, and how far each has come."""

from lorelog import Memory
from lorelog.memory.network import REMOVED
from lorelog_cli.web.calls.call import Call


class Devices(Call, frozen=True):
    """Asked every few seconds, so it leaves out the parts of `status` that count entries."""

    def answer(self, memory: Memory) -> object:
        author, device = memory.network.own_names()
        removal = REMOVED if memory.network.is_removed() else None
        return {
            "author": author,
            "device": device,
            "serving": memory.is_served,
            "removal": removal,
            "peers": [] if removal else memory.network.peers(),
        }
