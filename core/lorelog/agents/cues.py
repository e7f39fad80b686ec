"""Which facts bear on a cue: a prompt, a subagent's task, a file or a failed command.

Only current facts of the caller's repository and global ones are offered, and none in a namespace.
What a person wrote or confirmed comes first. As in the memory block, what a teammate's agent wrote
about no one repository is left out until a person confirms it. Sections of the repository's
documents come after the entries.

Nothing is stored here. `unasked.py` picks, in the hook, the offers that a context has not had.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from lorelog import limits
from lorelog.agents import doubts, entry_lines, recent_names
from lorelog.agents.unasked import FAILURE, FILE, TASK, Offer, Origin
from lorelog.base import git, paths
from lorelog.base.interleaving import in_turn
from lorelog.base.times import to_us
from lorelog.documents.documents import Documents, Found
from lorelog.entries import duplicates
from lorelog.entries.briefing_query import may_be_given
from lorelog.entries.entry import Entry, Hit
from lorelog.entries.filters import NO_NAMESPACE, Filter
from lorelog.entries.path_index import FactsAbout
from lorelog.entries.reader import Reader
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.errors import StoreError
from lorelog.repos.fact_files import with_file_checks
from lorelog.repos.repos import Repos
from lorelog.search.service import SearchService

if TYPE_CHECKING:
    from lorelog.search.embeddings import Known

_SPARE_HITS = 4  # for those that may not be given
_ANY_TASK = "Fix the failing tests of the billing service before the next release"


class Cues:
    """It looks at its repository once, so make one for each event."""

    def __init__(
        self,
        store: EntryStore,
        reader: Reader,
        search: SearchService,
        repos: Repos,
        documents: Documents | None,
    ) -> None:
        self._team: Cues | None = None
        self._documents = documents
        self._store, self._reader, self._search, self._repos = store, reader, search, repos

    def along_with(self, team: Cues) -> Cues:
        """Add the facts of a second team's home, which has no documents."""
        self._team = team
        return self

    @property
    def would_load_model(self) -> bool:
        return self._search.model is not None and not self._search.is_loaded

    def prepare(self) -> None:
        """Load the model and the index. It is worth it only in a process that stays running."""
        for by_meaning in (False, True):  # A prompt that comes meanwhile needs the keywords first.
            self.for_text(TASK, _ANY_TASK, by_meaning=by_meaning)

    def for_text(self, cue: str, text: str, *, by_meaning: bool) -> list[Offer]:
        """`cue` says whether the text is a prompt, a task or a failure."""
        most = 1 if cue == FAILURE else limits.MAX_FACTS_FOR_TEXT
        only = Filter(
            self._reader.scopes, repos=self._places, namespace=NO_NAMESPACE, retired=False
        )
        with self._store.reading():
            pass  # This brings the entries up to date with the logs, which a search does not.
        known: Known = {}
        hits = self._search.bearing_on(
            text, only, most + _SPARE_HITS, by_meaning=by_meaning, known=known
        )
        with self._store.db.read():
            allowed = may_be_given(self._store.db, [hit.entry.id for hit in hits])
        chosen = [hit for hit in hits if hit.entry.id in allowed]
        chosen = [hit for hit in chosen if cue != FAILURE or by_meaning or not hit.is_weak]
        # Weaker matches must not crowd out the best, whoever wrote them.
        chosen = chosen[:1] + sorted(chosen[1:], key=_precedence)[: most - 1]
        offers = self._offers(cue, [(hit, None) for hit in sorted(chosen, key=_precedence)])
        if self._team:
            offers = in_turn([self._team.for_text(cue, text, by_meaning=by_meaning), offers])[:most]
        if not self._documents:
            return offers
        with suppress(StoreError):
            # A hook drops those that its host has loaded, and keeps the best of the rest.
            sections = self._documents.bearing_on(text, most, known, by_meaning=by_meaning)
            sections = [one for one in sections if cue != FAILURE or not one.excerpt.is_weak]
            offers += (self._section(cue, None, one) for one in sections)
        return offers[:most] if cue == FAILURE else offers

    def for_files(self, files: Sequence[str], folder: str | None) -> list[Offer]:
        """A file always brings the same few, so that a wide folder's many facts cannot trickle in.

        The files are absolute, or relative to `folder`. Those outside the project bring nothing.
        """
        inside = self._within_project(files[: limits.MAX_CUE_FILES], folder)
        if not inside:
            return []
        places, now_us = [repo or "" for repo in self._places], self._store.clock()
        found = list[tuple[bool, Entry, str]]()
        with self._store.reading():
            for file in inside:
                tied = (FactsAbout(self._store.db, one, [file], now_us).apart() for one in places)
                named, wider = zip(*tied, strict=True)
                found += (
                    (False, e, file) for e in self._first(named, limits.MAX_FACTS_NAMING_FILE)
                )
                found += ((True, e, file) for e in self._first(wider, limits.MAX_FACTS_AROUND_FILE))
        newer = {
            file: doubts.outdated_by([_dated(e) for _, e, its in found if its == file], now_us)
            for file in inside
        }
        hits = [
            (is_wide, Hit(entry, 0, possibly_outdated_by=newer[file].get(entry.id)), file)
            for is_wide, entry, file in found
        ]
        hits.sort(key=lambda one: (one[0], _precedence(one[1])))
        offers = self._offers(FILE, [(hit, file) for _, hit, file in hits])
        if self._team:
            offers = in_turn([self._team.for_files(files, folder), offers])
        if not self._documents:
            return offers
        with suppress(StoreError):
            offers += (self._section(FILE, *one) for one in self._documents.tied_to(inside))
        return offers

    @cached_property
    def _places(self) -> tuple[str | None, ...]:
        """Entries have their repository's current name, so its former ones are not needed."""
        return tuple(dict.fromkeys((recent_names.here(self._repos), None)))

    def _within_project(self, files: Iterable[str], folder: str | None) -> list[str]:
        if not self._repos.folder:
            return []
        top, found = git.project_root(self._repos.folder), []
        for file in filter(str.isprintable, files):
            whole = Path(folder or top, Path(file).expanduser() if file[:2] == "~/" else file)
            path = os.path.relpath(Path(os.path.realpath(whole.parent), whole.name), top)
            if path.partition("/")[0] not in (".", "..") and len(path) <= limits.MAX_PATH_CHARS:
                found.append(path)
        return list(dict.fromkeys(found))

    def _first(self, tied: Sequence[FactsAbout], count: int) -> list[Entry]:
        """People's facts, and then those of each device's agents in turn."""
        rosters = self._store.access().rosters.values()
        devices = dict.fromkeys(device for roster in rosters for device in roster.devices)
        keys = [key for one in tied for key in one.content_keys(b"", count)]
        keys += in_turn(one.content_keys(device, count) for one in tied for device in devices)
        rows = filter(None, map(self._newest_with, dict.fromkeys(keys)))
        return self._reader.entries(islice(rows, count))

    def _newest_with(self, content_key: int) -> Row | None:
        alike = self._store.entries.with_content_key(content_key)
        current = duplicates.unexpired(reversed(alike), self._store.clock())
        seen = [row for row in current if self._reader.sees_scope(row.scope)]
        allowed = may_be_given(self._store.db, [row.id.hex() for row in seen])
        return next((row for row in seen if row.id.hex() in allowed), None)

    def _offers(self, cue: str, found: Sequence[tuple[Hit, str | None]]) -> list[Offer]:
        entries = with_file_checks(self._repos, [hit.entry for hit, _ in found])
        return [
            Offer(
                entry.id,
                to_us(entry.updated_at, 0),
                cue,
                file,
                entry_lines.line(entry, doubts=entry_lines.doubts_about(hit)),
            )
            for entry, (hit, file) in zip(entries, found, strict=True)
        ]

    def _section(self, cue: str, file: str | None, found: Found) -> Offer:
        excerpt = found.excerpt
        layer = excerpt.layer if excerpt.file == paths.INSTRUCTIONS else None
        changed_us = to_us(excerpt.created_at, 0)
        origin = Origin(found.files, layer, found.section, changed_us, found.is_governing)
        return Offer(excerpt.id, 0, cue, file, entry_lines.section_line(excerpt), tuple(origin))


def _precedence(hit: Hit) -> tuple[bool, bool]:
    """The lowest goes first: a person's before an agent's, but the possibly outdated last."""
    return bool(hit.possibly_outdated_by), not _is_persons(hit.entry)


def _dated(entry: Entry) -> doubts.Dated:
    is_in_mind = entry.pinned or bool(entry.retirements) or entry.confirmed
    return doubts.Dated(entry.id, entry.text, to_us(entry.updated_at, 0), is_in_mind)


def _is_persons(entry: Entry) -> bool:
    return entry.confirmed or not entry.last_agent
