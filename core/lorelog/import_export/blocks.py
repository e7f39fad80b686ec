"""The outermost blocks of a Markdown text.

CommonMark takes all from a line such as `<rules>` to the next empty line for HTML, headings
included. Instruction files use such tags to group their Markdown, so here a tag is one line.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block

from lorelog import limits

TAG = re.compile(r"<(/?)([^\W\d][\w-]*)((?:\s[^<>]*)?)>")

_TITLED = re.compile(r"(?i)(?:<details[^<>]*>\s*)?<(h[1-6]|summary)\b[^<>]*>(.*)</\1>")
# A word processor or an input method may put these after a mark, which then is none to Markdown.
_WIDE_SPACE = re.compile(r"^( {0,3}(?:#{1,6}|[-*+]))[\xa0\u202f\u3000]", re.MULTILINE)
_CLOSING = re.compile(r"</([\w-]+)>$", re.MULTILINE)
_MOST_OPEN_TAGS = 16
_VERBATIM = re.compile(r"(?i)<(?:!--|(?:pre|script|style|textarea)\b)")
_COMMENTS = re.compile(r"(?s)<!--.*?(?:-->|\Z)")


class Kind(Enum):
    HEADING = auto()
    OPENING = auto()  # of a tag
    CLOSING = auto()
    SUMMARY = auto()  # the title of a `<details>`
    ITEM = auto()  # of a list with bullets. Numbered steps stay together.
    STEPS = auto()
    PARAGRAPH = auto()
    OTHER = auto()  # code, or a table
    RULE = auto()
    COMMENT = auto()


class Block(NamedTuple):
    kind: Kind
    first: int  # lines are counted from 0
    stop: int
    title: str = ""  # a heading's title, a tag's line or an item's bullet
    level: int = 0


def unindented(body: str) -> list[str]:
    """The lines, less the indentation that only shows what is inside which tag.

    Markdown would take it for code, or take a closing tag for a part of the last bullet.
    """
    body = _WIDE_SPACE.sub(r"\1 ", body)
    lines, closed = body.split("\n"), set(_CLOSING.findall(body)) - {"pre"}
    names, indents, fence = list[str](), list[int](), ""
    for number, line in enumerate(lines if closed else ()):
        if not (bare := line.lstrip()):
            continue
        tag, indent = None if fence else TAG.fullmatch(bare), len(line) - len(bare)
        if len(indents) < len(names):
            indents.append(indent)  # The first line inside a tag sets the margin.
        margin = min(indent, indents[-1]) if indents else 0
        if tag and tag[1] and tag[2] in names[-_MOST_OPEN_TAGS:]:
            margin = indent
            depth = next(n for n in reversed(range(len(names))) if names[n] == tag[2])
            del names[depth:], indents[depth:]
        elif tag and not tag[1] and tag[2] in closed and indent == margin:
            names.append(tag[2])
        elif bare.startswith(fence or ("```", "~~~")) and "`" not in bare.lstrip("`"):
            fence = "" if fence else bare[:3]
        lines[number] = line[margin:]
    return lines


def blocks_of(lines: list[str]) -> Iterator[Block]:
    tokens = _PARSER.parse("\n".join(lines))
    for index, token in enumerate(tokens):
        is_item = token.tag == "li" and token.markup in "-*+"
        if token.map is None or token.level > is_item or token.tag == "ul":
            continue
        first, stop = token.map
        if is_item:
            yield Block(Kind.ITEM, first, stop, token.markup)
        elif token.type == "tag_line":
            yield from _tags(first, lines[first].strip())
        elif token.type == "heading_open":
            is_title = len(title := tokens[index + 1].content) <= limits.MAX_TITLE_CHARS
            kind = Kind.HEADING if is_title else Kind.PARAGRAPH
            yield Block(kind, first, stop, title, int(token.tag[1]))
        elif token.type == "html_block":
            is_closed = token.content.rstrip().endswith("-->")
            is_comment = is_closed and not _COMMENTS.sub("", token.content).strip()
            yield Block(Kind.COMMENT if is_comment else Kind.PARAGRAPH, first, stop)
        elif token.tag in ("p", "blockquote"):
            is_table = stop - first > 2 and lines[stop - 1].lstrip().startswith("|")
            top = next(n for n in range(first, stop) if "|" in lines[n]) if is_table else stop
            if top > first:
                yield Block(Kind.PARAGRAPH, first, top)
            if is_table:
                yield Block(Kind.OTHER, top, stop)
        else:
            yield Block({"hr": Kind.RULE, "ol": Kind.STEPS}.get(token.tag, Kind.OTHER), first, stop)


def _tags(number: int, line: str) -> Iterator[Block]:
    if titled := _TITLED.fullmatch(line):
        name, title = titled[1].lower(), TAG.sub("", titled[2]).strip()
        if line.lower().startswith("<details"):
            yield Block(Kind.OPENING, number, number + 1, "<details>")
        kind, level = (Kind.SUMMARY, 0) if name == "summary" else (Kind.HEADING, int(name[1]))
        yield Block(kind, number, number + 1, title, level)
        return
    for tag in TAG.finditer(line):
        if not tag[3].endswith("/"):
            yield Block(Kind.CLOSING if tag[1] else Kind.OPENING, number, number + 1, tag[0])


def _tag_line(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    line = state.src[state.bMarks[start] + state.tShift[start] : state.eMarks[start]]
    if not line.startswith("<") or state.is_code_block(start):
        return False
    if _VERBATIM.match(line):
        return html_block(state, start, end, silent)
    if len(line) > limits.MAX_TITLE_CHARS:
        return False
    if re.sub(rf"{TAG.pattern}|<\w+/>", "", line).strip() and not _TITLED.fullmatch(line):
        return False
    if not silent:
        state.line = start + 1
        state.push("tag_line", "", 0).map = [start, state.line]
    return True


_PARSER = MarkdownIt("commonmark").disable(["inline", "text_join", "reference"])
_PARSER.block.ruler.at("html_block", _tag_line, {"alt": ["paragraph", "blockquote"]})
