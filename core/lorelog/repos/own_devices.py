"""Which repositories the person's other computers have given to a second team.

Each computer writes its whole list to the personal log whenever that changes. The lists assign
nothing, since this computer may not be in those teams, or may have other names for them. They only
keep it from giving the first team what the person has said belongs to another.
"""

from collections.abc import Mapping
from contextlib import suppress

from lorelog.base.encoding import Record, encode
from lorelog.base.paths import FIRST_TEAM
from lorelog.base.times import MAX_US
from lorelog.engine.log.operation import NewOperation
from lorelog.engine.roster.access import ME
from lorelog.entries.content import EntryKind, Label, Moment, read_body
from lorelog.entries.store import EntryStore
from lorelog.errors import NotAllowedError, StoreError
from lorelog.repos.assignments import Assignments


class Assigned(Record, frozen=True):
    teams: dict[Label, Label]  # by repository
    at_us: Moment  # later than that of the same device's previous list


def tell(store: EntryStore) -> None:
    """Write this computer's list if it has changed. If that fails, a later call tries again."""
    if not store.home.first:
        with suppress(StoreError, NotAllowedError):
            _tell(store, Assignments(store.settings.read().team_repos).teams)


def _tell(store: EntryStore, teams: Mapping[str, str]) -> None:
    second = {repo: team for repo, team in teams.items() if team != FIRST_TEAM}
    with store.db.read():
        last = _latest(store).get(store.access().identity.device, Assigned({}, 0))
    if second != last.teams:
        body = Assigned(second, min(max(store.clock(), last.at_us + 1), MAX_US))
        with store.writing():
            operation = NewOperation(EntryKind.ASSIGNMENTS, encode(body))
            store.replica.append(store.access().scopes[ME], [operation])


def assigned_elsewhere(store: EntryStore) -> dict[str, str]:
    """By repository, its team as another of the person's computers calls it."""
    with store.db.read():
        own, lists = store.access().identity.device, _latest(store)
    others = (one for device, one in lists.items() if device != own)
    return {repo: team for one in others for repo, team in one.teams.items()}


def _latest(store: EntryStore) -> dict[bytes, Assigned]:
    """By device. It needs an open transaction."""
    replica = store.replica
    headers = replica.ledger.headers.of_kind(store.access().scopes[ME], EntryKind.ASSIGNMENTS)
    refs = (header.ref for header in headers if replica.authority.has_effect(header))
    lists = [
        (header.log.device, body)
        for header, payload in replica.runs.read(refs)
        if (body := read_body(payload, Assigned))
    ]
    return dict(sorted(lists, key=lambda one: one[1].at_us))
