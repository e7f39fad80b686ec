"""Which drafts go with a forgotten entry or session. All need a transaction on `local.db`."""

from collections.abc import Collection
from functools import cache

from lorelog.drafts.draft import DraftDecision, Source
from lorelog.drafts.table import DraftTable, StoredDraft
from lorelog.entries.store import EntryStore, Erased
from lorelog.sessions.capture import WRITE_CALLS
from lorelog.sessions.copies import Copies
from lorelog.sessions.local_database import LocalDatabase
from lorelog.sessions.recorder import FORGET_CALL, Recorder

_FROM_SESSIONS = (Source.PROMPT, Source.EXTRACTION, Source.LESSON)


def discard_copies(local: LocalDatabase, erased: Erased, copies: Copies) -> None:
    """Discard the requests about forgotten entries, and the drafts that repeat their texts.

    The same words in another namespace are someone else's, so a draft there stays. Captured
    sessions lose their copies whatever the entry's namespace, and so do the drafts that quote them.
    So do requests about an entry, which are stored in no namespace.
    """
    table, texts, ids = DraftTable(local.db), erased.texts_by_namespace, set(erased.ids)
    copies_in = cache(lambda namespace: Copies(texts[namespace]) if len(texts) > 1 else copies)

    def is_copy(draft: StoredDraft) -> bool:
        if draft.entry or (not draft.namespace and draft.source in _FROM_SESSIONS):
            return any(map(copies.is_in, draft.texts()))
        return draft.namespace in texts and any(
            map(copies_in(draft.namespace).is_in, draft.texts())
        )

    table.discard(gone := [one for one in table.all() if one.entry in ids or is_copy(one)])
    for draft in gone:
        if draft.source == Source.WORKSPACE:  # The workspace would otherwise offer it again.
            table.add_verdict(DraftDecision(draft.id, keep=False))
    for namespace, own in texts.items():
        table.erase_dismissals(own, namespace)


def discard_from_sessions(store: EntryStore, local: LocalDatabase, ids: Collection[str]) -> None:
    """Discard the drafts that quote one of these sessions, or were made in one."""
    table, gone = DraftTable(local.db), set(ids)
    table.discard(draft for draft in table.all() if sessions_of(store, local, draft) & gone)
    table.note_grounds([*map(table.ground_of, ids)])


def sessions_of(store: EntryStore, local: LocalDatabase, draft: StoredDraft) -> set[str]:
    """An MCP server may not know its session, which is then told from the captured calls."""
    made_in, agent = draft.details.get("session"), draft.details.get("agent")
    if made_in is None and agent and draft.source == Source.AGENT:
        calls = (*WRITE_CALLS, FORGET_CALL)
        made_in = Recorder(store, local).session_that_wrote(agent, draft.created_us, calls)
        candidates = local.sessions.open_at(agent, draft.created_us)
        if made_in is None and len(candidates) == 1:
            made_in = candidates[0]
    return set(filter(None, (made_in, *(quote.session for quote in draft.evidence))))
