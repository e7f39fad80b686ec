"""Vectors that members leave in the archive for each other's new computers.

A part holds vectors of one scope's entries. Beside it lies its writer's signed label, which says
which entries those are, so that nobody fetches a part that they do not need or writes one twice.
Both are a cache: a part that is lost is written again by whoever has the vectors.

While few entries lack vectors and few have got new ones, this makes no request.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from typing import NamedTuple

from lorelog import LorelogError, limits
from lorelog.base.encoding import Bytes16, Bytes32, Record, encode
from lorelog.engine.roster.access import ROSTER
from lorelog.memory.internals import exchange_of, parts_of
from lorelog_replication.archive import sealing
from lorelog_replication.archive.base import ArchiveBase
from lorelog_replication.archive.heads import Heads
from lorelog_replication.archive.object_layout import labels_of, readable, vectors_of
from lorelog_replication.archive.reader_groups import EARLIER, ReaderGroup
from lorelog_replication.archive.vectors import BoxedVectors, Part
from lorelog_replication.storages.cid import cid_of, is_cid

logger = logging.getLogger("lorelog.sync")


class Label(Record, frozen=True, tag="vectors"):
    scope: Bytes32
    model: str
    part: str  # its CID
    tags: tuple[Bytes16, ...]


class _Found(NamedTuple):
    name: str  # the label's
    writer: bytes
    label: Label
    part_bytes: int | None  # None if the part is not there

    @property
    def part_name(self) -> str:
        return vectors_of(self.label.scope) + self.label.part

    @property
    def is_small(self) -> bool:
        return (self.part_bytes or 0) < limits.VECTOR_PART_BYTES // 4


class SharedVectors:
    """Its calls need the archive's lock, and a pull under it."""

    def __init__(self, archive: ArchiveBase) -> None:
        self._archive = archive
        self._layout, self._state = archive.layout, archive.state
        self._exchange = exchange_of(archive.memory)
        self._index = parts_of(archive.memory).search_index

    def take(self) -> int:
        """Take in those that this home lacks. Returns for how many entries."""
        taken = 0
        with _excused("take vectors from"):
            if self._exchange.wanted_model():
                with self._exchange.receiving():
                    for group in self._groups():
                        if model := self._exchange.wanted_model():
                            taken += self._take(group.scope, model)
        return taken

    def put(self, *, look_again: bool) -> None:
        """Write those that the archive lacks, if many are new since last time or `look_again`."""
        replica, model = self._archive.replica, self._exchange.model
        if not (model and replica.settings.read().archive_vectors):
            return
        groups, notes = [group for group in self._groups() if group.is_open], self._state.notes
        with replica.db.read():
            basis = (model, self._exchange.generation, [(g.scope, g.epoch) for g in groups])
            digest, last = sha256(encode(basis)).digest(), self._index.last_change_seq()
            since = notes.vectors_change_seq if digest == notes.vectors_basis else 0
            new = self._index.count_after(0 if look_again else since, model)
            is_member = replica.access().is_active and not replica.membership.is_removed
        heads = Heads(self._archive)
        if new < limits.MIN_TRAVELLING_VECTORS or not is_member:
            return
        if not any(heads.may_miss_a_removal(group.scope) for group in groups):
            with _excused("put vectors in"):
                for group in groups:
                    self._put(group, model, heads)
                self._state.note(vectors_change_seq=last, vectors_basis=digest)

    def _take(self, scope: bytes, model: str) -> int:
        usable = [one for one in self._found(scope) if self._is_usable(one, model)]
        if not usable:
            return 0
        vectors, taken = BoxedVectors(self._archive.memory, model, [scope]), 0
        for writer in dict.fromkeys(one.writer for one in usable):
            lacking, names = vectors.tags() - vectors.embedded_tags(), []
            before = len(lacking)
            for one in (one for one in usable if one.writer == writer):
                if not lacking.isdisjoint(one.label.tags):
                    lacking.difference_update(one.label.tags)
                    names.append(one.part_name)
            if before - len(lacking) >= limits.MIN_TRAVELLING_VECTORS:
                read = partial(sealing.unseal, secrets=self._secrets(scope), shape=Part)
                parts = (part for _, part in readable(self._layout.read_each(names, read)))
                taken += vectors.take_in(parts, writer, model)
        return taken

    def _put(self, group: ReaderGroup, model: str, heads: Heads) -> None:
        vectors = BoxedVectors(self._archive.memory, model, [group.scope])
        unarchived, key = vectors.tags(), self._archive.device_key()
        outdated = self._sift(self._found(group.scope), model, unarchived)
        unarchived &= vectors.embedded_tags()
        if len(unarchived) >= limits.MIN_TRAVELLING_VECTORS:
            secret = heads.secret_for(group)
            for part in vectors.parts(unarchived):
                sealed = sealing.seal(secret, part)
                label = Label(group.scope, model, cid_of(sealed), tuple(part.boxes))
                # The label goes first and is deleted last, so that no part is left without one.
                self._layout.put(labels_of(group.scope), sealing.seal_signed(secret, key, label))
                self._layout.put(vectors_of(group.scope), sealed)
            heads.publish(group)
        self._layout.discard(name for one in outdated for name in (one.part_name, one.name))

    def _sift(self, found: list[_Found], model: str, unarchived: set[bytes]) -> list[_Found]:
        """Returns the parts to delete, and takes the other usable ones' tags out of `unarchived`.

        A member's part is left to its writer, since it may be of entries that have not come here.
        """
        with self._archive.replica.db.read():
            access, models = self._archive.replica.access(), self._index.models()
        roster, device = access.roster, access.identity.device
        small = sum(one.is_small for one in found if one.writer == device)
        outdated = []
        for one in found:
            if one.writer != device:
                is_outdated = one.writer in roster.devices and not roster.is_active(one.writer)
            elif one.label.model != model:
                is_outdated = one.label.model not in models
            else:
                is_outdated = (
                    one.part_bytes is None
                    or 2 * len(unarchived.intersection(one.label.tags)) < len(one.label.tags)
                    or (one.is_small and small > limits.MAX_SMALL_BLOBS)
                )
            if is_outdated:
                outdated.append(one)
            elif self._is_usable(one, model):
                unarchived.difference_update(one.label.tags)
        return outdated

    def _found(self, scope: bytes) -> list[_Found]:
        """The largest first, in an order on which all agree, so one of two copies is kept."""
        sizes = self._layout.list(vectors_of(scope))
        names = [name for name in sizes if name.startswith(labels_of(scope))]
        read = partial(sealing.unseal_signed, secrets=self._secrets(scope), shape=Label)
        found = [
            _Found(name, writer, label, sizes.get(vectors_of(scope) + label.part))
            for name, (writer, label) in readable(self._layout.read_each(names, read))
            if label.scope == scope and is_cid(label.part)
        ]
        return sorted(found, key=lambda one: (-len(one.label.tags), one.name))

    def _is_usable(self, one: _Found, model: str) -> bool:
        may_write = one.label.scope in self._archive.replica.read_access().visible_to(one.writer)
        is_there = one.label.model == model and one.part_bytes is not None
        return is_there and may_write and not self._exchange.is_refused(one.writer)

    def _groups(self) -> list[ReaderGroup]:
        return [group for group in self._archive.groups() if group.name not in (ROSTER, EARLIER)]

    def _secrets(self, scope: bytes) -> dict[bytes, bytes]:
        with self._state.db.read():
            return self._state.heads.secrets(scope)


@contextmanager
def _excused(doing: str) -> Iterator[None]:
    """The logs are in step without vectors, so a failure here is only logged."""
    try:
        yield
    except LorelogError as error:
        logger.warning("cannot %s the archive: %s", doing, error)
