r"""The format. Any text goes into one line and comes back exactly.

    We deploy on Tuesdays↵but never after noon  [id:7c01d2aa.9f3e01 in example.com/shop]

A backslash is nearly always just a backslash, so that `C:\new` means what its typist meant.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lorelog.errors import InvalidInputError
from lorelog.secrets import mask_secrets
from lorelog.secrets.pasted import APART, ARMOURED, split_secrets

VERSION_CHARS = 6
REMARK = "# Note: "  # starts a comment of ours, which stays until the next save
NEWLINE = "↵"

_TITLE = "# Lorelog memory, copy {:08}. Leave this line as it is."
_HELP = (
    f"# One entry a line; {NEWLINE} is a line break. Add or change lines, and save.",
    "# Removing a line asks to forget it; confirm that with `lorelog drafts`.",
)
_NUMBERED = re.compile(r"# Lorelog memory, copy (\d{1,15})\b", re.IGNORECASE)
_MARK = re.compile(
    rf"\[id:([0-9a-f]{{8,64}})((?:\.[0-9a-f]{{{VERSION_CHARS}}})*)(?: [^\[\]]*)?\]", re.IGNORECASE
)
_PLACE = re.compile(r"\S+(?: in (?P<repo>.+?))?(?: for (?P<namespace>.+?))?(?: contested)?\]")
_COMMENT = re.compile(r"#+(?:\s|$)")
_REFUSAL = re.compile(r"# Not saved \((.*?)\): ")
_UNSAFE = re.compile(
    rf"[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff{NEWLINE}]|\\(?=u\{{)|\[(?=[iI][dD]:)"
)
_ESCAPE = re.compile(r"\\u\{(?!d[89a-f]..\})([0-9a-f]{1,4})\}")


@dataclass(frozen=True, slots=True)
class Line:
    place: int
    text: str
    mark: str | None  # the start of an entry's id
    version: tuple[str, ...]  # the starts of its latest edits' ids, when the line was written


@dataclass(frozen=True)
class SavedCopy:
    """The file as someone saved it, without our heading."""

    number: int | None
    lines: list[str]
    is_cut: bool  # Its last line has no end, as when it is still being written.


def read(content: bytes) -> SavedCopy:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _not_text(content, error.start) from None
    if "\0" in text:
        raise _not_text(content, content.index(0))
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = ARMOURED.sub(lambda block: block[0].replace("\n", NEWLINE), text)
    numbers, lines = [], []
    for line in map(str.strip, text.strip().split("\n")):
        if line.startswith("#") and (title := _NUMBERED.match(line)):
            numbers.append(int(title[1]))
        elif line not in _HELP:
            lines.append(line)
    typed = [APART if ("[id:" in s or is_comment(s)) and "-----" not in s else s for s in lines]
    for start, stop, secret in reversed(list(split_secrets(typed))):
        lines[start:stop] = [secret.replace("\n", NEWLINE)]
    return SavedCopy(min(numbers, default=None), lines, is_cut=not text.endswith("\n"))


def title(number: int) -> bytes:
    return _TITLE.format(number).encode()


def written(number: int, lines: Sequence[str]) -> bytes:
    body = "\n".join(lines).strip("\n")
    return title(number) + "\n".join(["", *_HELP, "", body and f"{body}\n"]).encode()


def body(content: bytes) -> list[str]:
    """The lines that `written` was given."""
    return content.decode().split("\n")[len(_HELP) + 2 : -1]


def is_title(line: str) -> bool:
    return bool(_NUMBERED.match(line))


def is_comment(line: str) -> bool:
    return line.startswith("#") and bool(_COMMENT.match(line))


def mark_in(line: str) -> str | None:
    return (found := _MARK.search(line)) and found[1].lower()


def place_in(line: str) -> dict[str, str | None]:
    """The repository and the namespace that its mark names."""
    place = (mark := _MARK.search(line)) and _PLACE.fullmatch(mark[0])
    return place.groupdict() if place else {}


def marks_in(text: str) -> set[str]:
    return {found[1].lower() for found in _MARK.finditer(text)}


def parse(place: int, line: str) -> Line:
    """Words typed after the mark belong to the text."""
    found = _MARK.search(line)
    text = " ".join(filter(None, map(str.strip, _MARK.split(line)[::3])))
    text = text[1:] if text.startswith("\\#") else text
    text = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text.replace(NEWLINE, "\n"))
    if found is None:
        return Line(place, text, None, ())
    return Line(place, text, found[1].lower(), tuple(found[2].lower().split(".")[1:]))


def escaped(text: str) -> str:
    line = text
    if not text.isprintable() or "\\" in text or "[" in text or NEWLINE in text:  # far quicker
        line = _UNSAFE.sub(lambda found: _code(found[0]), text).replace("\n", NEWLINE)
    if line[:1].isspace() or line.startswith("\\#"):
        line = _code(line[0]) + line[1:]
    if line[-1:].isspace():
        line = line[:-1] + _code(line[-1])
    return f"\\{line}" if is_comment(line) else line


def entry_line(
    mark: str, version: str, text: str, repo: str | None, namespace: str | None, contested: bool
) -> str:
    about = f" in {repo}" * bool(repo) + f" for {namespace}" * bool(namespace)
    about = about and re.sub(r"[\[\]\s]", " ", about)
    return f"{escaped(text)}  [id:{mark}{version}{about}{' contested' * contested}]"


def placeholder(mark: str) -> str:
    """Holds a place for an entry's line."""
    return f"[id:{mark}]"


def refusal(line: Line, reason: str) -> str:
    """A comment that keeps the words. It keeps the mark too, so that a forget finds it."""
    mark = f"  {placeholder(line.mark)}" if line.mark else ""
    return f"# Not saved ({reason}): {escaped(mask_secrets(line.text))}{mark}"


def ends_within(line: str, mark: str) -> bool:
    return "  [" in line and f"id:{mark}".startswith(line.rpartition("  [")[2][: len(mark) + 3])


def stump(line: Line, mark: str) -> str:
    words = escaped(mask_secrets(line.text))
    return f"{REMARK}this seemed cut short, and is not saved: {words}  {placeholder(mark)}"


def refusals_in(text: str) -> list[tuple[int, str]]:
    """The line number and reason of each."""
    numbered = enumerate(text.split("\n"), 1) if "# Not saved" in text else ()
    return [(number, found[1]) for number, line in numbered if (found := _REFUSAL.match(line))]


def _code(character: str) -> str:
    return f"\\u{{{ord(character):x}}}"


def _not_text(content: bytes, offset: int) -> InvalidInputError:
    number = content.count(b"\n", 0, offset) + 1
    return InvalidInputError(
        f"line {number} of the memory file is not UTF-8, so none of it was applied; "
        "save it as UTF-8"
    )
