"""A blob: whole runs of one scope, under one of that scope's content keys."""

from collections.abc import Mapping, Sequence

from lorelog.base.encoding import Count, Record
from lorelog.engine.log.run import Run
from lorelog.errors import InvalidOperationError
from lorelog_replication.archive import sealing
from lorelog_replication.archive.sealing import UnreadableError


class _BlobItem(Record, frozen=True):
    run: bytes
    bodies: dict[Count, bytes]  # by index, those that the run's size limit has no room for


def pack(secret: bytes, runs: Sequence[Run]) -> bytes:
    return sealing.seal(secret, [_item(run) for run in runs])


def unpack(data: bytes, secrets: Mapping[bytes, bytes], scope: bytes) -> list[Run]:
    """Every link and signature is checked."""
    items = sealing.unseal(data, secrets, list[_BlobItem])
    try:
        runs = [Run.decode(item.run).with_bodies(item.bodies) for item in items]
    except InvalidOperationError, IndexError:
        raise UnreadableError("holds operations that are not authentic") from None
    if any(run.log.scope != scope for run in runs):
        raise UnreadableError("belongs to another scope")
    return runs


def _item(run: Run) -> _BlobItem:
    fitted = run.fitted()
    if fitted is run:
        return _BlobItem(run.encode(), {})
    pairs = enumerate(zip(run.columns.bodies, fitted.columns.bodies, strict=True))
    return _BlobItem(
        fitted.encode(), {index: body for index, (body, kept) in pairs if body != kept}
    )
