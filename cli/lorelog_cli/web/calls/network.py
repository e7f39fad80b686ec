"""The other devices, and how far each has come."""

from lorelog import Memory
from lorelog.engine.peer_status import peer_views
from lorelog.engine.roster.removal_notice import REMOVED
from lorelog_cli.web.calls.call import Call


class Devices(Call, frozen=True):
    """Asked every few seconds, so it leaves out the parts of `status` that count entries."""

    def answer(self, memory: Memory) -> object:
        author, device = memory.network.own_names()
        removal = REMOVED if memory.network.is_removed() else None
        with memory.replica.db.read():
            peers = [] if removal else [peer.status() for peer in peer_views(memory.replica)]
        serving = memory.replica.home.is_served
        return {
            "author": author,
            "device": device,
            "serving": serving,
            "removal": removal,
            "peers": peers,
        }
