"""What retiring and confirming did, what `tidy` found, and the activity."""

from collections.abc import Iterable, Sequence
from textwrap import indent
from typing import TYPE_CHECKING

from lorelog import Entry
from lorelog_cli.display.entries import listing
from lorelog_cli.display.teams import in_team
from lorelog_cli.display.text import clipped, counted, local_time, short

if TYPE_CHECKING:
    from lorelog import Activity, Finding

_NAMED = 5
_TEXT_CHARS = 120
_TITLES = {
    "disputed": "Disputed",
    "duplicate": "These seem to say the same",
    "contradiction": "The second, which is newer, seems to contradict the first",
    "same subject": "The second, which is newer and on the same subject, may outdate the first",
    "missing file": "It names a file that is missing here",
    "never shown": "No agent on this computer has been given it",
}


def retired(entries: Sequence[Entry]) -> str:
    done, disputed = [e for e in entries if e.retired], [e for e in entries if not e.retired]
    lines = (
        [f"Retired {_named(done)}{in_team(done)}; `lorelog unretire` undoes that."] if done else []
    )
    lines += (
        f"{short(entry.id)} is pinned or confirmed, so it shows as disputed until a person runs "
        f"`lorelog retire {short(entry.id)}` or `lorelog confirm {short(entry.id)}`."
        for entry in disputed
    )
    return "\n".join(lines) or "No entry matches."


def unretired(before: Sequence[Entry]) -> str:
    lines = []
    for entry in before:
        done = "Unretired" if entry.retired else "Ended the dispute of"
        line = (
            f"{done} {short(entry.id)}{in_team([entry])}."
            if entry.retirements
            else f"{short(entry.id)} is not retired."
        )
        others = ", ".join(map(short, proposals(entry)))
        lines.append(line + f" Its replacement is left as it is: {others}." * bool(others))
    return "\n".join(lines)


def confirmed(entries: Sequence[Entry], other_sides: Sequence[Entry]) -> str:
    settled = f" That settles a dispute, and retires {_named(other_sides)}." * bool(other_sides)
    return f"Confirmed {_named(entries)}{in_team(entries)}.{settled}"


def proposals(entry: Entry) -> list[str]:
    return [one.replaced_by for one in entry.retirements if one.replaced_by and one.proposed_text]


def related(new: Entry, others: Sequence[Entry]) -> str:
    return (
        f"It may repeat or outdate:\n{listing(others)}\n"
        f"To replace one: lorelog retire ID --replaced-by {short(new.id)}"
    )


def pin_waits(entry: Entry) -> str:
    return f"The pin waits for the user to run `lorelog confirm {short(entry.id)}`."


def findings(found: Iterable[Finding]) -> str:
    return "\n\n".join(map(finding, found)) or "Nothing to tidy."


def finding(one: Finding) -> str:
    keeping = f"lorelog confirm {short(one.entry.id)}"
    lines = [listing(filter(None, (one.entry, one.other))), f"If it no longer holds: {one.command}"]
    return f"{_TITLES[one.kind]}:\n" + indent("\n".join([*lines, f"To keep it: {keeping}"]), "  ")


def activity(events: Iterable[Activity]) -> str:
    lines = []
    for event in events:
        when = local_time(event.at) if event.at else "at some time"
        who = f"{event.author}'s agent {event.agent}" if event.agent else event.author
        by = f", for {short(event.replaced_by)}" if event.replaced_by else ""
        lines.append(f"{when:<16}  {short(event.id)}  {event.action} by {who}{by}")
        said = (event.text, event.reason and f"reason: {event.reason}")
        lines += (f"{'':18}{clipped(' '.join(one.split()), _TEXT_CHARS)}" for one in said if one)
    return "\n".join(lines)


def _named(entries: Sequence[Entry]) -> str:
    if len(entries) > _NAMED:
        return counted(len(entries), "entry")
    return ", ".join(short(entry.id) for entry in entries)
