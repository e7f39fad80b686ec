"""Reads a file of Markdown or the like as sections, and divides a long section into parts.

Secrets are masked as it is read. Hooks import this, so it avoids `pathlib` and `dataclasses`.
"""

import re
from collections import namedtuple
from collections.abc import Iterator

from lorelog import limits
from lorelog.documents.leads import Lead, after
from lorelog.secrets import mask_secrets

Section = namedtuple("Section", "title text")  # The title has those above it: "Web > Tests".

_PART_CHARS = 600
_TITLE_CHARS = 200
_LEAD_CHARS = 300
_HEADING = r" {0,3}(#{1,6}|={1,6})[ \t]+(\S.*)"  # The second kind is AsciiDoc's.
_UNDERLINE = r"([-=~^])\1{2,}"
_FENCE = r"\s*(`{3,}+(?!.*`)|~{3,})"
_ITEM = r" ?(?:[-*+•]|\d+[.)])\s"


def start_of(path: str) -> bytes:
    """As much of a file as the limit allows."""
    with open(path, "rb") as file:
        data = file.read(limits.MAX_INSTRUCTIONS_BYTES)
        if file.read(1):  # The cut may have split a character, or a secret.
            data = data[: max(0, data.rfind(b" "), data.rfind(b"\n"))]
            # Nor may the start of the last section pass for the whole of it.
            if (heading := data.rfind(b"\n#", -limits.LONG_SECTION_CHARS)) > 0:
                data = data[:heading]
    return data


def header_and_sections(text: str) -> tuple[dict[str, object], list[Section]]:
    """A section that is too long for the memory block comes as several."""
    header, body = dict[str, object](), "\n".join(mask_secrets(text).splitlines())
    if body.lstrip().startswith("---"):
        from lorelog.base.note_headers import split_header

        header, body = split_header(body)
    return header, [
        Section(title, part)
        for title, whole in _sections(body)
        for part in (
            parts(whole, _PART_CHARS) if len(whole) > limits.LONG_SECTION_CHARS else [whole]
        )
    ]


def parts(text: str, chars: int) -> list[str]:
    """Divided between paragraphs and list items, into parts of about that length.

    The lines that govern a paragraph or an item, such as "Never do any of these:", open its part.
    """
    found, leads, new = [""], list[Lead](), list[str]()  # `new` are leads that nothing follows yet.
    paragraph, is_in_list = "", False  # A list keeps the paragraph before it, whatever that says.
    for block in _blocks(text):
        is_led = bool(re.match(_ITEM, block)) or block.lstrip().startswith(("```", "~~~", "|", ">"))
        if not is_led and _announces(block):
            new.append(block)
            continue
        if new:
            leads, paragraph = after(leads, [Lead(0, _shortened(one.strip())) for one in new]), ""
        elif is_in_list and not is_led and leads and not leads[-1].is_label:
            leads.pop()  # It was about the list that has now ended.
        is_first_item = is_led and paragraph and not is_in_list
        if found[-1] and len(found[-1]) + len(block) > chars and not is_first_item:
            earlier = leads[: max(len(leads) - len(new), 0)]
            found.append("".join(f"{one.text}\n" for one in earlier) + paragraph * is_led)
        found[-1] += "".join(new) + block
        paragraph, new, is_in_list = paragraph if is_led else _shortened(block), [], is_led
    found[-1] += "".join(new)
    return [part.strip("\n") for part in found]


