"""What becomes of a request or a found fact: a draft, an entry, or nothing."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import nullcontext, suppress
from functools import cached_property
from typing import NamedTuple

from lorelog import limits
from lorelog.base.times import to_datetime
from lorelog.drafts.draft import Draft, Evidence, Source
from lorelog.drafts.drafts import Drafts
from lorelog.drafts.likeness import restatement
from lorelog.drafts.table import DraftTable
from lorelog.entries.content import EVIDENCE
from lorelog.entries.filters import NO_NAMESPACE, Filters
from lorelog.entries.reader import Reader
from lorelog.entries.store import EntryStore
from lorelog.errors import InvalidInputError, NotAllowedError
from lorelog.extraction.facts import Fact
from lorelog.sessions.authorship import Author, author_of
from lorelog.sessions.local_database import LocalDatabase
from lorelog.sessions.waiting import WaitingTurn


class Said(NamedTuple):
    """Where and when a prompt of a past transcript was typed."""

    agent: str
    session: str
    repo: str | None
    at_us: int


class Suggestions:
    def __init__(
        self, store: EntryStore, local: LocalDatabase, drafts: Drafts, *, may_save: bool
    ) -> None:
        self._store, self._local, self._drafts = store, local, drafts
        self._reader = Reader(store, NO_NAMESPACE)  # Prompts are in no namespace.
        self._may_save = may_save

    def has_room(self) -> bool:
        """While the list of drafts is full, prompts go on waiting."""
        with self._local.db.read():
            return DraftTable(self._local.db).count() < limits.MAX_DRAFTS

    def keep(
        self,
        found: Sequence[tuple[WaitingTurn, list[Fact]]],
        patience_seconds: float = limits.ABSORB_WAIT_SECONDS,
    ) -> None:
        """Deal with turns, given the facts in each, and erase them."""
        local = self._local
        fruitful = [
            (turn, [fact for fact in facts if not self._is_known(fact, turn)], author)
            for turn, facts in found
            if (facts or turn.asked) and (author := author_of(turn)) != Author.OTHER
        ]
        left = {turn.number: turn for turn, _ in found}
        # A forget takes the two locks in this order too, so the two cannot deadlock.
        with (
            self._store.db.write(patience_seconds=patience_seconds) if fruitful else nullcontext(),
            local.db.write(patience_seconds=patience_seconds),
        ):
            for turn, facts, author in fruitful:
                if not self.has_room():
                    del left[turn.number]
                elif local.waiting.holds(turn):
                    self._keep_one(turn, facts, author)
            local.waiting.discard(left.values())

    def suggest_past(
        self, said: Said, fact: Fact, source: Source, grounds: Collection[str]
    ) -> bool:
        """Make a draft, and never an entry. False if it is known, or was suggested before."""
        if self._is_known(fact, said):
            return False
        repo = said.repo if fact.about_repository else None
        return bool(self._suggest(fact.text, fact.quote, source, said, repo, grounds))

    def _keep_one(self, turn: WaitingTurn, facts: list[Fact], author: Author) -> None:
        for text in turn.asked:
            self._suggest(text, text, Source.PROMPT, turn, turn.repo)
        for fact in facts:
            repo = turn.repo if fact.about_repository else None
            draft = self._suggest(fact.text, fact.quote, Source.EXTRACTION, turn, repo)
            is_placed = bool(repo) == fact.about_repository
            is_sure = author == Author.USER and turn.may_save and self._may_save and is_placed
            # What another repository's entry says may have been recalled and pasted.
            is_sure = is_sure and not self._is_in_entries(fact, self._entries)
            # A draft of the same text from another source is still the user's to decide on.
            if draft and is_sure and draft.source == Source.EXTRACTION:
                with suppress(NotAllowedError):  # A removed device cannot write. The draft stays.
                    self._drafts.approve(draft.id)

    def _suggest(
        self,
        text: str,
        quote: str,
        source: Source,
        turn: WaitingTurn | Said,
        repo: str | None,
        grounds: Collection[str] = (),
    ) -> Draft | None:
        """With the session and time of its turn, so that forgetting it erases that turn."""
        with suppress(InvalidInputError, NotAllowedError):  # a secret, or no room after all
            return self._drafts.suggest(
                text,
                source,
                evidence=[Evidence(quote, turn.session)],
                grounds=grounds,
                agent=turn.agent,
                session=turn.session,
                repo=repo,
                created_at=to_datetime(turn.at_us),
            )
        return None

    def _is_known(self, fact: Fact, turn: WaitingTurn | Said) -> bool:
        """Recalled text that came back in a prompt, or what the agent has saved since."""
        later = Filters(session=turn.session, since=to_datetime(turn.at_us + 1))
        with self._store.reading():
            here = turn.repo and self._store.projection.aliases.known().current(turn.repo)
            since = self._reader.entries(self._reader.shown(self._reader.filter(later), None))
        if self._is_in_entries(fact, {None, here}):
            return True
        saved = (entry.text for entry in since if EVIDENCE not in entry.metadata)
        return any(restatement(text, fact.text) for text in saved)

    def _is_in_entries(self, fact: Fact, repos: Iterable[str | None]) -> bool:
        # As whole words: "I prefer Java" is not in "I prefer JavaScript".
        quote = re.compile(re.escape(_folded(fact.quote).rstrip(".!")) + r"(?![\w+#])")
        return any(quote.search(self._entries.get(repo, "")) for repo in repos)

    @cached_property
    def _entries(self) -> dict[str | None, str]:
        """Each repository's, as one text."""
        now, texts = self._store.clock(), defaultdict[str | None, list[str]](list)
        with self._store.reading():
            rows = self._store.entries.columns_after(0, "repo", "text", "expires_us", "namespace")
            for repo, text, until, namespace in rows:
                if namespace is None and (until is None or until > now):
                    texts[repo].append(text)
        return {repo: _folded("\0".join(own)) for repo, own in texts.items()}


def _folded(text: str) -> str:
    return text.lower().replace("\n", " ")
