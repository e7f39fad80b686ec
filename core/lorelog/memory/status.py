"""The state of a home, as far as this computer knows it. Nothing here is assumed of a peer."""

from collections import Counter
from dataclasses import dataclass

from lorelog.engine.log.difference import digest
from lorelog.engine.log.missing_bodies import BodyState
from lorelog.engine.log.operation import Ref
from lorelog.engine.peer_status import PeerStatus, PeerView, peer_views
from lorelog.engine.roster.access import ME, TEAM
from lorelog.entries.filters import Filter
from lorelog.entries.review import Reviews
from lorelog.entries.store import EntryStore
from lorelog.memory.parts import Parts
from lorelog.search.service import SearchService


@dataclass(frozen=True)
class Fork:
    """A log with several tips: its home was copied, or restored from a backup."""

    device: str
    scope: str
    branches: int


@dataclass(frozen=True)
class Status:
    """What a home holds, and how its search and its sync stand."""

    home: str
    author: str
    device: str
    device_id: str
    network: str
    entries: int
    entries_by_scope: dict[str, int]
    operations: int
    digests: dict[str, str]
    embedder: str
    unembedded: int
    serving: bool
    removed: bool  # from the network, as signed roster operations prove
    peers: list[PeerStatus]
    forks: list[Fork]
    refused: int  # bodies that this computer would not keep
    refused_by_rule: dict[str, int]
    wanted: int  # bodies that have not come yet
    damaged: int  # operations that wait for a good copy
    awaiting_review: int
    single_copy: int  # personal entries that no other device is known to hold
    erasure_pending: bool
    unchecked_files: list[str]  # beside the memory file; they may still hold forgotten text
    recovery_key_unsaved: bool
    must_upgrade: bool  # a peer speaks only a newer protocol


def status(parts: Parts, search_service: SearchService, namespace: str | None) -> Status:
    """Needs the store's `reading()`."""
    store = parts.store
    access = store.access()
    identity = access.identity
    author, device = access.display_names(identity.device)
    tips = {name: store.replica.runs.tips_in(scope) for name, scope in access.scopes.items()}
    peers = peer_views(store.replica)
    counts = store.count_by_scope(namespace)
    refusals = Counter(rule for _, rule in store.replica.ledger.missing_bodies.refusals())
    return Status(
        home=str(store.home.folder),
        author=author,
        device=device,
        device_id=identity.device.hex(),
        network=identity.network.hex(),
        entries=sum(counts.values()),
        entries_by_scope={TEAM: 0, ME: 0} | counts,
        operations=store.replica.runs.count(),
        digests={name: digest(logs.values()).hex() for name, logs in tips.items()},
        embedder=search_service.model or "keyword",
        unembedded=search_service.unembedded(),
        serving=store.home.is_served,
        removed=store.replica.membership.is_removed,
        peers=[peer.status() for peer in peers],
        forks=[
            Fork(access.display_names(log.device)[1], name, len(ends))
            for name, logs in tips.items()
            for log, ends in logs.items()
            if len(ends) > 1
        ],
        refused=refusals.total(),
        refused_by_rule=dict(refusals),
        wanted=store.replica.ledger.missing_bodies.counts().get(BodyState.WANTED, 0),
        damaged=store.replica.ledger.damage.count(),
        awaiting_review=len(Reviews(store).pending()),
        single_copy=_single_copies(store, peers, namespace or None),  # all that could be lost
        erasure_pending=parts.erasure_pending,
        unchecked_files=parts.file.unchecked_files,
        recovery_key_unsaved=store.replica.keyring.recovery_key(identity.person) is not None,
        must_upgrade=any(peer.known.upgrade == "us" for peer in peers),
    )


def _single_copies(store: EntryStore, peers: list[PeerView], namespace: str | None) -> int:
    only, now = Filter(scopes=(ME,), namespace=namespace), store.clock()
    siblings = [peer for peer in peers if store.access().is_mine(peer.known.device)]
    if not siblings:
        return store.count_by_scope(namespace).get(ME, 0)
    logs = store.replica.runs.tips_in(store.access().scopes[ME])
    log_ids = {store.replica.runs.number_of(log.id): log.id for log in logs}
    rows = [row for row in store.entries.newest_first(only) if row.is_current(now)]
    safe = (r for r in rows if any(s.holds(Ref(log_ids[r.log], r.seq, r.id)) for s in siblings))
    return len({row.content_key for row in rows} - {row.content_key for row in safe})
