"""Content keys, and the heads that carry them to their readers.

A device encrypts only under a key that it made itself, so no key from the storage is trusted with
anything. It makes a new one when it hears of a removal. Its head gives each present reader that key
and all the others that it has, which is how a later joiner reads older blobs.
"""

from collections.abc import Collection
from functools import partial
from hashlib import sha256

from lorelog.replica import Replica
from lorelog.roster.standing import Standing
from lorelog_replication.archive import sealing
from lorelog_replication.archive.books import Books
from lorelog_replication.archive.circles import Circle
from lorelog_replication.archive.head_table import ContentKey, Head, SeenHead
from lorelog_replication.archive.sealing import LockedError, UnreadableError
from lorelog_replication.archive.shelf import Shelf, heads_of


class Heads:
    def __init__(self, replica: Replica, books: Books, shelf: Shelf) -> None:
        self._replica = replica
        self._books = books
        self._table = books.heads
        self._shelf = shelf

    def seen(self, scope: bytes) -> list[SeenHead]:
        with self._books.db.read():
            return self._table.seen(heads_of(scope))

    def read(
        self, scope: bytes, listed: Collection[str], *, again: bool
    ) -> dict[str, UnreadableError]:
        """Take the keys from the listed heads that are new, or all. Returns the damaged ones."""
        known, damaged = {seen.name for seen in self.seen(scope)}, {}
        with self._replica.db.read():
            read = partial(sealing.read_letter, self._replica.membership.key, shape=Head)
        for name, found in self._shelf.read_each(listed if again else set(listed) - known, read):
            with self._books.db.write(durable=False):
                if isinstance(found, LockedError):
                    if name not in known:  # A restore may have opened it with the recovery key.
                        self._table.note(SeenHead(name, None, None))
                elif isinstance(found, UnreadableError):
                    damaged[name] = found
                else:
                    self._table.note(SeenHead(name, *found))
        with self._books.db.write(durable=False):
            self._table.remove((known - set(listed)) | damaged.keys())
        return damaged

    def may_miss_a_removal(self, scope: bytes) -> bool:
        """Whether a member has a key that was made after a part of the roster that has not come."""
        roster = self._replica.read_standing().roster
        return any(
            not roster.history.issuperset(key.after)
            for _, device, head in self.seen(scope)
            if head and device and head.network == roster.network and roster.is_active(device)
            for key in head.keys
        )

    def secret_for(self, circle: Circle) -> bytes:
        """The key to write with. It is on the storage before anything that needs it."""
        after = self._replica.read_standing().roster.heads
        with self._books.db.write():
            secret = self._table.own_secret(circle.scope, circle.epoch)
            if secret is None:
                secret = sealing.new_secret()
                self._table.add_keys(circle.scope, [ContentKey(secret, after)], circle.epoch)
        self.publish(circle, of_blobs=False)
        with self._books.db.write():
            self._books.note(unannounced=self._books.notes.unannounced | {circle.scope})
        return secret

    def publish(self, circle: Circle, *, of_blobs: bool = True) -> None:
        """Replace this device's head, if it has new keys or readers, or blobs to tell of."""
        head, unannounced = self.head(circle), self._books.notes.unannounced
        with self._replica.db.read():
            key = self._replica.membership.key
        own = [seen for seen in self.seen(circle.scope) if seen.device == key.public]
        is_told = any(s.head and _same_access(s.head, head) for s in own)
        if not head.keys or (is_told and not (of_blobs and circle.scope in unannounced)):
            return
        letter = sealing.write_letter(key, circle.readers, head)
        name = self._shelf.put(heads_of(circle.scope), letter)
        with self._books.db.write(durable=False):
            self._table.note(SeenHead(name, key.public, head))
            self._books.note(unannounced=unannounced - {circle.scope})
        # A copy of this home may have written one with a key that we may not pass on yet.
        replaced = [s.name for s in own if s.head and _secrets(s.head) <= _secrets(head)]
        self._shelf.read_back(name)
        self._shelf.discard(replaced)
        with self._books.db.write(durable=False):
            self._table.remove(replaced)

    def head(self, circle: Circle) -> Head:
        standing = self._replica.read_standing()
        identity = standing.identity
        own = standing.roster.devices_of(identity.person)
        with self._books.db.read():
            keys, tips = self._table.keys(circle.scope), self._books.catalog.tips(circle.scope)
        readers, now = sha256(b"".join(circle.readers)).digest(), self._replica.clock()
        return Head(
            identity.network,
            circle.scope,
            _to_pass_on(keys, standing),
            tips,
            readers,
            identity.person,
            tuple(device.key for device in own if device.former and not device.removals),
            identity.moves,
            now,
        )


def _to_pass_on(keys: Collection[ContentKey], standing: Standing) -> tuple[ContentKey, ...]:
    """Not those whose makers may have known of a removal that we do not.

    One from an earlier network is dated anew, since later devices will not have that roster.
    """
    roster = standing.roster
    brought = {
        key.secret: ContentKey(key.secret, roster.heads)
        for key in keys
        if any(earlier.history.issuperset(key.after) for earlier in standing.rosters.values())
    }
    native = {key.secret: key for key in keys if roster.history.issuperset(key.after)}
    return tuple((brought | native).values())


def _same_access(one: Head, other: Head) -> bool:
    is_alike = (one.network, one.readers) == (other.network, other.readers)
    return is_alike and _secrets(one) >= _secrets(other)


def _secrets(head: Head) -> set[bytes]:
    return {key.secret for key in head.keys}
