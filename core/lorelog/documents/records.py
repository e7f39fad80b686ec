"""What a file of decision records says of their standing, and of the records that they replace.

People often say that a record is superseded only in the new one, and leave the old one as it was.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import NamedTuple
from urllib.parse import unquote

from lorelog import limits
from lorelog.base.note_headers import is_superseded
from lorelog.documents.sections import Section

Reference = int | str  # the number of a record in the same folder, or the path of any

_MARKS = r"[^\w\n]{0,8}"
_STATUS = re.compile(rf"(?im)^{_MARKS}status[*_ ]{{0,4}}[:|]\W{{0,12}}(.*)")
_UNDECIDED = re.compile(
    r"(?i)\W*(?:proposed|draft|under review)\b(?!(?:.*|[\W\d]*)\b(?:accepted|approved)\b)"
)
_SUPERSEDES = re.compile(
    rf"(?im)(?:^{_MARKS}(?:this (?:\w+ ){{0,2}})?|\baccepted\b[^a-z\n]{{1,20}})"
    r"super[sc]edes[*_:| ]{1,8}(.{0,1000})"
)
_ONCE_HELD = re.compile(r"(?i)super[sc]eded|deprecated")
_LINK = r"\[[^]]*\]\(<?([^)#>]*)[^)]*\)"
_REFERENCE = re.compile(
    rf"(?i)(?:[\s,&*`\"']|and\b)*+(?:{_LINK}"
    r"|\[*(?:adrs?|records?)[-_ #]{0,2}(\d{1,5})\b\]*"
    r"|[\[#]*(\d{1,5})\b(?![-./]\d| (?!and\b)[a-z])\]*)"
)
_IN_PART = re.compile(r"(?i)\b(?:parts?|partly|partial(?:ly)?|sections?|only|except)\b")
_FOLDER_OF_ENDED = re.compile(
    r"(?i)(?:^|/)[_.]?(?:super[sc]eded|deprecated|rejected|obsolete|withdrawn|archived?)/[^/]+$"
)
_ABOUT_THE_RECORD = re.compile(
    rf"(?im)^{_MARKS}(?:(?:date|status|deciders)[*_ ]{{0,4}}[:|].{{0,60}}|super[sc]edes\b.*"
    r"|(?:accepted|proposed|approved)(?: on)?[^a-z\n]{0,40})$"
)


class Standing(NamedTuple):
    sections: list[Section]  # those that still hold
    is_superseded: bool  # as a whole
    supersedes: tuple[Reference, ...]


def standing(path: str, text: str, header: Mapping[str, object], found: list[Section]) -> Standing:
    """A file may hold many records, each under its own heading and with its own status."""
    listed = header.get("supersedes", "")
    listed = ", ".join(map(str, listed)) if isinstance(listed, list) else listed
    opening = Section("", f"Supersedes {listed}\nStatus: {header.get('status', '')}")
    statuses = [said for one in (opening, *found) if (said := _status(one))]
    is_one = len(statuses) <= 1 and not re.search(r"(?i)(?:^|/)decisions\.\w+$", path)
    undecided = {"" if is_one else one for one, said in statuses if _UNDECIDED.match(said)}
    ended = {one for one, said in statuses if one and is_superseded({}, f"## Status\n{said}")}
    ended |= {title for title, body in found if " > " in title and _has_ended(title, body)}
    # A record that was superseded in its turn does not bring back the one that it replaced.
    void = undecided | {
        one for one, said in statuses if one in ended and not _ONCE_HELD.search(said)
    }
    binding = (one for one in (opening, *found) if not _is_under(one.title, void))
    replaced = dict.fromkeys(to for one in binding for to in _references(path, one.text))
    if _FOLDER_OF_ENDED.search(path) or is_superseded(header, "\n".join(text.splitlines())):
        return Standing([], True, tuple(replaced) if _ONCE_HELD.search(path + text) else ())
    if not is_one:
        ended |= {one for one, _ in statuses if _number_in(one.rpartition(" > ")[2]) in replaced}
    held = [
        Section(title + " (only proposed)" * _is_under(title, undecided), body)
        for title, body in found
        if not _is_under(title, ended)
    ]
    return Standing(held, False, tuple(replaced))


def number_of(path: str) -> int | None:
    """A record's, as in `0007-use-queues.md`."""
    return _number_in(posixpath.basename(path))


def says_something(text: str) -> bool:
    """A record's date and status would otherwise be found by its title, ahead of its decision."""
    return bool(re.search(r"\w", _ABOUT_THE_RECORD.sub("", text)))


def _number_in(name: str) -> int | None:
    found = re.match(r"(?i)(?!\d{4}-\d\d-\d\d)(?:adr)?[- ]?(\d{1,5})\b", name.replace("_", "-"))
    return int(found[1]) if found else None


def _status(section: Section) -> tuple[str, str] | None:
    """The title of the record whose status a section gives, and that status."""
    record, _, last = section.title.rpartition(" > ")
    if re.fullmatch(r"(?i)\W*status\W*", last):
        return record, section.text[: limits.KIB]
    found = _STATUS.search(section.text)
    return (section.title, found[1][: limits.KIB]) if found and found[1] else None


def _has_ended(title: str, text: str) -> bool:
    return is_superseded({}, f"# {title.rpartition(' > ')[2]}\n{text}")


def _is_under(title: str, records: set[str]) -> bool:
    """The empty title stands for the whole file."""
    return not records.isdisjoint(["", *accumulate(title.split(" > "), "{} > {}".format)])


def _references(path: str, text: str) -> Iterator[Reference]:
    for line in _SUPERSEDES.findall(text):
        at, is_whole = 0, not _IN_PART.search(re.sub(_LINK, "", line))
        while is_whole and (found := _REFERENCE.match(line, at)):
            at, target = found.end(), unquote(found[1] or "")
            if found[1] is None:
                yield int(found[2] or found[3])
            elif target.startswith("/"):
                yield target[1:]
            elif target and "://" not in target:
                yield posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
            elif (number := _number_in(found[0].partition("[")[2])) is not None:
                yield number
