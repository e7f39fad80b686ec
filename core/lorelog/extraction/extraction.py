"""Turns waiting prompts into drafts and entries, each prompt once, whichever process comes first.

Finding facts takes no lock. They are kept in one transaction with the removal of their prompt, and
only if it still waits: so a forget that came in between is not undone.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import batched
from typing import TYPE_CHECKING

from lorelog import limits
from lorelog.base import paths, system
from lorelog.entries.store import EntryStore
from lorelog.errors import ExtractorError, StoreError
from lorelog.extraction.extractor import BUILTIN, load_extractor
from lorelog.sessions.authorship import Author, author_of
from lorelog.sessions.local_database import LocalDatabase
from lorelog.sessions.waiting import WaitingTurn

if TYPE_CHECKING:
    from lorelog.drafts.drafts import Drafts
    from lorelog.extraction.suggestions import Suggestions

_TURNS_PER_TRANSACTION = 200
_REMOTE_TURNS_PER_CALL = 24
_REMOTE_LOCK = ".extracting"


def extract_waiting(
    store: EntryStore, local: LocalDatabase, drafts: Callable[[], Drafts], *, remote: bool
) -> None:
    """Only with `remote` is an endpoint asked, and only then can this raise ExtractorError."""
    with suppress(StoreError):  # While the home is locked or cannot be written, prompts wait.
        with local.db.read():
            requests, turns = local.waiting.requests(), local.waiting.for_extractor()
        if not (requests or turns):
            return
        from lorelog.extraction.suggestions import Suggestions  # Most calls never need it.

        settings = store.settings.read()
        suggestions = Suggestions(store, local, drafts(), may_save=settings.extract == "auto")
        if requests and suggestions.has_room():
            suggestions.keep([(turn, []) for turn in requests])
        if not turns:
            return
        if settings.extract == "off":
            with local.db.write(patience_seconds=limits.ABSORB_WAIT_SECONDS):
                local.waiting.discard(turns)
        elif settings.extractor == BUILTIN:
            _extract_here(suggestions, turns)
        elif remote:
            with system.explained(store.home.folder):
                system.make_private_folder(folder := store.home.folder / paths.SPOOL)
                with system.claimed(folder / _REMOTE_LOCK) as is_only_sender:
                    if is_only_sender:
                        _extract_remotely(store, local, suggestions, turns[:_REMOTE_TURNS_PER_CALL])


def _extract_here(suggestions: Suggestions, turns: list[WaitingTurn]) -> None:
    extractor = load_extractor(BUILTIN)
    for batch in batched(turns, _TURNS_PER_TRANSACTION, strict=False):
        if suggestions.has_room():
            suggestions.keep([(turn, extractor.extract(turn.typed)) for turn in batch])


def _extract_remotely(
    store: EntryStore, local: LocalDatabase, suggestions: Suggestions, turns: list[WaitingTurn]
) -> None:
    for turn in turns:
        # An answer takes seconds, in which the user may withdraw their consent or forget a turn.
        settings = store.settings.read()
        if settings.extract == "off" or settings.extractor == BUILTIN or not suggestions.has_room():
            return
        with local.db.read():
            if not local.waiting.holds(turn):
                continue
        try:
            if settings.extract_remotely != settings.extractor:
                raise ExtractorError(
                    "the remote extractor may not be sent prompts yet; "
                    f"allow that with `lorelog extract {settings.extract}`"
                )
            is_others = author_of(turn) == Author.OTHER
            facts = [] if is_others else load_extractor(settings.extractor).extract(turn.typed)
        except ExtractorError as error:
            with local.db.write():
                local.waiting.note_failure(turn, str(error))
            raise
        suggestions.keep([(turn, facts)], limits.LOCK_WAIT_SECONDS)
