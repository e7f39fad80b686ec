"""What `repair` did, in words."""

from collections.abc import Iterator, Sequence

from lorelog.repair.report import Repaired
from lorelog_cli.display.text import counted, short

_IDS_SHOWN = 20


def repaired(report: Repaired) -> str:
    return "\n".join(_lines(report)) or "Nothing is damaged."


def _lines(report: Repaired) -> Iterator[str]:
    yield from (f"Earlier: {line}" for line in report.earlier)
    yield from report.mended
    in_place = [old for old, new in report.rewritten.items() if old == new]
    if in_place:
        yield f"Written again from the text that still showed here: {_entries(in_place)}."
    if anew := [new for old, new in report.rewritten.items() if old != new]:
        yield f"Written again as yours, under new ids and without history: {_entries(anew)}."
    yield from (f"Not saved: {line}" for line in report.not_saved)
    if report.lost:
        yield f"Lost, since no good copy was found: {_entries(report.lost)}."
    if report.waiting:
        yield f"Still waiting for a good copy: {_entries(report.waiting)}."
    yield from (f"Not reached: {peer}." for peer in report.unreached)


def _entries(ids: Sequence[str]) -> str:
    more = "; --json lists them all" if len(ids) > _IDS_SHOWN else ""
    return f"{counted(len(ids), 'entry')} ({', '.join(map(short, ids[:_IDS_SHOWN]))}{more})"
