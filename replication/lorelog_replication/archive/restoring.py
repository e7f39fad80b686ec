"""From a recovery key and a storage alone to a computer that is its person's and has everything.

The key opens the heads, which give the keys to the roster's blobs. The roster shows, by a
credential that only this person's devices could have signed, that they belong to that network. The
key then admits this computer, and an ordinary pull does the rest.
"""

from collections.abc import Iterator
from contextlib import ExitStack, suppress

from lorelog import ArchiveError, InvalidInputError, Memory, NotAllowedError
from lorelog.engine.log.keys import Key
from lorelog.engine.log.run import Run
from lorelog.engine.replica import Replica
from lorelog.engine.roster import recovery_key as spelling
from lorelog.engine.roster.access import ME
from lorelog.errors import EmbedderError, InvalidOperationError
from lorelog.memory.internals import exchange_of, parts_of, replica_of
from lorelog.search.embedders import without_hash
from lorelog_replication.archive import blob, problems, sealing, snapshots
from lorelog_replication.archive.archive import Archive, StorageSpec
from lorelog_replication.archive.head_table import Head, SeenHead
from lorelog_replication.archive.object_layout import HEADS, ObjectLayout, blobs_of, readable
from lorelog_replication.archive.puller import Progress, admissible
from lorelog_replication.archive.reader_groups import EARLIER
from lorelog_replication.archive.reports import Restored
from lorelog_replication.archive.schedule import Step
from lorelog_replication.archive.sealing import UnreadableError
from lorelog_replication.archive.shared_vectors import SharedVectors
from lorelog_replication.archive.snapshots import Snapshot
from lorelog_replication.archive.vectors import BoxedVectors
from lorelog_replication.storages.cid import is_cid

Signed = tuple[bytes, Head]  # with the device that signed it


def restore(
    memory: Memory,
    key: str,
    storage: StorageSpec,
    *,
    snapshot: str | None = None,
    include_me: bool = False,
    progress: Progress | None = None,
) -> Restored:
    """What this computer has already stays, and its personal entries become that person's.

    `snapshot` is a CID, all of whose contents must come. The default is the newest, if any.
    The storage becomes the home's archive. It gets personal entries if it had some or `include_me`.
    """
    recovery, replica = spelling.read(key), replica_of(memory)
    if snapshot is not None and not is_cid(snapshot := snapshot.strip().lower()):
        raise InvalidInputError("that is not a snapshot's CID; `archive snapshot` printed one")
    parts_of(memory).file.look()  # now, since personal entries may get new ids
    opened = Archive.open(memory, storage, include_me=include_me or None)
    with opened as archive, ExitStack() as lock:
        archive.check_is_only_one()  # first, since locking another storage empties the state
        lock.enter_context(archive.lock())
        layout, found = archive.layout, list[str]()
        if snapshot:
            named = {snapshot: _given(layout, recovery, snapshot)}
        else:
            named = _pointed_at(layout, recovery, found)
        parts = [(device, part) for device, one in named.values() for part in one.parts]
        listed = dict(readable(layout.read_letters(layout.list(HEADS), recovery, Head)))
        heads = [*parts, *listed.values()]
        _enter(replica, layout, recovery, parts if snapshot else heads, [head for _, head in heads])
        _adopt(archive, parts, listed)
        report = archive.archive_pass(Step.THOROUGH, progress=progress)
        roster = replica.read_access().roster
        is_trusted = {cid: snapshot or roster.is_active(by) for cid, (by, _) in named.items()}
        snapshot = next(filter(is_trusted.get, named), None)
        vectors = _hold_to(archive, *named[snapshot], found) if snapshot else 0
        vectors += SharedVectors(archive).take()
        archive.state.note(snapshot=snapshot)
    author = memory.network.own_names()[0]
    return Restored(author, report.received, snapshot, vectors, report.problems + found)


def would_change_hands(memory: Memory, key: str) -> bool:
    """Whether this computer has personal entries that a restore would make another person's."""
    is_other = spelling.read(key).public != replica_of(memory).read_access().identity.person
    return is_other and any(
        memory.list(limit=1, scope=ME, all_namespaces=True, retired=retired)
        for retired in (False, True)
    )


def _given(layout: ObjectLayout, recovery: Key, cid: str) -> tuple[bytes, Snapshot]:
    try:
        return snapshots.read(layout, recovery, cid)
    except UnreadableError as error:
        raise ArchiveError(f"{error}; check the CID and the key, or leave the CID out") from None


def _pointed_at(
    layout: ObjectLayout, recovery: Key, found: list[str]
) -> dict[str, tuple[bytes, Snapshot]]:
    named = {}
    for _, _, pointer in snapshots.pointers(layout, recovery, recovery.public, found):
        try:
            named[pointer.snapshot] = snapshots.read(layout, recovery, pointer.snapshot)
        except UnreadableError as error:
            found.append(f"{error}, so the blobs were read without it")
    return named


