"""Senders whose vectors have failed the check. Call these outside any transaction."""

from lorelog import limits
from lorelog.base.encoding import decode, encode
from lorelog.engine.store.database import Database
from lorelog.search.index import SearchIndex

_UNFINISHED = "vectors to drop"  # the model and the sender, until all of those have gone


def refuse(db: Database, model: str, sender: bytes, now_us: int) -> None:
    """Drop all that it has sent for this model, and take nothing from it for a while."""
    finish_dropping(db)
    with db.write(durable=False):
        db.set_meta(_refused_at(sender), now_us)
        db.set_meta(_UNFINISHED, encode((model, sender)))
    finish_dropping(db)


def is_refused(db: Database, sender: bytes, now_us: int) -> bool:
    with db.read():
        then_us: int | None = db.get_meta(_refused_at(sender))
    return then_us is not None and abs(now_us - then_us) < limits.VECTOR_REFUSAL_SECONDS * 10**6


def finish_dropping(db: Database) -> None:
    """Dropping takes several transactions, so a process may have been stopped between them."""
    with db.read():
        unfinished = db.get_meta(_UNFINISHED)
    if unfinished:
        while SearchIndex(db).drop_some(*decode(unfinished, tuple[str, bytes])):
            pass
        with db.write(durable=False):
            db.set_meta(_UNFINISHED, None)


def _refused_at(sender: bytes) -> str:
    return f"vectors refused from {sender.hex()}"
