"""Running the user's own git, with their credentials and without their hooks.

Only `run_at_terminal` lets it prompt.
"""

import math
import os
import re
import shlex
import signal
import subprocess
import time
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from lorelog.errors import ArchiveError
from lorelog_replication.storages.retry import RetryPolicy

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
# Git's traces show whether the server has said anything. They are read from the pipe, and dropped.
_TRACES = {"GIT_TRACE": "1", "GIT_TRACE_PACKET": "1", "GIT_TRACE_CURL": "1"}
_TRACE_OPTIONS = {"GIT_TRACE_CURL_NO_DATA": "1", "GIT_TRACE_BARE": "0"}
_TRACE_LINE = re.compile(r"\d\d:\d\d:\d\d\.\d{6} .*\n")
_ANSWER = re.compile(rb"packet: +\S+< |<= Recv header")
_THROUGH_SSH = re.compile(rb"run_command: .*git-(upload|receive)-pack")
_SSH_URL = re.compile(r"ssh://|[^/]+:(?!//)")
_SSH_TIMEOUT = re.compile(r"timed out during banner exchange|ssh: connect to host .* timed out")
_CHECK_SECONDS = 0.5
_ANSWER_SECONDS = 30  # without use, after which a typed password or a shared connection is dropped


def run(
    repository: Path,
    arguments: Sequence[str],
    *,
    url: str,
    folder: Path,
    access: Sequence[Setting],
    check: Callable[[], None],
    retry_policy: RetryPolicy,
) -> tuple[int, str] | None:
    """Returns git's exit code and all that it said, or None if the server never says a word.

    `check` raises when time is up.
    """
    variables = _in(repository, access) | _NO_PROMPTS | _TRACES | _TRACE_OPTIONS
    if _SSH_URL.match(url):
        seconds = math.ceil(retry_policy.first_answer_seconds)
        variables |= _ssh_with(folder, f"-oConnectTimeout={seconds}")
    started = time.monotonic()
    command = _overridden(["-c", "credential.interactive=false", *arguments])
    # In a session of its own it has no terminal, on which ssh would ask.
    with _start(command, folder, variables, start_new_session=True) as process:
        # This also runs at exit, so that a command which has stopped waiting leaves no git behind.
        end = weakref.finalize(process, _kill_group, process.pid)
        try:
            while True:
                try:
                    said = process.communicate(timeout=_CHECK_SECONDS)[0]
                except subprocess.TimeoutExpired as running:
                    if time.monotonic() - started > _patience(running.output or b"", retry_policy):
                        return None
                    check()
                else:
                    end.detach()
                    said = _TRACE_LINE.sub("", said)
                    return None if _SSH_TIMEOUT.search(said) else (process.returncode, said)
        finally:
            end()


def _patience(traced: bytes, retry_policy: RetryPolicy) -> float:
    """Before ssh has an answer, a person may have to touch a key or unlock an agent."""
    if _ANSWER.search(traced):
        return math.inf
    is_ssh = _THROUGH_SSH.search(traced)
    return retry_policy.silence_seconds if is_ssh else retry_policy.first_answer_seconds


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
    shared = ("-S", f"{sockets}/{repository.name}", "-oControlMaster=auto")
    variables |= _ssh_with(folder, *shared, f"-oControlPersist={_ANSWER_SECONDS}")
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


def _ssh_with(folder: Path, *options: str) -> dict[str, str]:
    """The variable that adds options to the user's ssh. Another program may not know them."""
    ssh = (
        os.environ.get("GIT_SSH_COMMAND")
        or dict(settings(folder, r"^core\.sshcommand$")).get("core.sshcommand")
        or shlex.quote(os.environ.get("GIT_SSH") or "ssh")
    )
    is_ssh = Path(ssh.partition(" ")[0]).name == "ssh"
    return {"GIT_SSH_COMMAND": f"{ssh} {shlex.join(options)}"} if is_ssh else {}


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
) -> "subprocess.Popen[str]":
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
