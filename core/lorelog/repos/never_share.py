"""What this computer's settings keep from the team. Every write to the team is checked here."""

from collections.abc import Iterable

from lorelog.entries.store import EntryStore
from lorelog.errors import NotAllowedError
from lorelog.repos.marks import Marks


class NeverShare:
    """It reads the settings once, so make one for each check or batch."""

    def __init__(self, store: EntryStore) -> None:
        self._visited_repos = store.visited_repos
        self._settings = store.settings.read()
        known = first = None
        if self._settings.never_share:
            with store.db.read():
                known = store.projection.aliases.known()
            first = store.first_names()
        self.marks = Marks(self._settings.never_share, known, first)

    def on(self, repo: str | None, session: str | None = None) -> list[str]:
        """The marks that hold for an entry.

        One that names no repository may still have come from one: it is held by the marks of every
        repository that its session worked in.
        """
        if repo or not (session and self.marks):
            return self.marks.on(repo)
        return [mark for one in self._visited_repos(session) for mark in self.marks.on(one)]

    def require_none(self, marks: Iterable[str] = ()) -> None:
        """Refuse a write to the team if any mark holds for it, or if all such writes are off."""
        if not self._settings.team:
            raise NotAllowedError(
                "team writes are off on this computer; keep it personal, or run `lorelog team on`"
            )
        if mark := min(marks, default=None):
            raise NotAllowedError(
                f"{mark} is marked never-share; keep it personal, or run `lorelog repo allow-share`"
            )

    def require_move(self, marks: list[str], to: str | None) -> None:
        """Refuse to move an entry that these marks hold for to where none would."""
        if marks and not self.on(to):
            raise NotAllowedError(
                f"{min(marks)} is marked never-share, and its entries cannot leave it; "
                "run `lorelog repo allow-share` first"
            )
