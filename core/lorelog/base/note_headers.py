"""What a Markdown file says of itself: its YAML header, and whether it is a decision that ended."""

import re
from collections.abc import Iterator, Mapping
from textwrap import dedent
from typing import Any

from lorelog import limits

_HEADER = re.compile(
    r"\ufeff?\s*---[ \t]*\n(?=(?:[ \t]*(?:#.*)?\n)*(?:[ \t]*[\"']?[\w$][\w .-]*[\"']?:|---))"
    r"((?:.*\n)*?)(?:---|\.\.\.)[ \t]*$",
    re.MULTILINE,
)
_KEY = re.compile(r"^[\"']?([\w$][\w .-]*)[\"']?:", re.MULTILINE)
_MOST_BRACKETS = 400  # in one value. The parser takes quadratic time for nested ones.
_FREE_TEXT = ("name", "title", "description")  # A `#` or a bracket in these is part of the text.

_STATUS = (
    "(?:(?:adr|decision|current) )?"
    "(?:status|state|statut|estado|stato|статус|状态|狀態|ステータス|状態|상태)"
)
_ENDED = (
    "super[sc]ee?ded|deprecated|rejected|obsoleted?|withdrawn|replaced|retired|abandoned|declined"
    "|revoked|reverted|reversed|cancell?ed|outdated|overruled|not accepted|no longer"
    "|ersetzt|abgelöst|abgelehnt|veraltet|verworfen|überholt|remplacée?|rejetée?|obsolète|dépréciée?"
    "|reemplazad[oa]|sustituid[oa]|rechazad[oa]|obsolet[oa]|substituíd[oa]|rejeitad[oa]"
    "|sostituit[oa]|замен[её]н[оа]?|отклон[её]н[оа]?|устарел[оа]?"  # noqa: RUF001
)
_ENDED_UNSPACED = (
    "已?(?:废弃|廢棄|弃用|棄用|拒绝|被取代|被替代)|已取代|已替代"
    "|廃止|却下|非推奨|置換済|置き換え済|폐기|대체됨|거부"
)
# Dates and an earlier status may come first, as in "Accepted 2021-03-04, superseded by ADR 9".
_HAS_ENDED = re.compile(
    rf"(?:[\W\d]|(?:accepted|approved|adopted|proposed|on|then|now|later|and|but)\b)*+"
    rf"(?:(?:{_ENDED})\b(?!\W*(?:in part|partly|partially|alternatives?|options?)\b|\s*[|/])"
    rf"|{_ENDED_UNSPACED})"
)
_STATUS_LINE = re.compile(rf"\W*{_STATUS}\s*(?:[:：|=]|[-–—] )(.*)")  # noqa: RUF001
_STATUS_TITLE = re.compile(rf"[\W\d]*{_STATUS}\W*")
_SUCCESSOR = re.compile(
    r"\W*(?:this (?:\w+ ){1,3}?(?:is|was|has been) )?(?:super[sc]ee?ded|obsoleted|replaced)[ -]by\b"
    r"\W*+(?!n/?a\b|none\b|nothing\b|tbd\b|null\b|adr-?[xn]{2})\w"
)
_MARKED_TITLE = re.compile(rf"[\[(](?:{_ENDED})(?: by [^\])]*)?[\])]")
_PART_OF_A_RECORD = re.compile(r"[\W\d]*(?:context|decision|consequences)\b")
_ABOUT_THE_RECORD = re.compile(r"\W*(?:meta ?data|header|details|info(?:rmation)?)\W*")
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_UNSAID = re.compile(
    r"<!--(?s:.*?)(?:-->|\Z)|^ {0,3}(```|~~~)(?s:.*?)(?:^ {0,3}\1|\Z)|~~[^~\n]+~~", re.MULTILINE
)
_DECORATION = re.compile(r"[*_`]|</?\w{1,10}>|(?<!\w):[a-z_]{1,30}:|\[ \][^\[\n]*|\[x\]")
_BADGE = re.compile(r"!\[[^\]\n]{0,99}\]\([^)\s]{0,99}/badge/status-(\w+)[^)\s]{0,99}\)")
_OPENING_CHARS = 64 * limits.KIB  # A record gives its status well before this.


def split_header(text: str) -> tuple[dict[str, Any], str]:
    """The header, with its keys in lower case, and the body. This never fails.

    Values are strings, lists and mappings, so `no` and `true` stay words. A value that is not valid
    YAML, such as `**/*.ts` or `{{date}}`, is the string that was written. In the body, empty lines
    stand in for the header, so that lines keep their numbers.
    """
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if not (found := _HEADER.match(text, 0, limits.MAX_NOTE_HEADER_CHARS)):
        return {}, text
    return _mapping(found[1]), "\n" * found[0].count("\n") + text[found.end() :]


