"""Finding and changing entries.

Each entry is sent with a `seen` mark of its text and scope. An edit, share or forget brings the
mark back, and is refused if the entry has changed in between.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256

from lorelog import Entry, Filters, Memory
from lorelog_cli.display.erasure import erasure_notice
from lorelog_cli.display.text import clipped
from lorelog_cli.web.calls.call import Call, PagedCall, StaleViewError

LISTED_CHARS = 600


class Find(PagedCall, frozen=True):
    """The best matches or, with no query, the newest entries."""

    query: str = ""
    scope: str | None = None
    pinned: bool | None = None
    tag: str | None = None
    repo: str | None = None
    author: str | None = None

    def answer(self, memory: Memory) -> object:
        tags = [self.tag] if self.tag else None
        only = Filters(
            scope=self.scope, pinned=self.pinned, tags=tags, repo=self.repo, author=self.author
        )
        if not self.query.strip():
            return self.page_of(memory.list(limit=self.needed, **only), listed)
        # Excerpts take places from entries, and would make a full page look like the last.
        hits = memory.recall(self.query, limit=2 * self.needed, **only)
        return self.page_of([hit.entry for hit in hits], listed) | {"notice": hits.notice}


class WarmUp(Call, frozen=True):
    """Load the model and the indexes, so that the first search does not wait for them."""

    def answer(self, memory: Memory) -> object:
        return memory.update_views_a_little()


class ShowEntry(Call, frozen=True):
    id: str

    def answer(self, memory: Memory) -> object:
        return whole(memory.get(self.id))


class EntryHistory(PagedCall, frozen=True, kw_only=True):
    id: str

    def answer(self, memory: Memory) -> object:
        versions = memory.history(self.id)[::-1]
        return self.page_of(versions) | {"entry": whole(memory.get(self.id))}


class Contested(PagedCall, frozen=True):
    def answer(self, memory: Memory) -> object:
        return self.page_of(memory.contested(), whole)


class Remember(Call, frozen=True):
    text: str
    scope: str = "me"
    tags: str = ""
    repo: str | None = None

    def answer(self, memory: Memory) -> object:
        named = (self.repo or "").strip()
        repo = memory.repos.meant(named) if named else None
        return listed(memory.remember(self.text, scope=self.scope, tags=self.tags, repo=repo))


class Pin(Call, frozen=True):
    id: str
    pinned: bool

    def answer(self, memory: Memory) -> object:
        return listed(memory.edit(self.id, pinned=self.pinned))


class _AboutSeen(Call, frozen=True):
    id: str
    seen: str

    @contextmanager
    def unchanged(self, memory: Memory) -> Iterator[None]:
        """One transaction, so that no write slips in between the check and the change."""
        with memory.transaction():
            if _mark(memory.get(self.id)) != self.seen:
                raise StaleViewError("this entry has changed meanwhile; look at it again first")
            yield


class EditEntry(_AboutSeen, frozen=True):
    text: str | None = None
    tags: tuple[str, ...] = ()
    untag: tuple[str, ...] = ()

    def answer(self, memory: Memory) -> object:
        with self.unchanged(memory):
            return listed(memory.edit(self.id, self.text, tags=self.tags, untag=self.untag))


class Share(_AboutSeen, frozen=True):
    def answer(self, memory: Memory) -> object:
        with self.unchanged(memory):
            return listed(memory.share(self.id)[0])


class OtherAuthors(Call, frozen=True):
    """The teammates whose entries a forget would erase, for the question before it."""

    id: str

    def answer(self, memory: Memory) -> object:
        return [entry.author for entry in memory.check_forget(self.id)]


class ForgetEntry(_AboutSeen, frozen=True):
    def answer(self, memory: Memory) -> object:
        with self.unchanged(memory):
            memory.forget(self.id)
        return erasure_report(memory)


def erasure_report(memory: Memory) -> dict[str, str | None]:
    notice = erasure_notice(memory.unchecked_files)
    return {"notice": notice if memory.erasure_pending else None}


def whole(entry: Entry) -> dict[str, object]:
    return entry.to_json() | {"seen": _mark(entry)}


def listed(entry: Entry) -> dict[str, object]:
    """An entry for a list, without the parts that can be large."""
    shown = {k: value for k, value in whole(entry).items() if k not in ("metadata", "conflicts")}
    text = clipped(entry.text, LISTED_CHARS)
    return shown | {"text": text, "is_clipped": text != entry.text}


def _mark(entry: Entry) -> str:
    return sha256(f"{entry.scope} {entry.contested} {entry.text}".encode()).hexdigest()
