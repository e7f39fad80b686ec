"""The private bare repository, which holds one commit: a tree with a subtree for each folder.

Its objects are all loose, and are read and written here. So a read starts no process, none of the
user's filters or signing applies, and an object is erased by deleting its file. It is only a cache.
"""

import hashlib
import os
import re
import shutil
import time
import zlib
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from lorelog import limits
from lorelog.base.encoding import prepared
from lorelog_replication.storages import objects
from lorelog_replication.storages.storage import OvertakenError

REF = "refs/lorelog/archive"

_FILE, _FOLDER = b"100644", b"40000"
_MARKER = "LORELOG"  # This file tells our tree from any other.
_MARKER_TEXT = b"This is Lorelog's encrypted archive. Its members replace this commit.\n"
_NUMBER = re.compile(rb"\n\nLorelog archive (\d{1,18}) ")
_HEADER_BYTES = 32
_START_BYTES = 1024  # of a file, which are enough to hold its object's header


class DamagedCopyError(OvertakenError):
    def __init__(self) -> None:
        super().__init__("the local copy of the git storage is damaged; try again to fetch it anew")


@dataclass(frozen=True)
class Commit:
    """The archive at one moment. The default stands for a remote without the ref."""

    id: str = ""
    number: int = 0  # One more than that of the commit that it replaced.
    files: Mapping[str, str] = field(default_factory=dict)  # git's id for each object's name
    parts: frozenset[str] = frozenset()  # the ids of all that we keep of it
    is_whole: bool = False  # Whether that is all of it, so that transfers can build on it.


class CopyNotes(msgspec.Struct, frozen=True):
    hash: str = "sha1"  # It has to be the remote's.
    tip: str = ""
    project: str = ""  # whose git settings give access to the remote
    was_set_back: bool = False  # until somebody has been told


