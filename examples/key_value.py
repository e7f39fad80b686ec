"""A replicated key-value map on the engine alone. The last writer wins, by a Lamport clock."""

import json
from tempfile import TemporaryDirectory

import trio

from lorelog.engine import Replica
from lorelog_replication import SyncNode


class Map:
    def __init__(self, replica: Replica) -> None:
        self.replica = replica

    def _writes(self) -> list[tuple[int, str, str, str]]:
        """Each one's clock, id, key and value, oldest first. Ids break ties alike everywhere."""
        decoded = ((one.id, json.loads(one.data)) for one in self.replica.read("team"))
        return sorted((clock, id, key, value) for id, (clock, key, value) in decoded)

    def items(self) -> dict[str, str]:
        return {key: value for _, _, key, value in self._writes()}

    def set(self, key: str, value: str) -> None:
        with self.replica.transaction():
            clock = max((clock for clock, *_ in self._writes()), default=0) + 1
            self.delete(key)
            self.replica.append(json.dumps([clock, key, value]).encode(), scope="team")

    def delete(self, key: str) -> None:
        """Its values are erased from every disk. One that is set elsewhere meanwhile stays."""
        self.replica.erase(*(id for _, id, written, _ in self._writes() if written == key))


async def main(one: Replica, two: Replica) -> None:
    async with (
        SyncNode(one).running(listen="127.0.0.1:0", gossip=False) as first,
        SyncNode(two).running(listen=False, gossip=False) as second,
    ):
        await second.join(await first.invite())
        Map(one).set("colour", "red")
        Map(two).set("colour", "blue")
        Map(two).set("size", "large")
        await second.sync()
        Map(one).delete("size")
        await second.sync()
    assert Map(one).items() == Map(two).items() in ({"colour": "red"}, {"colour": "blue"})
    print(Map(one).items())


if __name__ == "__main__":
    with TemporaryDirectory() as at, Replica.open(f"{at}/1") as one, Replica.open(f"{at}/2") as two:
        trio.run(main, one, two)
