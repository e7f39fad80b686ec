"""What concerns every MemWal account that a home has used. It needs no key and makes no request."""

from collections.abc import Iterable, Iterator
from contextlib import closing

from lorelog import Memory
from lorelog_replication.outside.books import Books
from lorelog_replication.outside.consent import DISCLOSED, SINCE_US, TEAMMATES


def turn_off(memory: Memory) -> None:
    """Withdraw every consent, so that turning it on again starts from that day."""
    memory.replica.settings.set("engine", "local")
    memory.replica.settings.set("engine_personal", None)
    for books in _all_books(memory):
        with books.db.write():
            for name in (SINCE_US, TEAMMATES, DISCLOSED):
                books.db.set_fact(name, None)


def sent_among(memory: Memory, ids: Iterable[str]) -> set[str]:
    """The entries whose text this computer may have sent to any MemWal account, ever."""
    ids, sent = list(ids), set[str]()
    for books in _all_books(memory):
        with books.db.read():
            copies = (copy for id in ids for copy in books.of_entry(bytes.fromhex(id)))
            sent |= {copy.entry.hex() for copy in copies if copy.may_be_outside}
    return sent


def _all_books(memory: Memory) -> Iterator[Books]:
    for path in memory.home.glob("mirror-memwal-*.db"):
        with closing((books := Books(path)).db):
            yield books
