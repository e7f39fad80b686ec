"""Running the user's own git, with their credentials and without their hooks.

Only `run_at_terminal` lets it prompt.
"""

import os
import shlex
import signal
import subprocess
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from lorelog.errors import ArchiveError

Setting = tuple[str, str]

_OVERRIDES = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=",
    "core.logAllRefUpdates=false",
    "protocol.version=2",  # Only this version lets a host list one ref and not all.
    "protocol.ext.allow=never",
    # All objects stay loose, so that one can be erased without repacking the others.
    "fetch.unpackLimit=2000000000",
    "fetch.fsckObjects=false",
    "fetch.writeCommitGraph=false",
    "fetch.bundleURI=",
    "fetch.negotiationAlgorithm=default",
    "gc.auto=0",
    # A git that outlives a killed command has no deadline, and should not wait for ever.
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=120",
    "maintenance.auto=false",
    "push.negotiate=false",
    "push.pushOption=",
    "push.useForceIfIncludes=false",
)
# These would lead git to another repository. A hook's process has some of them.
_ELSEWHERE = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",  # Being empty, it also overrules core.askPass and SSH_ASKPASS.
    "SSH_ASKPASS": "false",  # for an ssh that is too old to know the next variable
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_CHECK_SECONDS = 1.0
_ANSWER_SECONDS = 30  # without use, after which a typed password or a shared connection is dropped


def run(
    repository: Path,
    arguments: Sequence[str],
    *,
    folder: Path,
    access: Sequence[Setting],
    check: Callable[[], None],
) -> tuple[int, str]:
    """Returns git's exit code, and all that it said. `check` raises when time is up."""
    variables = _in(repository, access) | _NO_PROMPTS
    command = _overridden(["-c", "credential.interactive=false", *arguments])
    # In a session of its own it has no terminal, on which ssh would ask.
    with _start(command, folder, variables, start_new_session=True) as process:
        # This also runs at exit, so that a command which has stopped waiting leaves no git behind.
        end = weakref.finalize(process, _kill_group, process.pid)
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    said = process.communicate(timeout=_CHECK_SECONDS)[0]
                    end.detach()
                    return process.returncode, said
                check()
        finally:
            end()


def run_at_terminal(
    repository: Path,
    arguments: Sequence[str],
    *,
    folder: Path,
    access: Sequence[Setting],
    sockets: Path,
) -> tuple[int, str]:
    """As `run`, but git may prompt, and so it has no deadline.

    A command runs git several times. So that it asks only once, git keeps a password in memory and
    ssh keeps its connection open, behind sockets in that folder.
    """
    cache = f"cache --timeout={_ANSWER_SECONDS} --socket={shlex.quote(str(sockets / 'git'))}"
    variables = _in(repository, [*access, ("credential.helper", cache)])
    ssh = (
        variables.get("GIT_SSH_COMMAND")
        or dict(settings(folder, r"^core\.sshcommand$")).get("core.sshcommand")
        or shlex.quote(variables.get("GIT_SSH") or "ssh")
    )
    if Path(ssh.partition(" ")[0]).name == "ssh":  # Another program may not know these options.
        shared = ("-S", f"{sockets}/{repository.name}", "-oControlMaster=auto")
        variables["GIT_SSH_COMMAND"] = (
            f"{ssh} {shlex.join(shared)} -oControlPersist={_ANSWER_SECONDS}"
        )
    with _start(_overridden(arguments), folder, variables) as process:
        said = process.communicate()[0]
        return process.returncode, said


def output(project: Path | None, *arguments: str) -> str:
    """What a local command prints in a project, or outside any."""
    variables = _variables() | ({} if project else {"GIT_DIR": os.devnull})
    with _start(arguments, project, variables, errors=subprocess.DEVNULL) as process:
        return process.communicate()[0]


def settings(project: Path | None, pattern: str) -> list[Setting]:
    listed = output(project, "config", "--null", "--get-regexp", pattern)
    items = (item.partition("\n") for item in listed.split("\0") if item)
    return [(key, value if has_value else "true") for key, has_value, value in items]


def _variables() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in _ELSEWHERE}
    return kept | {"LC_ALL": "C"}  # Failures are told apart by their English words.


def _in(repository: Path, access: Sequence[Setting]) -> dict[str, str]:
    """Other users can see a command's arguments, so settings that may be secret are variables."""
    variables = _variables() | {"GIT_DIR": str(repository)}
    first = int(variables.get("GIT_CONFIG_COUNT") or 0)
    for number, (key, value) in enumerate(access, first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables | {"GIT_CONFIG_COUNT": str(first + len(access))}


def _overridden(arguments: Sequence[str]) -> list[str]:
    return [*(part for setting in _OVERRIDES for part in ("-c", setting)), *arguments]


def _kill_group(id: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(id, signal.SIGKILL)


def _start(
    arguments: Sequence[str],
    folder: Path | None,
    variables: dict[str, str],
    *,
    errors: int = subprocess.STDOUT,
    start_new_session: bool = False,
) -> subprocess.Popen[str]:
    try:
        return subprocess.Popen(
            ["git", *arguments],
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            encoding="utf-8",
            errors="surrogateescape",
            start_new_session=start_new_session,
        )
    except OSError as error:
        raise ArchiveError(f"cannot run git: {error.strerror}; install it on the PATH") from error
