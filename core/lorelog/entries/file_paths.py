"""The files that a fact is tied to: those that its text names, and those that were given with it.

Text alone cannot tell `src/billing` from `and/or`, or `setup.py` from `Node.js`. So it gives
candidates, and `repos/working_tree.py` asks git which of them are or were files. Only a candidate
with both a folder and a usual ending is taken for a path without asking.

A given path is stored as a key of the metadata, because edits on the first release keep metadata,
and would drop a new field. Hooks import this, so it imports little.
"""

import re
from fnmatch import fnmatchcase

from lorelog import limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

KEY_PREFIX = "lorelog.path:"

_ENDING_NAMES = """
astro bash bat bzl c cc cfg cjs clj cmake conf cpp cs csproj css csv cts dart env erb erl ex exs go
gradle graphql h hcl hpp hs html ini ipynb java jl js json jsonc jsonl jsx kt kts less lock lua md
mdx mjs mk ml mod mts nix php pl plist png prisma properties proto ps1 py pyi r rb rs rst sass scala
scss sh sol sql svelte svg swift tf tfvars tmpl toml tpl ts tsx txt vue xml yaml yml zig zsh
"""
_ENDINGS = frozenset(_ENDING_NAMES.split())
# Each pattern is compiled on its first use, since most commands and hooks need few or none.
_WITHOUT_ENDING = r"[A-Z][a-z]+file|justfile|CODEOWNERS|LICENSE"
_MAY_HAVE_ONE = r"/|\.[A-Za-z]|file(?<=[a-z]file)|CODEOWNERS|LICENSE"  # Few letters start one.
_CHUNK = r"""[^\s"'`,;|=\u2013\u2014\u2018-\u201d\u3000-\u303f\uff08-\uff1f]+"""
# What follows a path to point into the file, as in a.py:12, a.py::test, a.md#top or a.py:main().
_POINTER = r"[:#].*"
_PATH = r"(?![-@]|\.\./)[\w.@+*\[\]()-]+(?:/[\w.@+*$\[\]()-]+)*/?"
_HOST = r"[\w.-]+\.(?:com|org|net|io|dev|app|ai|co|sh|cloud|internal|local|example)"
_PRODUCT = r"[A-Z]\w*/[A-Z]\w*\.js|\w+/(?i:node|next|nuxt|nest|vue|express|three|d3)\.js"


def candidates(text: str) -> list[str]:
    """The words of a text that may be paths within its repository, in order and each once."""
    may_have_one = re.compile(_MAY_HAVE_ONE).search
    if not may_have_one(text):
        return []
    found: dict[str, None] = {}
    for chunk in filter(may_have_one, re.findall(_CHUNK, text)):
        if len(found) >= limits.MAX_PATHS:
            break
        if len(chunk) <= limits.MAX_PATH_CHARS:
            found |= dict.fromkeys(filter(_may_be_path, map(_bare, chunk.split("]("))))
    return list(found)


def is_certain(candidate: str) -> bool:
    *folders, name = candidate.split("/")
    stem, dot, ending = name.rpartition(".")
    has_ending = bool(dot and stem) and ending in _ENDINGS
    # As in `Node.js/Next.js`, or `setup.py/setup.cfg` for either of two files.
    is_a_choice = any(one.rpartition(".")[2] in _ENDINGS and "." in one[1:] for one in folders)
    return bool(folders) and has_ending and not (is_a_choice or re.fullmatch(_PRODUCT, candidate))


def given(keys: Iterable[str]) -> list[str]:
    """The paths among the keys of an entry's metadata."""
    return [key.removeprefix(KEY_PREFIX) for key in keys if key.startswith(KEY_PREFIX)]


def is_pattern(path: str) -> bool:
    return "*" in path or "?" in path


def covers(path: str, file: str) -> bool:
    """Whether a path is that file, a folder above it, or a pattern for it.

    People leave out the top folders, so `reader.py` also stands for `entries/reader.py`. Brackets
    are no wildcard, since web frameworks put them in the names of files.
    """
    path = path.rstrip("/")
    if not is_pattern(path):
        return f"/{path}/" in f"/{file}/"
    pattern = path.replace("[", "[[]").replace("**/", "*")
    return fnmatchcase(f"/{file}/", f"*/{pattern}/*")


def telling_parts(path: str) -> list[str]:
    """A plain path has one of these in it, if it covers this one or is covered by it.

    There are none for a pattern that has no plain piece.
    """
    return [part for part in re.split(r"[*?/]", path) if part]


def sign_of(path: str) -> re.Pattern[str]:
    """A text has this in it, if one of its candidates covers the path or is covered by it."""
    *folders, last = map(re.escape, telling_parts(path) or [""])
    # A candidate that lacks the last part is a pattern, or ends with the name of a folder above.
    return re.compile("|".join([last, r"\*", *(f"{one}(?!/?[A-Za-z0-9])" for one in folders)]))


def _bare(chunk: str) -> str:
    """Without the punctuation of the sentence around it."""
    if "://" in chunk or "\\" in chunk:
        return ""
    chunk = re.sub(_POINTER, "", chunk).rstrip(".!?")
    if chunk.startswith("**") and chunk.endswith("**"):
        chunk = chunk.strip("*")
    for opening, closing in ("()", "[]", "<>"):
        if chunk[:1] == opening and (chunk[-1] == closing or closing not in chunk):
            chunk = chunk[1:]
        if chunk.count(closing) > chunk.count(opening):
            chunk = chunk.removesuffix(closing).rstrip(".!?")
    return chunk.removeprefix("./")


def _may_be_path(word: str) -> bool:
    first, slash, _ = word.partition("/")
    if not re.fullmatch(_PATH, word) or ".." in word.split("/") or not re.search(r"[^\W\d]", word):
        return False
    if slash:
        return not re.fullmatch(_HOST, first)
    return bool(
        re.search(r"\.[A-Za-z][\w-]+$|\w\w\.[chmr]$", word) or re.fullmatch(_WITHOUT_ENDING, word)
    )
