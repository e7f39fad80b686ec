"""Fetching and replacing the archive's one ref, and saying in one line why that failed."""

import re
from collections.abc import Sequence
from pathlib import Path

from lorelog.errors import ArchiveError
from lorelog_replication.storages import prompts
from lorelog_replication.storages.git import program
from lorelog_replication.storages.git.local_copy import REF, Commit, DamagedCopyError, LocalCopy
from lorelog_replication.storages.retry import StorageCall, TransientError
from lorelog_replication.storages.storage import OvertakenError

_FETCH = ("fetch", "--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules", "--")
_PUSH = (
    "push",
    "--porcelain",
    "--no-verify",
    "--no-follow-tags",
    "--no-signed",
    "--recurse-submodules=no",
)
_OTHER_HASH = r"mismatched algorithms|does not support this repository's hash algorithm"
_DAMAGE = r"(?m)^(error|fatal): .*(corrupt|bad object|bad tree|inflate|unable to read|is empty)"
_UNKNOWN_HOST = r"Host key verification failed"
_NO_CREDENTIALS = (
    r"could not read (Username|Password)|unable to get password|Authentication failed"
    r"|Permission denied \(|error: 401|HTTP 401"
)
_ASKING = (
    "git has a question about {}. Syncing in the background cannot ask, "
    "so run `lorelog doctor` afterwards to see if git has kept the answer."
)
# What git says, whether another try may help, and what we say. The first that matches counts.
_FAILURES = (
    (
        r"stale info|cannot lock ref|failed to update ref|incorrect old value",
        True,
        f"{{}} keeps {REF} locked, or others keep changing it; try again later",
    ),
    (
        r"\[remote rejected\]|\[rejected\]",
        False,
        f"{{}} refused the push; check its size limits, and that you may force-push to {REF}",
    ),
    (
        _UNKNOWN_HOST,
        False,
        "ssh does not trust the host of {}; connect once with `git ls-remote` and check its key",
    ),
    (
        _NO_CREDENTIALS,
        False,
        "git has no credentials that {} accepts; "
        "store them with a credential helper, or load your SSH key into an agent",
    ),
    (
        r"(error:|HTTP) 403|[Pp]ermission.* denied|not allowed to|read.only",
        False,
        "{} denies your account this access; ask for the right to read it and push to it",
    ),
    (r"(error:|HTTP) 413", False, "{} refused the push as too large; ask for a higher limit"),
    (r"(error:|HTTP) 429", True, "{} is limiting requests; try again later"),
    (
        r"(?i)repository.* not found|not appear to be a git repo|error: 404|could not be found",
        False,
        "{} is no repository, or none that your account may see; check the URL",
    ),
    (
        r"certificate|transport '.*' not allowed|dubious ownership|bad config",
        False,
        "git's settings keep it from using {}; `git ls-remote` with that URL says why",
    ),
    (r"", True, "cannot reach {}, or the connection broke; check the network and try again"),
)


class Remote:
    def __init__(
        self, url: str, copy: LocalCopy, folder: Path, access: Sequence[program.Setting]
    ) -> None:
        self._url, self._copy, self._folder, self._access = url, copy, folder, access

    def fetch(self, call: StorageCall, base: Commit) -> Commit:
        """If nothing is new, this only lists our ref. `git ls-remote` would list them all."""
        worked, said = self._run(call, base, *_FETCH, self._url, REF)
        if not worked and "couldn't find remote ref" in said:
            return Commit()
        if not worked:
            raise self._failure(said)
        id = self._copy.fetched()
        return base if id == base.id else self._copy.commit(id)

    def push(self, call: StorageCall, base: Commit, new: Commit) -> None:
        """Replace `base`, unless somebody else has."""
        call.allow_for(sum(map(self._copy.size_of, new.parts - base.parts)))
        lease = f"--force-with-lease={REF}:{base.id}"
        worked, said = self._run(call, base, *_PUSH, lease, "--", self._url, f"{new.id}:{REF}")
        if not worked:
            raise self._failure(said)

    def try_pushing(self, call: StorageCall) -> None:
        """Go as far as the host's check of who may push, and change nothing."""
        worked, said = self._run(call, Commit(), *_PUSH, "--dry-run", "--", self._url, f":{REF}")
        if not worked:
            raise self._failure(said)

    def _run(self, call: StorageCall, base: Commit, *arguments: str) -> tuple[bool, str]:
        """Git may prompt only at a terminal, and only once it has failed for lack of an answer."""
        self._copy.prepare(base)
        name, terminal = f"git+{self._url}", prompts.terminal.get()
        if terminal is None or terminal.has_given_up:
            code, said = self._run_unattended(call, arguments)
            return code == 0, said
        if is_first := name not in terminal.asking:
            code, said = self._run_unattended(call, arguments)
            if code == 0 or not _lacks_answer(said):
                return code == 0, said
            terminal.asking.add(name)
        with terminal.cleared(), call.paused():
            if is_first:
                terminal.say(_ASKING.format(name))
            code, said = program.run_at_terminal(
                self._copy.folder,
                arguments,
                folder=self._folder,
                access=self._access,
                sockets=terminal.sockets,
            )
        terminal.has_given_up = code < 0 or (code > 0 and _lacks_answer(said))
        return code == 0, said

    def _run_unattended(self, call: StorageCall, arguments: Sequence[str]) -> tuple[int, str]:
        copy, counted = self._copy, list[int]()

        def check() -> None:
            """A fetch's size is not known beforehand, so it gets time for what has arrived."""
            counted.append(copy.stored_bytes())
            call.allow_for(max(0, counted[-1] - counted[-2]) if len(counted) > 1 else 0)
            call.check()

        return program.run(
            copy.folder, arguments, folder=self._folder, access=self._access, check=check
        )

    def _failure(self, said: str) -> ArchiveError:
        name, said = f"git+{self._url}", said.replace(self._url, "")  # A URL can hold any word.
        if re.search(_OTHER_HASH, said):
            self._copy.empty()
            self._copy.note(hash="sha256" if self._copy.notes.hash == "sha1" else "sha1")
            return OvertakenError(f"{name} uses another hash function than was expected; try again")
        if re.search(_DAMAGE, said):
            return DamagedCopyError()
        _, may_pass, message = next(one for one in _FAILURES if re.search(one[0], said))
        return (TransientError if may_pass else ArchiveError)(message.format(name))


def _lacks_answer(said: str) -> bool:
    return bool(re.search(f"{_UNKNOWN_HOST}|{_NO_CREDENTIALS}", said))
