"""What setup and doctor tell a person."""

from lorelog_cli.setup.diagnosis import Diagnosis
from lorelog_cli.setup.editing import EditOutcome, FileChange

_DONE = {
    "add": "added to",
    "update": "updated",
    "remove": "removed from",
    "set": "set",
    "fetch": "fetched",
    "start": "started",
    "stop": "stopped",
}
_TO_DO = {"add": "add to", "remove": "remove from"}


def changes(outcome: EditOutcome) -> str:
    lines = [_change(change, outcome.dry_run) for change in outcome.changes]
    return "\n".join(lines) or "Nothing to change."


def outcome(outcome: EditOutcome) -> str:
    sections = [changes(outcome)]
    for title, lines in (("Not done:", outcome.failures), ("Left to you:", outcome.steps)):
        if lines:
            sections.append("\n".join([title, *(f"- {line}" for line in lines)]))
    return "\n\n".join(sections)


def diagnosis(diagnosis: Diagnosis) -> str:
    width = max(len(check.subject) for check in diagnosis.checks)
    lines = []
    for check in diagnosis.checks:
        lines.append(f"{check.state:<7}  {check.subject:<{width}}  {check.finding}")
        if check.remedy:
            lines.append(f"{'':<7}  {'':<{width}}  {check.remedy}")
    return "\n".join(lines)


def _change(change: FileChange, is_planned: bool) -> str:
    action = change.action
    verb = f"would {_TO_DO.get(action, action)}" if is_planned else _DONE[action]
    return "\n    ".join([f"{change.owner}: {verb} {change.subject}", *change.details])
