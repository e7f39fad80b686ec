"""Content keys, and the heads that carry them to their readers.

A device encrypts only under a key that it made itself, so no key from the storage is trusted with
anything. It makes a new one when it hears of a removal. Its head gives each present reader that key
and all the others that it has, which is how a later joiner reads older blobs.

A head with keys stays for as long as it is current, and for the grace period after. The heads that
only tell of new blobs carry no keys, so each can replace the last at once and none is ever missed.
"""

from collections.abc import Collection
from hashlib import sha256

from msgspec.structs import replace

from lorelog.engine.roster.access import AccessState
from lorelog_replication.archive import problems, sealing
from lorelog_replication.archive.base import ArchiveBase
from lorelog_replication.archive.head_table import ContentKey, Head, SeenHead
from lorelog_replication.archive.object_layout import OvertakenError, heads_of
from lorelog_replication.archive.reader_groups import ReaderGroup, left_behind
from lorelog_replication.archive.sealing import LockedError, UnreadableError

_KEY_COPIES = 2  # heads with the current keys, so that one can be lost


class Heads:
    def __init__(self, archive: ArchiveBase) -> None:
        self._replica = archive.replica
        self._state = archive.state
        self._layout = archive.layout
        self._table = archive.state.heads
        self._key = archive.device_key

    def seen(self, scope: bytes) -> list[SeenHead]:
        with self._state.db.read():
            return self._table.seen(heads_of(scope))

    def read(
        self, scope: bytes, listed: Collection[str], *, again: bool
    ) -> dict[str, UnreadableError]:
        """Take the keys from the listed heads that are new, or all. Returns the damaged ones."""
        known, damaged = {seen.name for seen in self.seen(scope)}, {}
        own = {seen.name for seen in self._own(scope)}
        wanted = listed if again else set(listed) - known
        for name, found in self._layout.read_letters(wanted, self._key(), Head):
            with self._state.db.write(durable=False):
                if isinstance(found, LockedError):
                    if name not in known:  # A restore may have opened it with the recovery key.
                        self._table.note(SeenHead(name, None, None))
                elif isinstance(found, UnreadableError):
                    damaged[name] = found
                    if name in own:
                        self._table.note(SeenHead(name, self._key().public, None))
                else:
                    self._table.note(SeenHead(name, *found))
        with self._state.db.write(durable=False):
            self._table.remove((known - set(listed)) | (damaged.keys() - own))
        return damaged

    def give_up_shared_keys(self, scope: bytes) -> None:
        """After leaving, stop using the personal blobs that a computer left behind still uses.

        They are its backup, and our forgets no longer count there. We archive our own copy anew.
        """
        access, state = self._replica.read_access(), self._state
        if not (stayed := left_behind(access)):
            return
        heads = [(name, by, head) for name, by, head in self.seen(scope) if head]
        earlier = access.identity.networks[:-1]
        if not any(by in stayed and head.network in earlier for _, by, head in heads):
            return
        kept = {name: head for name, _, head in heads if head.network == access.identity.network}
        with state.db.write():
            self._table.keep_only(scope, {s for head in kept.values() for s in _secrets(head)})
            self._table.remove(name for name, _, _ in heads if name not in kept)
            state.catalog.remove(state.catalog.blobs(scope))
            state.note(flushed_change_seq=0, settled=state.notes.settled - {scope})

    def may_miss_a_removal(self, scope: bytes) -> bool:
        """Whether a member has a key that was made after a part of the roster that has not come."""
        roster = self._replica.read_access().roster
        return any(
            not roster.history.issuperset(key.after)
            for _, device, head in self.seen(scope)
            if head and device and head.network == roster.network and roster.is_active(device)
            for key in head.keys
        )

    def secret_for(self, group: ReaderGroup) -> bytes:
        """The key to write with. It has been read back from the storage before it is used."""
        access = self._replica.read_access()
        with self._state.db.write():
            secret = self._table.own_secret(group.scope, group.epoch)
            passed_on = _to_pass_on(self._table.keys(group.scope), access)
            if secret is None or all(key.secret != secret for key in passed_on):
                secret = sealing.new_secret()
                key = ContentKey(secret, access.roster.heads)
                self._table.add_keys(group.scope, [key], group.epoch)
        if secret not in self.published(group).values():
            raise OvertakenError(problems.NO_HEAD)
        with self._state.db.write():
            self._state.note(unannounced=self._state.notes.unannounced | {group.scope})
        return secret

    def published(self, group: ReaderGroup) -> dict[bytes, bytes]:
        """By id, the keys that this device gives the scope's readers, as the storage has them."""
        for _ in range(2):  # The second time, damaged heads are written again.
            self.publish(group, of_blobs=False)
            for name in self._current(group.scope, self.head(group)):
                if head := self._fetch(name):
                    return {sealing.key_id(key.secret): key.secret for key in head.keys}
        return {}

    def publish(self, group: ReaderGroup, *, of_blobs: bool = True) -> None:
        """Write a head, if this device has new keys or readers, or blobs to tell of."""
        head, unannounced, key = self.head(group), self._state.notes.unannounced, self._key()
        own, current = self._own(group.scope), self._current(group.scope, head)
        is_told = current and all(seen.head for seen in own)
        if not head.keys or (is_told and not (of_blobs and group.scope in unannounced)):
            return
        if len(current) >= _KEY_COPIES:
            head = replace(head, keys=())
        letter = sealing.write_letter(key, {*group.readers, key.public}, head)
        name = self._layout.put(heads_of(group.scope), letter)
        with self._state.db.write(durable=False):
            self._table.note(SeenHead(name, key.public, head))
            self._state.note(unannounced=unannounced - {group.scope})
        self._layout.read_back(name)
        self._delete([seen.name for seen in own if not (seen.head and seen.head.keys)], set())

    def delete_outdated(self, group: ReaderGroup) -> None:
        """Delete our heads for other readers or fewer keys, once a current one is old enough."""
        head, own = self.head(group), self._own(group.scope)
        ages = self._state.ages(heads_of(group.scope), [seen.name for seen in own])
        current = self._current(group.scope, head)
        # A copy of this home may have written one with a key that we may not pass on yet.
        outdated = [
            name
            for name, _, old in own
            if old and old.keys and _secrets(old) <= _secrets(head)
            if name not in current and ages[name] >= 1
        ]
        oldest = max(current, key=ages.__getitem__, default=None)
        if outdated and oldest and ages[oldest] >= 1 and (successor := self._fetch(oldest)):
            self._delete(outdated, _secrets(successor))

    def head(self, group: ReaderGroup) -> Head:
        access = self._replica.read_access()
        identity = access.identity
        with self._state.db.read():
            keys, tips = self._table.keys(group.scope), self._state.catalog.tips(group.scope)
        readers, now = sha256(b"".join(group.readers)).digest(), self._replica.clock()
        return Head(
            identity.network,
            group.scope,
            _to_pass_on(keys, access),
            tips,
            readers,
            identity.person,
            left_behind(access),
            identity.network_epoch,
            now,
        )

    def _own(self, scope: bytes) -> list[SeenHead]:
        device = self._key().public
        return [seen for seen in self.seen(scope) if seen.device == device]

    def _current(self, scope: bytes, head: Head) -> list[str]:
        """The names of our heads that give all the access that this one would."""
        return [name for name, _, old in self._own(scope) if old and _same_access(old, head)]

    def _fetch(self, name: str) -> Head | None:
        """One of our heads, as the storage has it. One that is damaged there is noted so."""
        key = self._key()
        try:
            return sealing.read_letter(key, self._layout.get(name), Head)[1]
        except UnreadableError:
            with self._state.db.write(durable=False):
                self._table.note(SeenHead(name, key.public, None))
            return None

    def _delete(self, names: Collection[str], kept: set[bytes]) -> None:
        """Delete those of our heads that, as the storage has them, hold no keys but the `kept`."""
        needless = []
        for name, found in self._layout.read_letters(names, self._key(), Head):
            if isinstance(found, UnreadableError) or _secrets(found[1]) <= kept:
                needless.append(name)
            else:
                with self._state.db.write(durable=False):
                    self._table.note(SeenHead(name, *found))
        self._layout.discard(needless)
        with self._state.db.write(durable=False):
            self._table.remove(needless)


def _to_pass_on(keys: Collection[ContentKey], access: AccessState) -> tuple[ContentKey, ...]:
    """Our keys, except those whose makers may have known of a removal that we do not.

    One from an earlier network is dated anew, since later devices will not have that roster.
    """
    roster = access.roster
    brought = {
        key.secret: ContentKey(key.secret, roster.heads)
        for key in keys
        if any(earlier.history.issuperset(key.after) for earlier in access.rosters.values())
    }
    native = {key.secret: key for key in keys if roster.history.issuperset(key.after)}
    return tuple((brought | native).values())


def _same_access(one: Head, other: Head) -> bool:
    fields = ("network", "readers", "person", "left_behind", "network_epoch")
    is_alike = all(getattr(one, field) == getattr(other, field) for field in fields)
    return is_alike and _secrets(one) >= _secrets(other)


def _secrets(head: Head) -> set[bytes]:
    return {key.secret for key in head.keys}
