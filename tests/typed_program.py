# pyright: strict, reportUnnecessaryTypeIgnoreComment=true
"""A user's program, which `just check` type-checks and nothing runs. It uses every public name.

`assert_type` fails on `Any`. Each `type: ignore` marks a mistake that a checker must catch, since
an unneeded one is an error.
"""

from typing import assert_type

import lorelog
from lorelog import (
    Activity,
    AmbiguousError,
    ArchiveError,
    AsyncMemory,
    Change,
    Changes,
    DamagedError,
    Details,
    DocumentExcerpt,
    Draft,
    Embedder,
    EmbedderError,
    Entry,
    Excerpt,
    ExtractorError,
    Filters,
    Finding,
    Forgotten,
    Hit,
    Hits,
    InvalidInputError,
    LorelogError,
    Memory,
    NotAllowedError,
    NotFoundError,
    PeerStatus,
    Quarantined,
    Retirement,
    SecretError,
    Status,
    StoreError,
    SyncError,
    Team,
    Version,
    embedder_name,
    load_embedder,
)
from lorelog.engine import Change as OperationChange
from lorelog.engine import Member, Network, Operation, Replica, Subscription
from lorelog.integrations.langgraph import LorelogStore
from lorelog_replication import (
    Archive,
    AsyncNode,
    BackgroundNode,
    Node,
    PeerResult,
    SyncNode,
    SyncReport,
    create_reader_key,
    repair,
    restore,
)


def blocking(details: Details, changes: Changes, filters: Filters) -> None:
    embedder = assert_type(load_embedder("local", download=False), Embedder | None)
    assert_type(embedder_name("local"), str | None)
    with Memory.open("home", embedder=embedder) as memory, BackgroundNode.open(memory) as node:
        entry = assert_type(memory.remember("A fact", **details), Entry)
        assert_type(memory.edit(entry.id, **changes).retirements[0], Retirement)
        hits = assert_type(memory.recall("fact", **filters), Hits)
        assert_type(hits[0], Hit)
        excerpt = assert_type(hits.excerpts[0], Excerpt)
        if isinstance(excerpt, DocumentExcerpt):
            assert_type(excerpt.path, str)
        assert_type(memory.history(entry.id), list[Version])
        assert_type(memory.activity(), list[Activity])
        assert_type(memory.tidy()[0], Finding)
        assert_type(memory.propose("A guess"), Draft | None)
        assert_type(memory.teams.list(), list[Team])
        assert_type(memory.network.peers(), list[PeerStatus])
        assert_type(memory.network.reviews.pending(), list[Quarantined])
        assert_type(memory.changes().get(0), Change | None)
        assert_type(LorelogStore(memory).list_namespaces(), list[tuple[str, ...]])
        assert_type(node.sync().reached, list[PeerResult])
        node.sync(adress="host")  # type: ignore[call-arg]

        with Archive.open(memory, "storage") as archive:
            archive.flush()
        restore(memory, assert_type(create_reader_key(memory, "ci").key, str), "storage")
    assert_type(repair("home").waiting, list[str])
    print(lorelog.Memroy)  # type: ignore[attr-defined]


async def awaiting() -> None:
    async with AsyncMemory.open("home", namespace="ann") as memory, AsyncNode.open(memory) as node:
        entry = assert_type(await memory.remember("A fact", tags=["ops"]), Entry)
        assert_type(await memory.recall("fact", limit=3), Hits)
        assert_type(await memory.list(scope="team"), list[Entry])
        assert_type(await memory.get_by_key("city"), Entry | None)
        assert_type(await memory.forget(entry.id), Forgotten)
        assert_type(await memory.transaction(lambda blocking: blocking.status()), Status)
        assert_type(await node.join(await node.invite(device=True)), SyncReport)
        async with memory.changes() as changes:
            async for change in changes:
                assert_type(change, Change)
        await memory.remember("A fact", tgas=["ops"])  # type: ignore[call-arg]
        await memory.recall("fact", limit="3")  # type: ignore[arg-type]
    assert_type(await AsyncMemory.open(), AsyncMemory)
    AsyncMemory.open(namespace=1)  # type: ignore[arg-type]

    async with Node.open(memory.blocking) as own:
        assert_type(await own.leave(), bool)


async def engine() -> None:
    with Replica.open("folder") as replica:
        replica.erase(assert_type(replica.append(b"bytes", scope="team"), Operation).id)
        assert_type(assert_type(replica.network, Network).members(), list[Member])
        for change in assert_type(replica.subscribe(), Subscription):
            assert_type(change, OperationChange)
        async with SyncNode(replica).running() as node:
            assert_type(await node.sync(), SyncReport)


ERRORS: list[type[LorelogError]] = [
    AmbiguousError,
    ArchiveError,
    DamagedError,
    EmbedderError,
    ExtractorError,
    InvalidInputError,
    NotAllowedError,
    NotFoundError,
    SecretError,
    StoreError,
    SyncError,
]
