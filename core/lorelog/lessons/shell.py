"""Reads a command from its summary, and tells whether two commands do the same job."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, pairwise, takewhile

from lorelog import limits

_LOOKING = re.compile(
    r"(?:[ef]?grep|rg|ag|find|fd|ls|tree|cat|head|tail|wc|stat|file|diff|cmp|which|type|command|pwd"
    r"|test|\[|echo|ps|pgrep|lsof|jq|sed -n|git (?:status|diff|log|show|grep))(?: [^>]*)?"
    r"|.* (?:--help|--version)"
)
# These fail and work with the state of files, branches and servers, however they are called.
_STATEFUL = re.compile(r"git|gh|cd|rm|mv|cp|mkdir|ln|chmod|p?kill|curl|wget|ssh|ping|sleep")
_SETUP = re.compile(r"(?:(?:cd|source|\.|export|nvm|conda) [^&;|]+&& )*")
# With one of these, the exit code may be another program's, or the summary may be incomplete.
_OPAQUE = re.compile(r"[;|&<>`…]|\$\(|\[[\w ]+\]")
_COSMETIC = re.compile(
    r"-[vqsx]+|--(?:verbose|quiet|silent|no-color|tb=\w+)|(?:\w*DEBUG|\w*TRACE)=.*"
)
# With one of these a command passes by doing less, by changing files, or by force.
_EVASIVE = re.compile(
    r"-[kmtpufwEr]|-run|--(?:lf|last-failed|grep|filter|deselect|lib|test|package|only|list|fix.*"
    r"|write|update.*|snapshot-update|dry-run|collect-only|co|exit-zero|no-run|no-verify|force"
    r"|retries|reruns|if-present|passWithNoTests|testName.*|testPath.*|break-system-packages)"
    r"|.*(?i:skip|ignore|exclude|insecure).*"
)
_LAUNCHER = re.compile(
    r"(?:uv|poetry|pipenv|pdm|hatch) run|(?:bundle|pnpm) exec|npx|python[\d.]* -m"
)
_RUNNERS = re.compile(
    r"\w+=.*|env|run|exec|-m|npm|npx|pnpm|yarn|bunx?|node|tsx|ts-node|make|just|uvx?|poetry|pipenv"
    r"|pdm|hatch|python[\d.]*|pip3?|bundle|mvnw?|gradlew?|docker|podman|bash|sh"
)
_SYNONYMS = dict.fromkeys(("tests", "pytest", "jest", "vitest", "rspec"), "test")
_SYNONYMS |= dict.fromkeys(("i", "add", "ci", "sync"), "install") | {"docker-compose": "compose"}
_MAX_NAME_WORDS = 3


@dataclass(frozen=True)
class Command:
    setup: tuple[str, ...]  # as in `cd web &&`
    words: tuple[str, ...]  # without those that change only what is printed

    def __str__(self) -> str:
        return " ".join(self.setup + self.words)

    @cached_property
    def name(self) -> tuple[str, ...]:
        """The program and its subcommands."""
        program, *rest = dropwhile(lambda word: "=" in word, self.words)
        plain = takewhile(re.compile(r"[a-z][\w:-]*|-m").fullmatch, rest)
        name = (program, *plain)[:_MAX_NAME_WORDS]
        return name if name[1:2] in (("run",), ("-m",), ("compose",)) else name[:2]

    def lacking_in(self, other: Command) -> tuple[str, ...]:
        theirs = {*other.setup, *other.words}
        return tuple(word for word in self.setup + self.words if word not in theirs)


def only_looks(summary: str) -> bool:
    return bool(_LOOKING.fullmatch(summary.replace("2>", "").rpartition("&& ")[2]))


def parse(summary: str) -> Command | None:
    """Returns None for a command whose success or failure says nothing about how to call it."""
    line = summary.removesuffix(" 2>&1")
    rest = _SETUP.sub("", line, count=1)
    words = tuple(word for word in rest.split() if not _COSMETIC.fullmatch(word))
    program = next((word for word in words if "=" not in word), None)
    if not program or len(summary) >= limits.MAX_SUMMARY_CHARS:
        return None
    if _STATEFUL.fullmatch(program) or _OPAQUE.search(rest):
        return None
    return Command(tuple(line.removesuffix(rest).split()), words)


def replaces(working: Command, failing: Command) -> bool:
    """Whether one does the other's whole job, only started differently or with more options."""
    added, removed = working.lacking_in(failing), failing.lacking_in(working)
    if working.setup != failing.setup and (failing.setup or _goes_back(working.setup)):
        return False
    if launches(working, failing):
        return True
    if not (added or removed) or any(word.startswith("-") and word != "-m" for word in removed):
        return False
    options = (word for word in added if word != "-m" or "-m" not in working.name)
    if any(_EVASIVE.fullmatch(word.partition("=")[0]) for word in options):
        return False
    return _job(working, added) == _job(failing, ()) or bool(
        {"exec", "run"} & set(_before(working, failing))  # in a container, say
    )


def launches(working: Command, failing: Command) -> bool:
    """Whether it is the very same command, in the project's environment."""
    return bool(_LAUNCHER.fullmatch(" ".join(_before(working, failing))))


def _before(working: Command, failing: Command) -> tuple[str, ...]:
    count = len(failing.words)
    return working.words[:-count] if working.words[-count:] == failing.words else ()


def _goes_back(setup: tuple[str, ...]) -> bool:
    """A `cd` up or to an absolute path shows only that the shell was left in the wrong folder."""
    return any(
        a == "cd" and b.strip("\"'").startswith(("/", "~", "..")) for a, b in pairwise(setup)
    )


def _job(command: Command, added: tuple[str, ...]) -> list[str]:
    """What is left without the runner, the options, and the values of added options."""
    words = dropwhile(
        lambda word: _RUNNERS.fullmatch(word.rpartition("/")[2]) or "=" in word, command.words
    )
    job = [
        word
        for before, word in pairwise(("", *words))
        if not (
            word.startswith("-") or (word in added and before in added and _takes_value(before))
        )
    ]
    program = "".join(job[:1]).rpartition("/")[2]
    return [_SYNONYMS.get(program, program), *job[1:]]


def _takes_value(word: str) -> bool:
    return word.startswith("-") and word != "--" and "=" not in word
