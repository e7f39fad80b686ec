"""Which host an SSH alias stands for, read from the files that OpenSSH reads.

`ssh -G` would cost every command a process, and would run the commands of `Match exec` lines. So a
`Match` counts here only if it asks about nothing but the host.
"""

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_SYSTEM_FILE = "/etc/ssh/ssh_config"
_LINE = r"(?im)^[ \t]*(host|hostname|match|include)[ \t=]+(.*)"
_WORD = r"""["']([^"']*)["']|(#.*)|(\S+)"""


def real_host(alias: str, file: str | None = None) -> str:
    """`file` is one that `ssh -F` names, in place of the usual two."""
    own = os.path.expanduser("~/.ssh")
    files = [(os.path.join(own, "config"), own), (_SYSTEM_FILE, os.path.dirname(_SYSTEM_FILE))]
    for path, folder in [(os.path.expanduser(file), own)] if file else files:
        for host in _host_names(alias, path, folder, set()):  # The first one counts.
            return host.replace("%h", alias)
    return alias


def _host_names(alias: str, path: str, folder: str, read: set[str]) -> Iterator[str]:
    """`folder` is where relative includes start. A file that has been `read` has no answer."""
    if path in read or not os.path.isfile(path):
        return
    read.add(path)
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            text = file.read()
    except OSError:
        return
    applies = True
    for keyword, rest in re.findall(_LINE, text):
        words = [quoted or bare for quoted, comment, bare in re.findall(_WORD, rest) if not comment]
        match keyword.lower():
            case "host":
                applies = _matches(alias, words)
            case "match":
                applies = _meets(alias, words)
            case "hostname" if applies:
                yield from words[:1]
            case "include" if applies:
                from glob import glob

                for pattern in words:
                    for found in sorted(glob(os.path.join(folder, os.path.expanduser(pattern)))):
                        yield from _host_names(alias, os.path.realpath(found), folder, read)


def _meets(alias: str, criteria: list[str]) -> bool:
    if [word.lower() for word in criteria] == ["all"]:
        return True
    return len(criteria) % 2 == 0 and all(
        kind.lower() in ("host", "originalhost")
        and _matches(alias.lower(), hosts.lower().split(","))
        for kind, hosts in zip(criteria[::2], criteria[1::2], strict=True)
    )


def _matches(alias: str, patterns: list[str]) -> bool:
    """One pattern must match, and none that begins with `!`."""
    hits = [pattern for pattern in patterns if _fits(alias.lower(), pattern.lstrip("!").lower())]
    return bool(hits) and not any(pattern.startswith("!") for pattern in hits)


def _fits(alias: str, pattern: str) -> bool:
    if "*" not in pattern and "?" not in pattern:
        return alias == pattern
    from fnmatch import fnmatchcase

    return fnmatchcase(alias, pattern.replace("[", "[[]"))
