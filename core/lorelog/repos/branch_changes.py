"""The files that have been changed on a working tree's branch, committed or not.

Asking writes nothing to the repository, and runs no program that its configuration names. Whatever
git cannot answer in time is left out. Hooks import this, so it imports little.
"""

import threading
import time

from lorelog.base import git
from lorelog.base.interleaving import in_turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

MAX_FILES = 200
SECONDS = 0.4  # for all questions together

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_LOCAL, _REMOTE = "refs/heads/", "refs/remotes/"


def changed_files(top: str, seconds: float = SECONDS) -> list[str]:
    """From the top of the working tree. A renamed file is there under both names.

    Uncommitted, committed and untracked files take turns, so that many of one sort hide no others.
    """
    questions = _Questions(top, seconds)
    sorts = _at_once([questions.uncommitted, questions.committed, questions.untracked])
    return list(dict.fromkeys(filter(None, in_turn(sorts))))[:MAX_FILES]


def _at_once(questions: list[Callable[[], list[str]]]) -> list[list[str]]:
    """So a slow one takes no time from the others. `concurrent.futures` is slow to import."""
    answers: list[list[str]] = [[] for _ in questions]

    def answer(index: int) -> None:
        answers[index] = questions[index]()

    threads = [threading.Thread(target=answer, args=(index,)) for index in range(len(questions))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return answers


class _Questions:
    def __init__(self, top: str, seconds: float) -> None:
        self._top, self._deadline = top, time.monotonic() + seconds
        wanted = r"^(filter\..*|init\.defaultbranch|core\.repositoryformatversion)$"
        listed = self._ask("config", "--null", "--get-regexp", wanted).split("\0")
        self._settings = dict(item.partition("\n")[::2] for item in listed if item)

    def committed(self) -> list[str]:
        """There are none if there is no default branch, or no commit in common with it."""
        defaults = self._default_branches()
        base = defaults and self._ask("merge-base", "HEAD", *defaults)
        return self._files("diff-tree", "-r", "-z", "--name-only", base, "HEAD") if base else []

    def uncommitted(self) -> list[str]:
        """Git would pass a file through its filter to compare it, so each filter is turned off."""
        filters = {key.rpartition(".")[0] for key in self._settings if key.startswith("filter.")}
        # A name that cannot be written in `-c` could not be turned off.
        if not self._settings or any("=" in name or "\ufffd" in name for name in filters):
            return []
        offs = (f"{name}.{key}=" for name in filters for key in ("clean", "process", "required"))
        options = [word for off in offs for word in ("-c", off)]
        # Looking into a submodule would run its own filters.
        status = (
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "-uno",
            "--ignore-submodules=dirty",
        )
        return [line.split(None, 1)[-1] for line in self._files(*options, *status)]

    def untracked(self) -> list[str]:
        listed = self._files("ls-files", "-z", "--others", "--exclude-standard")
        return [file.rstrip("/") for file in listed]  # A repository inside it ends in a slash.

    def _default_branches(self) -> list[str]:
        """The default branch here and on each remote, since any of them may be behind.

        The one that is checked out is not among them, so on it what is not pushed yet counts.
        """
        usual = [*filter(None, [self._settings.get("init.defaultbranch")]), *_USUAL_DEFAULTS]
        remote = (f"{_REMOTE}*/{name}" for name in ("HEAD", *usual))
        listed = self._ask("for-each-ref", "--format=%(refname) %(symref) %(HEAD)", _LOCAL, *remote)
        named: list[str] = []
        refs: dict[str, list[str]] = {}
        for line in listed.splitlines():
            ref, target, mark = f"{line}  ".split(" ")[:3]
            name = (target or ref).split("/", 3 if ref.startswith(_REMOTE) else 2)[-1]
            if target and ref.startswith(_REMOTE):
                named.append(name)
            refs.setdefault(name, []).extend([] if mark == "*" else [ref])
        return next((refs[name] for name in named + usual if name in refs), [])

    def _files(self, *arguments: str) -> list[str]:
        return list(filter(None, self._ask(*arguments).split("\0", MAX_FILES)[:MAX_FILES]))

    def _ask(self, *arguments: str) -> str:
        left = self._deadline - time.monotonic()
        return git.ask_briefly(self._top, arguments, "", left) if left > 0 else ""