def marked_lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line of Markdown, and whether it belongs to a block of code."""
    fence, before = "", ""
    for line in text.splitlines():
        found = re.match(_FENCE, line) if "```" in line or "~~~" in line else None
        if found and not fence and before and line.rstrip() == "~" * max(len(before), 4):
            found = None  # In reStructuredText this underlines a heading.
        yield (before := line.rstrip()), bool(fence or found)
        if found and not fence:
            fence = found[1]
        elif found and found[1].startswith(fence) and line.strip() == found[1]:
            fence = ""


def _announces(text: str) -> bool:
    """Whether a paragraph is about what follows it. A long one is if its last sentence is."""
    lead = Lead(0, re.split(r"(?<=\w\.) +(?=\w)", text.strip()[-_LEAD_CHARS:])[-1])
    return lead.is_explicit or (lead.is_short and bool(re.search(r"(?i)\bthis\W*$", lead.text)))


def _shortened(lead: str) -> str:
    """Either end may hold the word that forbids."""
    half = _LEAD_CHARS // 2
    return lead if len(lead) <= _LEAD_CHARS + 1 else f"{lead[:half]}…{lead[-half:]}"


def _sections(text: str) -> Iterator[Section]:
    """A line that announces the sections under its own opens each of them."""

    def section() -> Section:
        own = "\n".join(lines).strip("\n")
        return Section(" > ".join(titles.values()), "".join(leads.values()) * bool(own) + own)

    titles, leads = dict[int, str](), dict[int, str]()  # by level
    lines: list[str] = []
    for level, line in _headings_and_lines(text):
        if not level:
            lines.append(line)
            continue
        # A heading with nothing under it is kept only if no later title will repeat it.
        if any(lines) or level <= max(titles, default=0):
            yield section()
        last = next(filter(None, reversed(lines)), "")
        if titles and level > max(titles) and last and _announces(last):
            leads[max(titles)] = f"{_shortened(last)}\n\n"
        titles = {above: title for above, title in titles.items() if above < level}
        leads = {above: lead for above, lead in leads.items() if above < level}
        titles[level], lines = line[:_TITLE_CHARS], []
    if titles or any(lines):
        yield section()


def _headings_and_lines(text: str) -> list[tuple[int, str]]:
    """Each with its level as a heading, or 0. Comments are left out, as on a rendered page."""
    found, is_comment = [(0, ""), (0, "")], False
    for line, is_code in marked_lines(text):
        if is_comment or (not is_code and line.lstrip().startswith("<!--")):
            _, closing, line = line.partition("-->")
            if (is_comment := not closing) or not line:
                continue
        if is_code or line.lstrip()[:1] not in ("#", "=", "-", "~", "^"):
            found.append((0, line))
        elif heading := re.fullmatch(_HEADING, line):
            found.append((len(heading[1]), re.sub(r"[ \t]#++$", "", heading[2]).rstrip()))
        elif re.fullmatch(_UNDERLINE, line) and _may_be_title(found[-2], found[-1], line):
            found[-2:] = [found[-2] if found[-2][0] else (0, ""), _underlined(found[-1][1], line)]
        else:
            found.append((0, line))
    return found


def _may_be_title(above: tuple[int, str], last: tuple[int, str], underline: str) -> bool:
    """People also put a rule straight under a paragraph or a list."""
    stands_alone = bool(above[0]) or above[1] in ("", underline)
    return stands_alone and not last[0] and bool(re.fullmatch(r"\w.{0,98}[^.:]", last[1]))


def _underlined(title: str, underline: str) -> tuple[int, str]:
    return "=-~^".index(underline[0]) + 1, title


def _blocks(text: str) -> list[str]:
    """Paragraphs, list items with all that is under them, tables and blocks of code."""
    blocks: list[list[str]] = [[]]
    was_code = False
    for line, is_code in marked_lines(text):
        before = blocks[-1]
        is_new = bool(re.match(_ITEM, line))
        if before and line[:1].strip() and not is_new:
            is_after_item = bool(re.match(_ITEM, before[0]))
            if is_code:  # It stays with an item, which may say what not to run.
                is_new = not (before[-1] or is_after_item)
            else:  # A list's lead may come straight after the last item of another.
                is_new = not before[-1] or (is_after_item and _announces(line))
        if before and is_new and not (is_code and was_code):
            blocks.append([])
        blocks[-1].append(line)
        was_code = is_code
    return ["\n".join(block) + "\n" for block in blocks]