class LocalCopy:
    """Its user holds the lock on the folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.notes = CopyNotes()
        with suppress(FileNotFoundError, msgspec.DecodeError):
            self.notes = msgspec.json.decode(
                (folder / "notes").read_bytes(), type=prepared(CopyNotes)
            )

    def note(self, **changes: str | bool) -> None:
        if (notes := msgspec.structs.replace(self.notes, **changes)) != self.notes:
            self._replace("notes", msgspec.json.encode(notes))
            self.notes = notes

    def empty(self) -> None:
        self.note(tip="")
        shutil.rmtree(self.folder / "objects", ignore_errors=True)

    def prepare(self, base: Commit) -> None:
        """Make it a repository from which git moves only what differs from `base`.

        Git leaves out the files of a commit that both sides have only if that is an ancestor of
        the one that moves, or if the repository is shallow. So `base` is marked as shallow.
        """
        for inner in ("objects", "refs/lorelog"):
            (self.folder / inner).mkdir(parents=True, exist_ok=True)
        config = "[core]\nbare = true\n"
        if self.notes.hash != "sha1":
            config += (
                f"repositoryformatversion = 1\n[extensions]\nobjectformat = {self.notes.hash}\n"
            )
        self._replace("config", config.encode())
        self._replace("HEAD", b"ref: refs/heads/none\n")
        for name in ("shallow.lock", "packed-refs", "shallow", REF):
            (self.folder / name).unlink(missing_ok=True)
        for name in ("shallow", REF) if base.is_whole else ():
            self._replace(name, f"{base.id}\n".encode())

    def fetched(self) -> str:
        """The id that the last fetch found. Git also takes a branch of the ref's name for it."""
        text = (self.folder / "FETCH_HEAD").read_text(errors="replace")
        found = re.match(rf"(\w+)\t[^\t]*\t'{REF}'", text)
        return found[1] if found else ""

    def commit(self, id: str) -> Commit:
        """What is not ours in it is left out, and so the next push drops it."""
        if not id:
            return Commit()
        text = self.read(id)
        tree = re.match(rb"tree ([0-9a-f]+)\n", text)
        root = self._entries(tree[1].decode()) if tree else []
        marker = self._id(b"blob", _MARKER_TEXT)
        if not tree or (_FILE, _MARKER, marker) not in root:
            return Commit(id, parts=frozenset({id, *([tree[1].decode()] if tree else [])}))
        files, parts, is_whole = {}, {id, tree[1].decode(), marker}, b"\nparent " not in text
        for mode, folder, inner in root:
            if mode == _FOLDER and objects.is_part(folder):
                parts.add(inner)
                for kind, leaf, blob in self._entries(inner):
                    if kind == _FILE and objects.is_part(leaf):
                        files[f"{folder}/{leaf}"] = blob
                    else:
                        is_whole = False
            elif folder != _MARKER:
                is_whole = False
        number = _NUMBER.search(text)
        parts.update(files.values())
        return Commit(id, int(number[1]) if number else 0, files, frozenset(parts), is_whole)

    def write_commit(self, files: Mapping[str, str], number: int) -> Commit:
        folders = defaultdict[str, list[tuple[bytes, str, str]]](list)
        for name, id in files.items():
            folder, leaf = name.split("/")
            folders[folder].append((_FILE, leaf, id))
        root = [(_FOLDER, name, self._write_tree(inner)) for name, inner in folders.items()]
        tree = self._write_tree([(_FILE, _MARKER, self.write(_MARKER_TEXT)), *root])
        who = f"Lorelog <archive@lorelog.invalid> {int(time.time())} +0000"
        text = f"tree {tree}\nauthor {who}\ncommitter {who}\n\nLorelog archive {number} [skip ci]\n"
        return self.commit(self.write(text.encode(), b"commit"))

    def write(self, data: bytes, kind: bytes = b"blob") -> str:
        id = self._id(kind, data)
        if not (path := self._path(id)).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            stored = zlib.compress(_header(kind, data) + data, level=0)  # It is encrypted.
            self._replace(path, stored)
        return id

    def read(self, id: str) -> bytes:
        try:
            most = limits.MAX_BLOB_BYTES + _HEADER_BYTES
            whole = zlib.decompressobj().decompress(self._path(id).read_bytes(), most)
        except FileNotFoundError, zlib.error:
            raise DamagedCopyError from None
        if hashlib.new(self.notes.hash, whole).hexdigest() != id:
            raise DamagedCopyError
        return whole.partition(b"\0")[2]

    def size_of(self, id: str) -> int:
        try:
            with self._path(id).open("rb") as file:
                start = zlib.decompressobj().decompress(file.read(_START_BYTES), _HEADER_BYTES)
            return int(start.partition(b"\0")[0].partition(b" ")[2])
        except FileNotFoundError, zlib.error, ValueError:
            raise DamagedCopyError from None

    def stored_bytes(self) -> int:
        total = 0
        for path in self.folder.glob("objects/*/*"):
            with suppress(FileNotFoundError):  # Git renames the files that it has finished.
                total += path.stat().st_size
        return total

    def keep_only(self, ids: frozenset[str]) -> None:
        """Erase every other object, and whatever a killed process has left unfinished."""
        for inside, _, leaves in os.walk(self.folder / "objects"):
            unwanted = [leaf for leaf in leaves if inside[-2:] + leaf not in ids]
            for leaf in unwanted:
                Path(inside, leaf).unlink(missing_ok=True)
            if len(unwanted) == len(leaves):
                with suppress(OSError):  # It has folders in it.
                    Path(inside).rmdir()

    def _entries(self, tree: str) -> list[tuple[bytes, str, str]]:
        pattern = rb"(?s)(\d+) ([^\0]*)\0(.{%d})" % (len(tree) // 2)
        found = re.findall(pattern, self.read(tree))
        return [(mode, name.decode(errors="replace"), id.hex()) for mode, name, id in found]

    def _write_tree(self, entries: list[tuple[bytes, str, str]]) -> str:
        entries = sorted(entries, key=lambda one: one[1] + "/" * (one[0] == _FOLDER))  # as git does
        lines = (b"%s %s\0%s" % (mode, n.encode(), bytes.fromhex(id)) for mode, n, id in entries)
        return self.write(b"".join(lines), b"tree")

    def _id(self, kind: bytes, data: bytes) -> str:
        return hashlib.new(self.notes.hash, _header(kind, data) + data).hexdigest()

    def _path(self, id: str) -> Path:
        return self.folder / "objects" / id[:2] / id[2:]

    def _replace(self, name: str | Path, content: bytes) -> None:
        draft = self.folder / "objects" / "draft"  # There `keep_only` finds it after a crash.
        draft.parent.mkdir(exist_ok=True)
        draft.write_bytes(content)
        draft.replace(self.folder / name)


def _header(kind: bytes, data: bytes) -> bytes:
    return b"%s %d\0" % (kind, len(data))
