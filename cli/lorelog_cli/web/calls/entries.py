"""Finding entries, and showing one."""

from functools import partial

from lorelog import Excerpt, Filters, Hit, Memory
from lorelog_cli.display.entries import excerpt_as_json
from lorelog_cli.web.calls.call import PAGE_ITEMS, Call, PagedCall
from lorelog_cli.web.calls.shown import listed, whole


class Find(PagedCall, frozen=True):
    """The best matches or, with no query, the newest entries."""

    query: str = ""
    scope: str | None = None
    tags: tuple[str, ...] = ()
    repo: str | None = None
    author: str | None = None
    agent: str | None = None
    path: str | None = None
    since: str | None = None
    pinned: bool | None = None
    retired: bool | None = None
    contested: bool | None = None

    def answer(self, memory: Memory) -> object:
        only = Filters(
            scope=self.scope,
            tags=self.tags,
            repo=self.repo and memory.repos.meant(self.repo),
            author=self.author,
            agent=self.agent,
            path=self.path and memory.path_meant(self.path),
            since=self.since,
            pinned=self.pinned,
            retired=self.retired,
            contested=self.contested,
        )
        if not self.query.strip():
            return self.page_of(memory.list(limit=self.needed, **only), partial(listed, memory))
        hits = memory.recall(self.query, limit=PAGE_ITEMS, offset=self.start, **only)
        entries = iter(listed(memory, [hit.entry for hit in hits]))

        def shown(one: Hit | Excerpt) -> dict[str, object]:
            if isinstance(one, Excerpt):
                return excerpt_as_json(one)
            return next(entries) | {"is_weak": one.is_weak, "outdated_by": one.possibly_outdated_by}

        items = [*map(shown, hits.with_excerpts())]
        is_full = len(items) == PAGE_ITEMS
        after = self.start + PAGE_ITEMS
        has_more = is_full and bool(memory.recall(self.query, limit=1, offset=after, **only))
        return {"items": items, "start": self.start, "has_more": has_more, "notice": hits.notice}


class WarmUp(Call, frozen=True):
    """Load the model and the indexes, so that the first search does not wait for them."""

    def answer(self, memory: Memory) -> object:
        return memory.update_views_a_little()


class ShowEntry(Call, frozen=True):
    id: str

    def answer(self, memory: Memory) -> object:
        return whole(memory, [memory.get(self.id)])[0]


class EntryHistory(PagedCall, frozen=True, kw_only=True):
    id: str

    def answer(self, memory: Memory) -> object:
        versions = memory.history(self.id)[::-1]
        return self.page_of(versions) | {"entry": ShowEntry(self.id).answer(memory)}
