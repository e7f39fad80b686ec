"""A repository's name, from its remote's address. Patterns are compiled only when they are used."""

import re
from functools import lru_cache

COMMIT = "commit:"  # begins the name of a repository with no remote
LOCAL = "local-"  # begins the name of one with no commit of its own either
PUBLIC_HOSTS = ("github.com", "gitlab.com", "bitbucket.org")

_SCP_FORM = r"(?:(?P<user>[^/]*)@)?(?P<host>[^/:@]+):(?!//)(?P<path>.*)"
_URL_FORM = r"[A-Za-z][\w+.-]*://(?:(?P<user>.*)@)?(?P<host>[^/:@]*)(?::\d*)?(?P<path>/.*)?"
_WITH_HOST = r"[\w-]+(\.[\w-]+)+/"
_TEMPLATE_WORDS = {"template", "starter", "boilerplate", "skeleton", "scaffold", "seed"}

# Each rule turns one of a host's spellings into its usual one. They apply in this order.
_SPELLINGS = (
    # Azure DevOps. A repository that is called as its project may leave the project out.
    (r"(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/(.+)/(.+)", r"dev.azure.com/\1/_git/\2"),
    (
        r"(?!vs-ssh\.)([^./]+)\.visualstudio\.com/(?:defaultcollection/)?(.+)",
        r"dev.azure.com/\1/\2",
    ),
    (r"(.+)/_(?:git|ssh)/(?:_optimized/|_full/)?([^/]+)", r"\1/_git/\2"),
    (r"(dev\.azure\.com/[^/]+)/_git/([^/]+)", r"\1/\2/_git/\2"),
    # Hosts that take SSH on port 443 do so under another name.
    (r"(?:ssh|altssh|www)\.([^/]+\.[^/]+/.*)", r"\1"),
    # Bitbucket Server has `scm`, and perhaps a context path, only in its HTTP addresses.
    (r"(?![^/]*git(?:hub|lab))([^/]+)/(?:(?:bitbucket|stash|git)/)?scm/([^/]+/[^/]+)", r"\1/\2"),
    (r"([^/]*(?:bitbucket|stash)[^/]*)/[^/]+/scm/([^/]+/[^/]+)", r"\1/\2"),
    (r"([^/]+)/(?:[^/]+/)?projects/([^/]+)/repos/([^/]+)/browse(?:/.*)?", r"\1/\2/\3"),
    (r"([^/]+)/(?:[^/]+/)?users/([^/]+)/repos/([^/]+)/browse(?:/.*)?", r"\1/~\2/\3"),
)
# Nearly every name has none of these, and is spared the compiling of the rules.
_SIGNS = ("ssh.", "www.", ".visualstudio.com/", "/_", "/scm/", "/browse")


def split_url(url: str) -> tuple[str, str, str] | None:
    """The user, the host and the path. None for a local path, which other computers lack."""
    found = re.fullmatch(_URL_FORM if "://" in url else _SCP_FORM, url)
    if found is None or not found["host"]:
        return None
    path = re.split("[?#]", found["path"] or "")[0].strip("/").removesuffix(".git")
    return found["user"] or "", found["host"], path


def remote_name(url: str) -> str | None:
    """`host/owner/name`, without the scheme, credentials and port."""
    parts = split_url(url)
    return f"{parts[1]}/{parts[2]}".lower() if parts else None


def repository_name(name: str) -> str:
    """A repository as someone names it, in the form in which entries record it."""
    name = name.strip()
    if name.startswith(COMMIT):
        return name
    return remote_name(f"https://{name}" if has_host(name) else name) or name


@lru_cache(maxsize=4096)
def canonical(name: str) -> str:
    """The one spelling that stands for all that a host has for a repository."""
    if not any(sign in name for sign in _SIGNS) or "/" not in name:
        return name
    if not has_host(name) and "/scm/" not in name and "/_ssh/" not in name:
        return name  # It is a program's own label.
    for pattern, usual in _SPELLINGS:
        if found := re.fullmatch(pattern, name):
            name = found.expand(usual)
    return name.replace(" ", "%20") if "/_git/" in name else name


def has_host(name: str) -> bool:
    return bool(re.match(_WITH_HOST, name))


def is_public(name: str) -> bool:
    return canonical(name).partition("/")[0] in PUBLIC_HOSTS


def is_local(name: str) -> bool:
    return name.startswith(LOCAL) and bool(re.fullmatch(f"{LOCAL}[0-9a-f]{{16}}", name))


def rank(name: str) -> int:
    """A remote is a better name than a root commit, and that a better one than a folder."""
    return 0 if is_local(name) else 1 if name.startswith(COMMIT) else 2


def last_part(name: str) -> str:
    return name.rpartition("/")[2]


def owner(name: str) -> str:
    return name.rpartition("/")[0]


def ends_with(name: str, ending: str) -> bool:
    """Whether `ending`, such as `shop` or `acme/shop`, is short for the name."""
    ending = "/" + ending.lower().strip("/").removesuffix(".git")
    return name.endswith(ending) or name.replace("/_git/", "/").replace("%20", " ").endswith(ending)


def is_template_of(name: str, other: str) -> bool:
    """Whether the first calls itself a template, and the second does not."""
    words, other_words = (re.split("[-_.]", last_part(one)) for one in (name, other))
    return not _TEMPLATE_WORDS.isdisjoint(words) and _TEMPLATE_WORDS.isdisjoint(other_words)
