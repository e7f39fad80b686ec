"""Reviewing what a removed device wrote beyond its cutoff, which is quarantined until then."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import groupby

from lorelog.base.prefixes import only_match
from lorelog.engine.log.operation import Header, Kind, NewOperation
from lorelog.engine.roster.access import ROSTER
from lorelog.engine.roster.authority import Verdict
from lorelog.entries.content import EntryKind, Link, read_body
from lorelog.entries.store import EntryStore
from lorelog.entries.versions import read_revision
from lorelog.errors import InvalidInputError
from lorelog.limits import MIN_ID_PREFIX_CHARS

_WRITTEN = (EntryKind.ENTRY, EntryKind.EDIT)
_ABOUT_AN_ENTRY = (Kind.FORGET, EntryKind.RETIRE, EntryKind.UNRETIRE, EntryKind.CONFIRM)
_REVIEWABLE = {int(k): k.name.lower() for k in (*_WRITTEN, *_ABOUT_AN_ENTRY, EntryKind.LINK)}


@dataclass(frozen=True)
class Quarantined:
    """An operation that waits for a review."""

    id: str
    kind: str  # entry, edit, forget, retire, unretire, confirm, link or admission
    scope: str
    author: str
    device: str
    text: str | None  # what it would add or act on, if that is stored here


@dataclass(frozen=True)
class _Found:
    shown: Quarantined
    device: bytes
    header: Header | None  # none for an admission


class Reviews:
    def __init__(self, store: EntryStore) -> None:
        self._store = store

    def pending(self) -> list[Quarantined]:
        # Catching up can settle some, by forgetting the other end of a shared entry.
        with self._store.reading():
            return [found.shown for found in self._pending()]

    def decide(self, ids: Collection[str], *, accept: bool) -> list[Quarantined]:
        """Accepted operations are valid from now on. A rejected entry or edit is erased."""
        store = self._store
        with store.writing():
            pending = list(self._pending())
            by_id = {found.shown.id: found for found in pending}
            chosen = {f.shown.id: f for id in ids if (f := by_id.get(id) or _only(pending, id))}
            for (scope, device), group in groupby(sorted(chosen.values(), key=_place), _place):
                decided = list(group)
                decided_ids = [bytes.fromhex(found.shown.id) for found in decided]
                store.replica.membership.review(scope, device, decided_ids, accept=accept)
                written = [f.header for f in decided if f.header and f.header.kind != Kind.FORGET]
                if not accept:
                    # Edits made on top of these are rebased now, while they can still be compared.
                    store.catch_up()
                    forgets = [NewOperation(Kind.FORGET, target=header.ref) for header in written]
                    store.replica.append(store.access().scopes[scope], forgets)
        return [found.shown for found in chosen.values()]

    def _pending(self) -> Iterator[_Found]:
        access = self._store.access()
        for signed in access.roster.void_admissions:
            names = ", ".join(access.roster.handles[grant.device] for grant in signed.grants)
            who = access.display_names(signed.author)
            yield _Found(
                Quarantined(signed.id.hex(), "admission", ROSTER, *who, names), signed.author, None
            )
        for scope in (name for name in access.scopes if name != ROSTER):
            for header, payload in self._quarantined_in(access.scopes[scope]):
                kind, who = _REVIEWABLE[header.kind], access.display_names(header.log.device)
                text = self._text(header, payload)
                shown = Quarantined(header.ref.id.hex(), kind, scope, *who, text)
                yield _Found(shown, header.log.device, header)

    def _quarantined_in(self, scope: bytes) -> Iterator[tuple[Header, bytes]]:
        replica, cutoffs = self._store.replica, self._store.access().cutoffs
        for log in replica.runs.tips_in(scope):
            for run in replica.runs.after(log.id) if (scope, log.device) in cutoffs else ():
                for index in range(len(run)):
                    header = run.header(index)
                    if (
                        header.kind in _REVIEWABLE
                        and replica.authority.verdict(header) is Verdict.QUARANTINED
                        and not replica.ledger.is_forgotten(scope, header.target or header.ref)
                        and not replica.ledger.is_forgotten(scope, header.ref)
                    ):
                        yield header, run.payload(index)

    def _text(self, header: Header, payload: bytes) -> str | None:
        link = read_body(payload, Link) if header.kind == EntryKind.LINK else None
        target = header.target if header.kind in _ABOUT_AN_ENTRY else link and link.source
        if target:
            targets = self._store.replica.runs.read([target])
            return next((self._text(*t) for t in targets if t[0].kind in _WRITTEN), None)
        revision = read_revision(header, payload)
        return revision.content.text if revision else None


def _place(found: _Found) -> tuple[str, bytes]:
    return found.shown.scope, found.device


def _only(pending: list[_Found], id: str) -> _Found:
    prefix = id.strip().lower()
    if 0 < len(prefix) < MIN_ID_PREFIX_CHARS:
        raise InvalidInputError(
            f"an id needs at least {MIN_ID_PREFIX_CHARS} characters; give more of it"
        )
    matching = [found for found in pending if found.shown.id.startswith(prefix)]
    if_none = "no such operation waits for a review; see `lorelog review`"
    return only_match(matching, "operation", prefix, if_none=if_none)
