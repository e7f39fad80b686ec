"""A note's body, cut at headings and top-level bullets. Each piece keeps all that governs it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from textwrap import dedent

from markdown_it.common.html_blocks import block_names

from lorelog.base.note_headers import is_superseded
from lorelog.documents import leads
from lorelog.documents.leads import Lead
from lorelog.import_export.blocks import Block, Kind, blocks_of, unindented
from lorelog.import_export.results import SUPERSEDED, LeftOut, Remark

_BULLET = re.compile(r"\s*[-*+][ \t]*")
_RECORD_TITLE = re.compile(r"(?i)\d|\b(?:adr|decision)")
_SENTENCE = re.compile(r"\S+\s+\S+\s+\S|[\u3040-\u9fff]{5}")  # Some scripts have no spaces.
_PLAIN_TAGS = {*block_names, "a", "br", "img", "picture", "span", "rule", "rules", "instructions"}
_PROSE = (Kind.PARAGRAPH, Kind.STEPS, Kind.OTHER)
_BELOW_HEADINGS = 7
_MOST_FRAMES = 16
_EMPTY_HEADING = Remark("Headings of one or two words with nothing under them were skipped.")


@dataclass(frozen=True, slots=True)
class Piece:
    """A bullet with all that is under it, the prose between bullets and headings, or a heading."""

    line: int
    text: str
    headings: tuple[str, ...]  # and tags that it stands under, outermost first
    is_bullet: bool = False
    lead: str = ""  # the lines that introduce it, as in "Never do these:"
    afterword: str = ""  # a line after its list, as in "All of the above are forbidden."

    @property
    def whole(self) -> str:
        return "\n".join(filter(None, (f"{self.lead} {self.text}".lstrip(), self.afterword)))


@dataclass
class _Frame:
    """A heading, or a tag that is open."""

    line: int
    title: str
    level: int  # 0 for a tag, which only its closing ends
    tag: str = ""
    lead: str = ""  # what introduces the sections under it
    is_used: bool = False
    has_sections: bool = False


class Cutter:
    def __init__(self, body: str) -> None:
        self._lines = unindented(body)
        self._blocks = list(blocks_of(self._lines))
        self._closed = {_tag_name(b) for b in self._blocks if b.kind is Kind.CLOSING}
        self._frames = [_Frame(0, "", 0)]
        self._leads: list[Lead] = []  # those of the last list
        self._pending: list[Lead] = []  # those that no list has followed yet
        self._prose: list[Block] = []  # not yet given out
        self._found: list[Piece | Remark | LeftOut] = []
        self._list = range(0)  # the places of the last list's items among what was found

    def pieces(self) -> list[Piece | Remark | LeftOut]:
        for is_list, group in groupby(self._current(), lambda block: block.kind is Kind.ITEM):
            if is_list:
                self._add_list(list(group))
                continue
            blocks = list(group)
            last_said = max((b.first for b in blocks if not _is_plain(b)), default=-1)
            for block in blocks:
                if block.kind in _PROSE:
                    self._prose.append(block)
                    continue
                if block.first <= last_said:  # A rule or a `<ul>` parts no list from its lead.
                    self._add_prose()
                self._enter(block)
        self._add_prose()
        self._end(self._frames[1:])
        return self._found

    def _current(self) -> Iterator[Block]:
        """Without comments, and without the superseded records in a file that has several."""
        ends, unended = dict[int, int](), list[Block]()
        for block in (block for block in self._blocks if block.kind is Kind.HEADING):
            while unended and unended[-1].level >= block.level:
                ends[unended.pop().first] = block.first
            unended.append(block)
        resume = 0
        for block in self._blocks:
            if block.first < resume:
                continue
            if block.kind is Kind.COMMENT:
                self._lines[block.first : block.stop] = [""] * (block.stop - block.first)
                continue
            if block.kind is Kind.HEADING and _RECORD_TITLE.search(block.title):
                end = ends.get(block.first, len(self._lines))
                if is_superseded({}, self._text(block.first, end)):
                    self._found.append(SUPERSEDED)
                    resume, block = end, block._replace(title="")
            yield block

    def _enter(self, block: Block) -> None:
        frames, line = self._frames, block.first + 1
        if block.kind is Kind.HEADING:
            self._leave([f for f in frames if f.level >= block.level])
            self._push(_Frame(line, block.title, block.level))
        elif block.kind is Kind.SUMMARY:
            if frames[-1].tag == "details":
                frames[-1].title, self._leads = block.title, []
            else:
                self._pending.append(Lead(line, block.title))
        elif block.kind is Kind.OPENING:
            name, title = _tag_name(block), _tag_title(block)
            if title or name in self._closed:
                self._leave([f for f in frames if f.level == _BELOW_HEADINGS and title])
                level = 0 if name in self._closed else _BELOW_HEADINGS
                self._push(_Frame(line, title, level, name))
        elif block.kind is Kind.CLOSING:
            places = [at for at, f in enumerate(frames) if f.tag == _tag_name(block)]
            inside = frames[places[-1] :] if places else []
            # A heading that a tag only wraps, as a `<div>` may, goes on after it.
            self._leave([f for f in inside if f.tag or f.is_used])

    def _push(self, frame: _Frame) -> None:
        if frame.title:
            if self._pending:
                self._frames[-1].lead = _joined(self._pending)
            self._leads, self._pending = [], []
            self._frames[-1].has_sections = True
        self._frames = [*self._frames[:_MOST_FRAMES], frame]

    def _leave(self, ended: list[_Frame]) -> None:
        self._end(ended)
        self._frames = [f for f in self._frames if not any(f is one for one in ended)]
        if any(frame.title for frame in ended):
            self._leads, self._pending = [], []
        self._list = range(0)

    def _end(self, ended: list[_Frame]) -> None:
        """A heading with nothing under it is a piece itself, if it reads as a sentence."""
        for frame in reversed(ended):
            if frame.is_used or frame.tag or not frame.title:
                continue
            if _SENTENCE.search(frame.title):
                above = [one for one in self._frames if one.line < frame.line]
                self._add(frame.line, frame.title, [], frames=above)
            elif not frame.has_sections:
                self._found.append(_EMPTY_HEADING)

    def _add(
        self, line: int, text: str, led_by: list[Lead], *, frames: list[_Frame] | None = None
    ) -> None:
        frames = self._frames if frames is None else frames
        for frame in frames:
            frame.is_used = True
        headings = tuple(part for frame in frames for part in (frame.title, frame.lead) if part)
        self._found.append(Piece(line, text, headings, lead=_joined(led_by)))

    def _add_prose(self, *, before_list: bool = False) -> None:
        """Prose stays in one piece. Before a list, what only introduces that is left out of it."""
        blocks, self._prose = self._prose, []
        if not blocks:
            return
        first_text = self._text(blocks[0].first, blocks[0].stop)
        is_said = blocks[0].kind is Kind.PARAGRAPH
        is_lead = before_list and len(blocks) == 1 and not leads.forbids(first_text)
        if is_said and not is_lead and leads.points_back(first_text):
            for place in self._list:
                if isinstance(item := self._found[place], Piece):
                    self._found[place] = replace(item, afterword=leads.lead_of(0, first_text).text)
        self._list = range(0)

        new, outer = list[Lead](), None
        for block in blocks:
            if lead := self._lead_in(block, before_list and block is blocks[-1]):
                new.append(lead)
                del new[1:-_MOST_FRAMES]
            elif block.kind is not Kind.PARAGRAPH:  # What came before has introduced this block.
                if outer is None:
                    outer = leads.after(self._leads, self._pending + new)
                if block.kind is Kind.STEPS or any(one.is_explicit for one in new):
                    new = [one for one in new if one.is_label or (one.governs and before_list)]
        outer = self._pending if outer is None else outer
        start, stop = blocks[0].first, blocks[-1].stop
        if before_list:
            carried = {(lead.line, lead.text) for lead in leads.after([], new)}
            while blocks and (blocks[-1].first + 1, self._text(*blocks[-1][1:3])) in carried:
                stop = blocks.pop().first
        if text := self._text(start, stop):
            self._add(start + 1, text, [one for one in outer if one.line <= start])
        self._pending += new if before_list else [one for one in new if one.reaches_sections]
        if not before_list and blocks[-1].kind is not Kind.PARAGRAPH:
            self._leads, self._pending = leads.after(self._leads, self._pending), []
        del self._pending[1:-_MOST_FRAMES]

    def _lead_in(self, block: Block, is_before_list: bool) -> Lead | None:
        if block.kind is Kind.STEPS and is_before_list:  # Bullets may lack their indentation.
            last = self._text(block.first, block.stop).rpartition("\n")[2]
            lead = leads.lead_of(block.stop, re.sub(r"^\s*\d+[.)]\s*", "", last))
            return lead if lead.governs or self._lines[block.stop - 1] else None
        if block.kind is not Kind.PARAGRAPH:
            return None
        lead = leads.lead_of(block.first + 1, self._text(block.first, block.stop))
        return lead if is_before_list or lead.governs else None

    def _add_list(self, items: list[Block]) -> None:
        self._add_prose(before_list=True)
        self._leads, self._pending = leads.after(self._leads, self._pending), []
        start, outer, last_indent = len(self._found), list[Lead](), 0
        for item, following in zip(items, [*items[1:], None], strict=True):
            lines = self._text(item.first, item.stop).split("\n")
            between = following and _line_between(item.first, lines)
            text = _bullet_text(lines[:-1] if between else lines)
            is_outer = bool(following and not between and self._is_outer(text, item, following))
            indent = self._lines[item.first].index(item.title)
            if is_outer or leads.ends_open(lines[0]) or indent < last_indent:
                outer = []
            if text and not (is_outer and leads.lead_of(0, text).text == text):
                self._add(item.first + 1, text, self._leads + outer)
                if isinstance(piece := self._found[-1], Piece):
                    self._found[-1] = replace(piece, is_bullet=True)
            last_indent = indent
            if is_outer:
                outer = [leads.lead_of(item.first + 1, text)]
            elif between:
                self._leads, outer = leads.after(self._leads, [between]), []
        self._list = range(start, len(self._found))

    def _is_outer(self, text: str, item: Block, following: Block) -> bool:
        """Whether the next items were meant to be under this one, and are not indented enough."""
        if not text or re.search(r"\n\s*(?:[-*+]|\d+[.)]) ", text):
            return False
        own, other = (self._lines[block.first] for block in (item, following))
        if leads.names_a_secret(text, _bullet_text([other])):
            return False
        is_deeper = other.index(following.title) > own.index(item.title)
        is_apart = is_deeper or item.title != following.title
        return (
            leads.ends_open(text)
            or (is_apart and Lead(0, text).is_explicit)
            or (is_deeper and leads.forbids(text))
        )

    def _text(self, first: int, stop: int) -> str:
        return "\n".join(self._lines[first:stop]).strip()


def _line_between(first: int, lines: list[str]) -> Lead | None:
    """With no empty line before it, the next list's lead is to Markdown a part of this item."""
    last = lines[-1]
    if len(lines) == 1 or last[0].isspace() or last[0].islower():
        return None
    lead = leads.lead_of(first + len(lines), last)
    return lead if lead.is_explicit or lead.is_title or (lead.is_short and lead.governs) else None


def _bullet_text(lines: list[str]) -> str:
    rest = dedent("\n".join(lines[1:])) if lines[1:] else ""
    return f"{_BULLET.sub('', lines[0], 1)}\n{rest}".strip()


def _joined(some: list[Lead]) -> str:
    return " ".join(lead.text for lead in some)


def _is_plain(block: Block) -> bool:
    return block.kind is Kind.RULE or (block.kind is Kind.OPENING and not _tag_title(block))


def _tag_name(block: Block) -> str:
    return block.title.strip("</>").split()[0].lower()


def _tag_title(block: Block) -> str:
    """`<never_do>` and `<example type="bad">` say something of what they hold. `<div>` does not."""
    name, title = _tag_name(block), block.title.strip("<>")
    is_plain = name in _PLAIN_TAGS and (title.lower() == name or not name.startswith("rule"))
    return "" if is_plain and not leads.forbids(title) else title.replace("_", " ")
