"""What concerns every MemWal account that a home has used. It needs no key and makes no request."""

from collections.abc import Iterable, Iterator
from contextlib import closing

from lorelog import Memory
from lorelog_replication.outside.consent import DISCLOSED, SINCE_US, TEAMMATES
from lorelog_replication.outside.state import MirrorState


def turn_off(memory: Memory) -> None:
    """Withdraw every consent, so that turning it on again starts from that day."""
    memory.settings.set("engine", "local")
    memory.settings.set("engine_personal", None)
    for state in _all_states(memory):
        with state.db.write():
            for name in (SINCE_US, TEAMMATES, DISCLOSED):
                state.db.set_meta(name, None)


def sent_among(memory: Memory, ids: Iterable[str]) -> set[str]:
    """The entries whose text this computer may have sent to any MemWal account, ever."""
    ids, sent = list(ids), set[str]()
    for state in _all_states(memory):
        with state.db.read():
            copies = (copy for id in ids for copy in state.of_entry(bytes.fromhex(id)))
            sent |= {copy.entry.hex() for copy in copies if copy.may_be_outside}
    return sent


def _all_states(memory: Memory) -> Iterator[MirrorState]:
    for path in memory.home.glob("mirror-memwal-*.db"):
        with closing((state := MirrorState(path)).db):
            yield state
