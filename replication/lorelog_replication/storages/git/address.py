"""Which URLs may name a git storage. They come from people, settings and other people's codes.

No message here repeats a URL, since it may hold a password.
"""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from lorelog.base import repo_names
from lorelog.errors import ArchiveError
from lorelog_replication.storages.git import program

_HOST = r"(?:\w[\w.-]*|\[[0-9a-fA-F:.]+\])"
_USER = r"(?:\w[\w.+@-]*@)?"
_SHAPES = (
    rf"(?:https?|git)://{_HOST}(?::\d+)?(?:/.*)?",
    rf"ssh://{_USER}{_HOST}(?::\d*)?/(?!-).+",
    rf"{_USER}{_HOST}:(?![-:]|//|[^/]*@.*:).+",  # as in git@example.com:team/project.git
    r"(?:file://)?/.+",
)
_CREDENTIALS = re.compile(
    r"(?<=^http://)[^/]*@|(?<=^https://)[^/]*@|(?<=^ssh://)([^/:@]*):[^/]*(@)"
)
_ACCESS = r"^(credential\.|http\.|url\.|ssh\.|core\.(sshcommand|gitproxy)$|remote\..*url$)"


def checked(url: str) -> str:
    """The URL, with a path made absolute, if git can only take it for a place."""
    if url.startswith(("./", "../", "~")):
        url = os.path.abspath(os.path.expanduser(url))  # noqa: PTH100, PTH111
    if without_credentials(url) != url:
        raise ArchiveError(
            "that git URL holds a user name, password or token, and Lorelog shows and shares URLs; "
            "leave it out, and let git's credential helper or an SSH key supply it"
        )
    spellings = (url, unquote(url))
    if not all(s.isprintable() and any(re.fullmatch(x, s) for x in _SHAPES) for s in spellings):
        raise ArchiveError(
            "that is no git URL that Lorelog will use; after git+ write https://HOST/PATH, "
            "ssh://HOST/PATH, USER@HOST:PATH or a full path, and no option or helper command"
        )
    return url


def without_credentials(url: str) -> str:
    """Over HTTP a token is often given as the user's name or in a query, so those go too."""
    bare = _CREDENTIALS.sub(r"\1\2", url)
    return re.split("[?#]", bare)[0] if url.startswith(("http://", "https://")) else bare


def remote_of(project: Path | None) -> str:
    """The URL of a project's `origin`, or else of its `upstream` or its only remote."""
    urls = _remotes(program.settings(project, _ACCESS)) if project else {}
    names = [name for name in urls if name in ("origin", "upstream") or len(urls) == 1]
    if project is None or not names:
        raise ArchiveError(
            "this folder is in no repository with a remote called origin; "
            "run this in one, or name the remote as git+URL"
        )
    name = min(names)  # So `origin` comes before `upstream`.
    return checked(_shareable(project, name, urls[name]))


def as_cloned(project: Path | None, url: str) -> str:
    """The project's own URL for the same repository, if it has one, as HTTPS in place of SSH."""
    if project is None:
        return url
    urls = _remotes(program.settings(project, _ACCESS))
    own = (_shareable(project, name, urls[name]) for name in sorted(urls))
    same = [one for one in own if _place(one) == _place(url)]
    with suppress(ArchiveError):
        return checked(same[0]) if same and url not in same else url
    return url


def access_in(project: Path, url: str) -> list[program.Setting] | None:
    """How a project reaches this URL beyond the user's general settings, or None if it does not.

    They may hold secrets, so they are read for each use and never stored.
    """
    found = program.settings(project, _ACCESS)
    rules = [(start, key[4:-10]) for key, start in found if key.endswith(".insteadof")]
    own = [
        (key, value)
        for key, value in found
        if key.startswith("remote.")
        and _place(url) in map(_place, (value, *_expansions(value, rules)))
    ]
    if not own:
        return None
    general = program.settings(None, _ACCESS)
    settings = [one for one in found if one not in general and not one[0].startswith("remote.")]
    for key, value in own:
        if key.endswith(".pushurl"):
            settings.append((f"url.{value}.pushInsteadOf", url))
        elif value != url and without_credentials(value) == url:
            settings.append((f"url.{value}.insteadOf", url))
    return settings


def _shareable(project: Path, remote: str, url: str) -> str:
    """A remote's URL in a form that holds no secret, and means the same in any folder."""
    if "://" not in url and "@" not in url:  # It may be an abbreviation that others do not have.
        url = program.output(project, "remote", "get-url", "--", remote).strip()
    if ":" in url.partition("/")[0]:
        return without_credentials(url)
    return os.path.normpath(project / os.path.expanduser(url))  # noqa: PTH111


def _remotes(settings: list[program.Setting]) -> dict[str, str]:
    named = ((re.fullmatch(r"remote\.(.*)\.url", key), url) for key, url in reversed(settings))
    return {found[1]: url for found, url in named if found}


def _expansions(url: str, rules: list[tuple[str, str]]) -> list[str]:
    return [base + url.removeprefix(start) for start, base in rules if url.startswith(start)]


def _place(url: str) -> str:
    return repo_names.canonical(repo_names.remote_name(without_credentials(url)) or url)