def _enter(
    replica: Replica, layout: ObjectLayout, recovery: Key, claims: list[Signed], heads: list[Head]
) -> None:
    access, person = replica.read_access(), recovery.public
    claims = _likeliest_first(claims, person)
    if not claims:
        raise ArchiveError(
            f"nothing in {layout.storage.name} is for that recovery key; check the key and the "
            "storage, and that you have not been removed from the team"
        )
    if access.identity.person == person and any(
        head.network == access.identity.network for _, head in claims
    ):
        with replica.db.read():
            return replica.membership.require_active()
    if not access.alone:
        raise NotAllowedError("this computer is in a network already; run `lorelog leave` first")
    refusal: Exception | None = None
    for network in dict.fromkeys(head.network for _, head in claims):
        network_epoch = max(
            (h.network_epoch for _, h in claims if (h.network, h.person) == (network, person)),
            default=0,
        )
        runs = _roster(layout, network, heads)
        try:
            return replica.enter(
                network, person, network_epoch, _admitting(replica, recovery, network, runs)
            )
        except (InvalidOperationError, NotAllowedError) as error:
            refusal = refusal or error
    raise ArchiveError(
        "that key's person is not in the archived roster: they have left or been removed, or a "
        "blob of it is missing; ask a member for an invite, and use `lorelog join --recovery-key`"
    ) from refusal


def _likeliest_first(claims: list[Signed], person: bytes) -> list[Signed]:
    """This person's before a teammate's, and the newest first.

    But a computer that has left the others never comes first, since it may have been stolen.
    """
    staying = {device for device, head in claims if head.scope == head.network}

    def rank(claim: Signed) -> tuple[bool, bool, int]:
        _, head = claim
        return head.person != person, not staying.isdisjoint(head.left_behind), -head.written_us

    return sorted(claims, key=rank)


def _adopt(archive: Archive, parts: list[Signed], listed: dict[str, Signed]) -> None:
    """Make it the home's archive, with the keys and the heads that the recovery key has opened.

    This device cannot open those heads itself, and they tell a pull what it must find.
    """
    access, table = archive.replica.read_access(), archive.state.heads
    personal = access.scopes[ME]

    def is_ours(by: bytes, head: Head) -> bool:
        """A computer that has left this person's others has a new key, and is not ours."""
        return head.scope != personal or by in access.roster.devices

    ours = [head for by, head in (*parts, *listed.values()) if is_ours(by, head)]
    if not archive.replica.home.first:  # A second team's archive gets no personal entries.
        archive.include_me |= any(head.scope == personal for head in ours)
    archive.adopt()
    with archive.state.db.write():
        for head in ours:
            table.add_keys(head.scope, head.keys)
        for name, signed in listed.items():
            if is_ours(*signed):
                table.note(SeenHead(name, *signed))


def _roster(layout: ObjectLayout, network: bytes, heads: list[Head]) -> list[Run]:
    secrets = {
        sealing.key_id(key.secret): key.secret
        for h in heads
        if h.scope == network
        for key in h.keys
    }
    each = layout.read_each(
        layout.list(blobs_of(network)), lambda data: blob.unpack(data, secrets, network)
    )
    return [run for _, runs in readable(each) for run in runs]


def _admitting(replica: Replica, recovery: Key, network: bytes, runs: list[Run]) -> Iterator[Run]:
    """The roster, and then the event that admits this computer, which must come after all of it."""
    with replica.db.read():
        application = replica.admission.apply_by_recovery(network, recovery)

    def each() -> Iterator[Run]:
        yield from admissible(replica, runs)
        yield replica.admission.self_admission(recovery, application)

    return each()


def _hold_to(archive: Archive, writer: bytes, snapshot: Snapshot, found: list[str]) -> int:
    """Check that all that it names has come, and take in its vectors. Returns for how many."""
    replica, embedding = archive.replica, snapshot.embedding
    scopes = {group.name: group.scope for group in archive.groups() if group.name != EARLIER}
    with replica.db.read():
        access = replica.access()
        for name, scope in scopes.items():
            tips = (tip for part in snapshot.parts if part.scope == scope for tip in part.tips)
            found += [] if all(map(replica.runs.holds, tips)) else [problems.of_snapshot(name)]
    memory, exchange = archive.memory, exchange_of(archive.memory)
    model = memory.status().embedder
    if embedding is None or embedding.model not in (model, without_hash(model)):
        return 0
    # A name with no hash may stand for other files, which is no fault of the snapshot's writer.
    sender = writer if embedding.model == model else embedding.model.encode()
    with suppress(EmbedderError), exchange.receiving():  # With no model, nothing can check them.
        vectors = BoxedVectors(memory, embedding.model, scopes.values())
        parts = snapshots.vector_parts(archive.layout, access.identity.person, embedding, found)
        return 0 if exchange.is_refused(sender) else vectors.take_in(parts, sender, model)
    return 0
