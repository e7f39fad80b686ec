"""What may be sent to one MemWal account. Nothing can be taken back, so the default is little."""

from dataclasses import dataclass

from lorelog import Entry
from lorelog.base.git import Folder
from lorelog.base.times import to_us
from lorelog.engine.roster.access import ME, TEAM
from lorelog.entries.checks import checked_repo
from lorelog.entries.filters import Filters
from lorelog.repos.never_share import NeverShare
from lorelog.secrets import find_secret

SINCE_US, TEAMMATES, DISCLOSED = "since", "teammates", "disclosed"  # keys in an account's state


@dataclass(frozen=True)
class MirrorConsent:
    personal: bool
    teammates: bool
    since_us: int
    never_share: tuple[str, ...]  # so that a change of the marks is a change of the consent

    def is_recent(self, entry: Entry) -> bool:
        return to_us(entry.created_at, 0) >= self.since_us

    def covers(self, entry: Entry, rule: NeverShare, *, is_mine: bool) -> bool:
        return (
            (entry.scope == TEAM or (entry.scope == ME and self.personal))
            and (self.teammates or is_mine)
            and not rule.on(entry.repo, entry.session)
            and not find_secret(entry.text)  # It may have been stored before the rule existed.
        )

    def reason_to_keep(
        self, query: str, filters: Filters, rule: NeverShare, folder: Folder | None
    ) -> str | None:
        """Why a query must not be sent, if so. `folder` is the one that it is asked in."""
        if filters.get("scope") == ME and not self.personal:
            return "a search of personal entries needs `lorelog engine on --include-me`"
        repos = filters.get("repos") or ()
        repos = [repos] if isinstance(repos, str) else repos
        named = map(checked_repo, (filters.get("repo"), *repos))
        if any(map(rule.on, named)) or (folder and rule.marks.at(folder)):
            return "the repository is marked never-share"
        return "the query looks like a secret" if find_secret(query) else None
