"""A flipped bit goes no further than its disk, and what another copy holds comes back."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from bench.simulator.checkers import stored
from bench.simulator.computer import Computer
from bench.simulator.history import History, Item
from bench.simulator.world import ViolationError
from lorelog.engine.log.run import Run
from lorelog.errors import InvalidOperationError
from lorelog_replication.archive.sealing import UnreadableError
from lorelog_replication.protocol.messages import Bodies, Message, Runs

if TYPE_CHECKING:
    from bench.simulator.team import Team


def check_shown(history: History, computer: Computer, texts: Iterable[str]) -> None:
    """An edit of a wrong text would be signed, and no peer could tell."""
    if wrong := {line for text in texts for line in text.split("\n")} - history.lines:
        raise ViolationError("damage", f"{computer} shows {min(wrong)!r}, which nobody wrote")


def check_sent(history: History, sender: Computer, messages: Iterable[Message]) -> None:
    for message in messages:
        if isinstance(message, Bodies) and history.wrong & set(filter(None, message.bodies)):
            raise ViolationError("damage", f"{sender} sent a damaged body")
        for run in message.runs if isinstance(message, Runs) else ():
            try:
                Run.decode(run)
            except InvalidOperationError:
                raise ViolationError("damage", f"{sender} sent a damaged run") from None


def report_put(writer: str, name: str, error: UnreadableError) -> None:
    """For a blob that does not hold authentic operations."""
    raise ViolationError("damage", f"{writer} put {name}, which {error}")


def not_back(team: Team, *, from_archive: bool = False) -> str | None:
    """The first thing that a flipped bit took from a computer, and that another copy holds."""
    for computer in (one for one in team.computers if one.at_risk):
        check_shown(team.history, computer, stored.shown(computer).values())
        held = stored.items(stored.operations(computer))
        copies = _in_archive(team, computer) if from_archive else _on_peers(team, computer)
        for holder, items in copies:
            lacking = {item for item in items - held if item.ref in computer.at_risk}
            if lost := team.history.owed(lacking):
                return f"{computer} has not got {min(lost)} back from {holder}"
    return None


def _on_peers(team: Team, computer: Computer) -> Iterator[tuple[str, set[Item]]]:
    ours = computer.access
    for other in team.computers:
        if not all(team.knows_its_removal(one) for one in (computer, other)):
            theirs = other.access
            scopes = set(ours.visible_to(other.device)) & set(theirs.visible_to(computer.device))
            operations = [op for op in stored.operations(other) if op.header.log.scope in scopes]
            yield other.name, stored.items(operations)


def _in_archive(team: Team, computer: Computer) -> Iterator[tuple[str, set[Item]]]:
    if team.auditor and team.archives_as_member(computer):
        with computer.replica.db.read():
            key = computer.replica.membership.key
        names, person = team.auditor.server.objects, computer.access.identity.person
        yield "the archive", team.auditor.objects.restorable(names, person, key)
