"""What an archive's objects hold, and what a recovery key gets out of a set of them.

This uses the product's readers of the format, and nothing that a computer knows of its archive.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from bench.simulator.history import History, Item, items_of
from lorelog.engine.log.keys import Key
from lorelog.engine.log.run import Run
from lorelog.engine.roster import recovery_key
from lorelog.engine.roster.access import personal_scope, team_scope
from lorelog_replication.archive import blob, sealing
from lorelog_replication.archive.head_table import Head
from lorelog_replication.archive.object_layout import HEADS, blobs_of
from lorelog_replication.archive.sealing import LockedError, UnreadableError

_KEY_ID = slice(8, 24)  # in a sealed object

_read_key = lru_cache(recovery_key.read)


class Blob(NamedTuple):
    scope: bytes
    key_id: bytes
    runs: list[tuple[Run, frozenset[Item]]]

    @property
    def items(self) -> set[Item]:
        return {item for _, items in self.runs for item in items}


class Objects:
    """Every object that was ever put. Each is opened once."""

    def __init__(self, history: History) -> None:
        self.blobs: dict[str, Blob] = {}
        self.signers: dict[str, bytes] = {}  # the device that wrote each head
        self._history = history
        self._heads: dict[str, bytes] = {}
        self._keys: dict[tuple[str, bytes], set[bytes]] = {}  # ids, by head and reader
        self._secrets: dict[bytes, dict[bytes, bytes]] = {}  # by scope and id

    def add(self, name: str, data: bytes) -> None:
        """Raises `UnreadableError` for a blob whose operations are not authentic."""
        if name.startswith(HEADS):
            self._heads[name] = data
            for person in self._history.recovery_keys:
                self._keys_in(name, self._key_of(person))
        for scope, secrets in self._secrets.items():
            if name.startswith(blobs_of(scope)):
                with suppress(LockedError):
                    runs = blob.unpack(data, secrets, scope)
                    items = [(run, _items(run)) for run in runs]
                    self.blobs[name] = Blob(scope, data[_KEY_ID], items)

    def readable(self, names: Iterable[str], reader: Key) -> dict[str, Blob]:
        """The blobs among these objects whose keys a head among them gives to that reader."""
        names = list(names)
        keys = {key for n in names if n in self._heads for key in self._keys_in(n, reader)}
        blobs = {name: self.blobs[name] for name in names if name in self.blobs}
        return {name: one for name, one in blobs.items() if one.key_id in keys}

    def restorable(self, names: Iterable[str], person: bytes, key: Key | None = None) -> set[Item]:
        """Of the team and of that person, by their recovery key unless another is given.

        An operation needs all that are before it in its log.
        """
        network = self._history.network
        scopes = network, team_scope(network), personal_scope(person)
        readable = self.readable(names, key or self._key_of(person))
        blobs = [one for one in readable.values() if one.scope in scopes]
        found = set[Item]()
        for run, items in sorted((r for one in blobs for r in one.runs), key=_first_seq):
            if run.first_seq == 1 or Item(run.parent) in found:
                found |= items
        return found

    def _key_of(self, person: bytes) -> Key:
        return _read_key(self._history.recovery_keys[person])

    def _keys_in(self, head: str, reader: Key) -> set[bytes]:
        if (head, reader.public) not in self._keys:
            self._keys[head, reader.public] = self._open(head, reader)
        return self._keys[head, reader.public]

    def _open(self, head: str, reader: Key) -> set[bytes]:
        try:
            self.signers[head], opened = sealing.read_letter(reader, self._heads[head], Head)
        except UnreadableError:  # It is for others, or is a letter of another kind.
            return set()
        secrets = {sealing.key_id(one.secret): one.secret for one in opened.keys}
        self._secrets.setdefault(opened.scope, {}).update(secrets)
        return set(secrets)


def _items(run: Run) -> frozenset[Item]:
    return frozenset(
        one for i in range(len(run)) for one in items_of(run.header(i), run.payload(i))
    )


def _first_seq(pair: tuple[Run, frozenset[Item]]) -> int:
    return pair[0].first_seq
