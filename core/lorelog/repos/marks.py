"""Which repositories a list of marks, such as `never_share`, holds for. In doubt a mark holds."""

from lorelog.base import git
from lorelog.base import repo_names as names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from lorelog.entries.repo_table import Names


class Marks:
    """It needs no transaction. `known` is None for a home that has no database yet."""

    def __init__(
        self, marked: Iterable[str], known: Names | None, first: Names | None = None
    ) -> None:
        """`first` is what the first home knows, if `known` is of a second team's home."""
        self._marked = {mark: names.repository_name(mark) for mark in marked if mark.strip()}
        self._known = known
        self._first = Marks(self._marked, first) if first else None
        self._answers: dict[str, list[str]] = {}

    def __bool__(self) -> bool:
        return bool(self._marked)

    def on(self, repo: str | None) -> list[str]:
        """The marks, as they are stored, that hold for a repository under any of its names."""
        if not (repo and self._marked):
            return []
        if repo not in self._answers:
            self._answers[repo] = self._matching([repo], git.Config(None))
        return self._answers[repo] + (self._first.on(repo) if self._first else [])

    def on_clone(self, clone: git.Clone) -> list[str]:
        """Also by its other remotes, by what it was cloned from, and by its earlier names."""
        if not self._marked:
            return []
        own = [clone.name, *clone.remotes, *clone.remotes.values()]
        if self._known and (seen := self._known.clones.get(clone.key)):
            own += [seen.name, *self._known.former.get(clone.key, ())]
        source = clone.source and clone.config.name_of(clone.source)
        # Projects made from one template share its root commit. So that counts only while no other
        # clone is known to be the one that was meant.
        roots = [
            mark
            for mark, name in self._marked.items()
            if name.startswith(names.COMMIT) and name == clone.root
            if not (self._known and self._known.clones_called(name))
        ]
        if source and not names.is_template_of(source, clone.name):
            own.append(source)
        also = self._first.on_clone(clone) if self._first else []
        return list(dict.fromkeys(self._matching(own, clone.config) + roots + also))

    def around(self, clone: git.Clone | None) -> list[str]:
        """A repository's marks hold in its submodules too, and in local copies of it."""
        clones = git.clones_around(clone) if self._marked else ()
        return [mark for one in clones for mark in self.on_clone(one)]

    def at(self, folder: git.Folder) -> list[str]:
        """Every mark holds in a repository that git cannot read."""
        if not self._marked:
            return []
        clone = git.clone_at(folder)
        return list(self._marked) if git.is_unreadable(folder, clone) else self.around(clone)

    def are_same(self, one: str, other: str) -> bool:
        current = self._known.current if self._known else names.canonical
        return current(one) == current(other)

    def _matching(self, repos: list[str], config: git.Config) -> list[str]:
        own = {*repos}.union(*(self._known.ancestry(repo) for repo in repos if self._known))
        own = set(map(names.canonical, own))
        return [
            mark
            for mark, name in self._marked.items()
            if names.canonical(name) in own
            or any(config.is_same(name, one) for one in own)
            # The environment, or a settings file edited by hand, may give only the end of a name.
            or (not names.has_host(name) and any(names.ends_with(one, name) for one in own))
        ]
