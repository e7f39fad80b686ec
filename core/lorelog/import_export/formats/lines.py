"""Plain text, one fact a line. Bullets are dropped, and so are lines that start with `# `.

A line such as "Never do these:" stays with the list, or the lines, that it introduces.
"""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from lorelog.documents import leads
from lorelog.import_export.documents import Document
from lorelog.import_export.results import Finding, ImportedRecord, Remark

_BULLET = re.compile(r"[-*+\u2022]\s+")
_ITEM = re.compile(r"(?:[-*+\u2022]|\d{1,3}[.)])\s")
_RULE = re.compile(r"[-=*_`]+")
_COMMENT = re.compile(r"#+\s")
_INDENTED = re.compile(r"[ \t]")


def read(document: Document) -> Iterator[Finding]:
    raw = document.text.split("\n")
    filled = ((n, text) for n, text in document.lines() if text and not _RULE.fullmatch(text))
    heading, above, last = "", list[tuple[int, bool, str]](), 0
    for (number, text), (next_number, following) in pairwise(chain(filled, [(len(raw), "")])):
        if comment := _COMMENT.match(text):
            title, above = text[comment.end() :].strip(), []
            is_heading = leads.forbids(title) and (leads.ends_open(title) or _ITEM.match(following))
            if not (heading := leads.lead_of(number, title).text if is_heading else ""):
                yield Remark("Lines that start with # were taken for comments.")
            continue
        # A lead ends at a line that is no deeper, unless both are in one run of plain lines.
        depth, is_after_gap = _depth(raw[number - 1], text), number > last + 1
        bullet = _BULLET.match(text)
        own, last = text[bullet.end() :] if bullet else text, number
        is_open = leads.ends_open(own)
        while above and depth <= above[-1][0]:
            if depth == above[-1][0] and above[-1][1] and not (is_open or is_after_gap):
                break
            above.pop()
        is_outer = bool(following) and _depth(raw[next_number - 1], following) > depth
        is_lead = (is_outer and leads.Lead(number, own).governs) or (is_open and bool(following))
        is_lead = is_lead and not leads.names_a_secret(own, _BULLET.sub("", following, 1))
        lead = leads.lead_of(number, own).text if is_lead else ""
        if not (is_open and lead == own and not _COMMENT.match(following)):
            whole = (
                " ".join([heading, *(one for _, _, one in above), own]) if above or heading else own
            )
            yield ImportedRecord(number, {"text": whole.lstrip()}, own_text=own)
        if is_lead:
            above = [*above[:8], (depth, not is_outer, lead)]
            last = number if is_outer else next_number - 1


def _depth(line: str, text: str) -> int:
    """An item of a list is deeper than a plain line with the same indentation."""
    indent = len(line) - len(line.lstrip()) if _INDENTED.match(line) else 0
    return 2 * indent + bool(_ITEM.match(text))