def is_superseded(header: Mapping[str, Any], body: str) -> bool:
    """Whether a whole document says that it was superseded, deprecated, rejected or the like.

    One that supersedes another, is superseded only in part, or lists other records is current.
    """
    for key, value in header.items():
        said = _plain(" ".join(v for v in _as_list(value) if isinstance(v, str))[: limits.KIB])
        name = re.sub(r"[_-]", " ", key)
        if (
            (_STATUS_TITLE.fullmatch(name) and _HAS_ENDED.match(said))
            or (re.fullmatch(_ENDED, name) and said in ("true", "yes"))
            or _SUCCESSOR.match(f"{re.sub(' ?by$', ' by', name)} {said}")
        ):
            return True
    sections = list(_sections(_plain(_UNSAID.sub("", body[:_OPENING_CHARS]))))
    titled = [(level, title) for level, title, _ in sections if level]
    top = titled[0][0] if titled else 0
    is_record = any(_PART_OF_A_RECORD.match(title) for _, title in titled[1:])
    if not is_record and any(n <= top and not _STATUS_TITLE.match(t) for n, t in titled[1:]):
        return False  # The first heading is not the title of the whole.
    verdicts, is_own = [], True
    for place, (level, title, lines) in enumerate(sections):
        if _STATUS_TITLE.fullmatch(title):
            ended = [bool(_HAS_ENDED.match(line)) for line in lines[:1]]
            ended += (_is_later_status(line) for line in lines[1:])
        else:
            is_own = place <= 1 or (
                is_own and bool(_STATUS_LINE.match(title) or _ABOUT_THE_RECORD.fullmatch(title))
            )
            ended = [bool(_HAS_ENDED.match(status)) for status in _statuses([title, *lines])]
            if not is_own:
                continue
            ended += [True for line in lines if _SUCCESSOR.match(line)]
            ended += [True] if level and _MARKED_TITLE.search(title) else []
        if ended and (is_own or (is_record and level <= top + 1)):
            verdicts.append(any(ended))
    # A file of several records has as many headings for their status.
    return any(verdicts) and sum(bool(_STATUS_TITLE.fullmatch(t)) for _, t in titled) <= 1


def _mapping(lines: str, depth: int = 0) -> dict[str, Any]:
    """Each key is read by itself, so that one bad value spoils no other."""
    _, *parts = _KEY.split(dedent(lines))
    keys = (key.strip().lower() for key in parts[::2])
    return {key: _value(key, raw, depth) for key, raw in zip(keys, parts[1::2], strict=True)}


def _value(key: str, raw: str, depth: int) -> Any:
    first, _, below = raw.partition("\n")
    first = first.strip()
    below = re.sub(r"(?m)^#.*", "", below).expandtabs(2).rstrip()
    written = " ".join(filter(None, map(str.strip, [first, *below.split("\n")])))
    if key in _FREE_TEXT and first[:1] not in "\"'|>":
        return written
    if not below and first[:1] not in "\"'[{|>":
        return re.sub(r"(?:^|\s)#\s.*", "", first).strip()  # `#ops` is a tag, and no comment.
    if raw.count("[") + raw.count("{") > _MOST_BRACKETS:
        return written
    import yaml

    try:
        return yaml.load(f"key: {first}\n{below}", yaml.BaseLoader)["key"] or _items(below) or ""
    except yaml.YAMLError, RecursionError:
        if first:
            return written
    return _items(below) or (depth == 0 and _mapping(below, 1)) or written


def _items(lines: str) -> list[str]:
    items = [line.strip() for line in lines.split("\n") if line.strip()]
    is_list = all(item.startswith("- ") for item in items)
    return [item[2:].strip(" \"'") for item in items] if is_list else []


def _as_list(value: object) -> list[object]:
    """Obsidian's `[[link]]` is a list in a list."""
    outer = value if isinstance(value, list) else [value]
    return [one for item in outer[:9] for one in (item[:9] if isinstance(item, list) else [item])]


def _plain(text: str) -> str:
    return _DECORATION.sub("", _BADGE.sub(r"status: \1", text.casefold()))


def _sections(text: str) -> Iterator[tuple[int, str, list[str]]]:
    """Each heading's level, title and filled lines. First comes what stands before any heading."""
    level, title, lines, last = 0, "", list[str](), ""
    for line in (line[: limits.KIB].strip() for line in text.split("\n")):
        if last and lines and re.fullmatch("={3,}|-{3,}", line):
            line = f"{'#' if line[0] == '=' else '##'} {lines.pop()}"
        elif re.fullmatch(f"{_STATUS}:?", line):  # A bold word serves as the heading.
            line = f"## {line}"
        if heading := _HEADING.match(line):
            yield level, title, lines
            level, title, lines = len(heading[1]), heading[2], []
        elif re.search(r"\w", line):
            lines.append(line)
        last = line
    yield level, title, lines


def _statuses(lines: list[str]) -> Iterator[str]:
    """From `Status: ...`, from a table's row, and from a column of a table that has one row."""
    rows = [[cell.strip() for cell in line.strip("|").split("|")] for line in lines if "|" in line]
    for line in lines:
        for part in [line, *re.split(r"[|·•]", line)[1:]]:
            if found := _STATUS_LINE.match(part):
                yield found[1].strip("| ")
    if len(rows) == 2:
        yield from (v for name, v in zip(*rows, strict=False) if _STATUS_TITLE.fullmatch(name))


def _is_later_status(line: str) -> bool:
    """Prose under the status may begin with such a word too, as in "Deprecated calls stay"."""
    found = _HAS_ENDED.match(line)
    return bool(
        _SUCCESSOR.match(line)
        or (found and re.match(r"[\W\d]*$|\W*(?:on|in|as of|since) \d", line[found.end() :]))
    )
