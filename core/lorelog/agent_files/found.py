"""What is found in an agent's folder, and what is read from a transcript."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from lorelog import limits
from lorelog.agent_files.lines import Lines, UnreadableError

_ADDED_BY_HOST = re.compile(r"(?s)<(hook_context|system-reminder)>.*?(?:</\1>|\Z)")


class Step(NamedTuple):
    """A prompt, a reply or a tool call. Its text is not masked yet."""

    kind: str
    at: datetime
    id: str | None = None  # the host's, which a forked session repeats
    text: str | None = None  # a prompt, or a shell command
    tool: str | None = None
    success: bool | None = None
    folder: str | None = None  # where the host names one


@dataclass(frozen=True)
class Transcript:
    agent: str
    session: str
    path: Path
    read: Callable[[Lines], Iterator[Step]]


@dataclass(frozen=True)
class MemoryNote:
    agent: str
    path: Path
    is_global: bool
    part: str | None = None  # what is to be imported, of a file that covers several projects


@dataclass
class Found:
    notes: list[MemoryNote] = field(default_factory=list)
    transcripts: list[Transcript] = field(default_factory=list)
    skipped: list[tuple[Path, str]] = field(default_factory=list)  # each with the reason

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        """If the file or folder cannot be read, it is noted as skipped."""
        try:
            yield
        except OSError as error:
            self.skipped.append((path, f"it cannot be read ({error.strerror})"))
        except UnicodeDecodeError:
            self.skipped.append((path, "it is not UTF-8"))
        except UnreadableError as error:
            self.skipped.append((path, str(error)))

    def within(self, folder: Path) -> list[Path]:
        """What a folder holds, if it is there. Unlike `glob`, this tells of one that is locked."""
        with self.reading(folder):
            if folder.is_dir():
                return sorted(folder.iterdir())
        return []

    def files_below(self, folder: Path, *endings: str) -> Iterator[Path]:
        """Hidden files are left out, and links are not followed."""
        for path in self.within(folder):
            with self.reading(path):
                if path.is_symlink():
                    self.skipped.append((path, "it is a link"))
                elif path.is_dir() and not path.name.startswith("."):
                    yield from self.files_below(path, *endings)
                elif path.name.lower().endswith(endings) and not path.name.startswith("."):
                    yield path

    def add_notes(self, agent: str, paths: Iterable[Path], *, is_global: bool) -> None:
        self.notes += (MemoryNote(agent, path, is_global) for path in paths)


def own_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def moment(written: str) -> datetime:
    read = datetime.fromisoformat(written)
    if not 1970 < read.year < 9999:
        raise ValueError("no transcript was written then")
    return read if read.tzinfo else read.replace(tzinfo=UTC)


def prompt_in(parts: Iterable[str]) -> str:
    """A user's message without what the host put before or after it."""
    own = (_ADDED_BY_HOST.sub("", part[: limits.MAX_PROMPT_CHARS + 1]) for part in parts)
    return "\n".join(filter(str.strip, own)).lstrip("\r\n")
