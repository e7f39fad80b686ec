"""Facts about the files of an old commit, and plain prose, read in a repository's working tree."""

import subprocess
from itertools import cycle
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from bench.interfaces import prose
from lorelog import Entry, Memory
from lorelog.entries.file_paths import candidates
from lorelog.secrets import find_secret

_FORMS = (
    "The retry logic lives in {}.",
    "Read `{}` before you change the schema",
    "{}:42 holds the limit, and/or its test does",
    "It is generated (see {}), so do not edit it",
    "[The details]({}#limits) matter for Node.js, too",
)


def score(top: Path, commit: str) -> list[list[str]]:
    old, new = (_files(top, one) for one in (commit, "HEAD"))
    # Each way of naming a file, and the name that a file has in that way.
    ways = {
        "By its whole path": lambda file: file,
        "By its folder and name": lambda file: "/".join(PurePosixPath(file).parts[-2:]),
        "By its name": lambda file: PurePosixPath(file).name,
    }
    rows = [["Facts", "Count", "Gone", "Gone and marked", "With a new name", "Marked wrongly"]]
    for way, name_of in ways.items():
        names = sorted(set(map(name_of, old)))
        entries = _read_in(top, [form.format(n) for form, n in zip(cycle(_FORMS), names)])
        is_gone = [not any(f"/{file}".endswith(f"/{name}") for file in new) for name in names]
        right = [
            e
            for e, n, gone in zip(entries, names, is_gone, strict=True)
            if gone and e.missing_paths == [n]
        ]
        wrong = sum(bool(entry.missing_paths) for entry in entries) - len(right)
        renamed = sum(bool(entry.renamed_paths) for entry in right)
        rows.append([way, *map(str, (len(names), sum(is_gone), len(right), renamed, wrong))])
    risky = [
        sentence
        for sentence in prose.sentences()
        if candidates(sentence) and not find_secret(sentence)
    ]
    marked = sum(bool(entry.missing_paths) for entry in _read_in(top, risky))
    return [*rows, ["Prose with a word like a path", str(len(risky)), "", "", "", str(marked)]]


def _files(top: Path, commit: str) -> list[str]:
    command = ["git", "ls-tree", "-r", "-z", "--name-only", commit]
    return subprocess.check_output(command, cwd=top, text=True).split("\0")[:-1]


def _read_in(top: Path, texts: list[str]) -> list[Entry]:
    with TemporaryDirectory() as folder, Memory.open(folder, embedder="keyword") as memory:
        there = memory.as_caller(top)
        return there.remember_many({"text": text, "repo": there.repos.here()} for text in texts)
