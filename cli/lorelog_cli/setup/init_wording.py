"""What `lorelog init` tells a person. It is the first thing that they see, so it is kept short."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from lorelog.agent_files import Taken
from lorelog.base.repo_names import has_host
from lorelog_cli.display.text import counted, fields, plain
from lorelog_cli.service import supervisors
from lorelog_cli.setup import completion
from lorelog_cli.setup.editing import EditOutcome
from lorelog_cli.setup.init_plan import Plan, Repository

_TITLES = {"claude-code": "Claude Code", "codex": "Codex", "gemini": "Gemini CLI"}
_NAMED = 3  # of the files in one line
_MAX_SKIPPED_SHOWN = 20

OUTSIDE = (
    "This folder is in no git repository. Run `lorelog init` in one to bring in what it holds."
)
NOTHING_TO_RECALL = (
    "There is nothing to recall here yet. Add an AGENTS.md, or save a first fact:\n"
    '  lorelog remember "We deploy on Tuesdays" --team'
)
INVITING = "To add a teammate, run `lorelog invite`. They then run `lorelog join CODE`."
INVITING_THROUGH_GIT = (
    "To sync through this repository's remote, encrypted and outside its branches, run "
    "`lorelog invite --via git`. A teammate then runs `lorelog join CODE`."
)


def plan(plan: Plan) -> str:
    rows, there = _computer(plan.setup), plan.repository
    if there:
        name = there.name if has_host(there.name) else there.top.name
        rows = [("Repository", name), *_findings(there), *rows]
    return "\n\n".join(
        filter(None, [fields(rows) if any(v for _, v in rows) else "", skipped(skipped_in(plan))])
    )


def skipped_in(plan: Plan) -> list[tuple[Path, str]]:
    there = plan.repository
    documents = [(Path(path), reason) for path, reason in there.documents.skipped] if there else []
    return documents + (there.holdings.skipped if there else [])


def skipped(files: Sequence[tuple[Path, str]]) -> str:
    lines = [plain(f"Skipped {_short(path)}: {why}", one_line=True) for path, why in files]
    if (more := len(lines) - _MAX_SKIPPED_SHOWN) > 0:
        lines[_MAX_SKIPPED_SHOWN:] = [f"Skipped {more:,} more, which --json lists."]
    return "\n".join(lines)


def outcome(setup: EditOutcome, taken: Taken, sections_left: int) -> str:
    lines = []
    if agents := _agents(setup):
        lines.append(f"Connected {_listed(agents)}.")
    if taken.entries:
        lines.append(f"Imported {counted(taken.entries, 'personal entry')}.")
    if taken.retired:
        lines.append(f"Retired {taken.retired:,} that your agents have changed or dropped.")
    if taken.drafts:
        lines.append(f"Made {counted(taken.drafts, 'draft')}. Review with `lorelog drafts`.")
    if taken.has_more_drafts:
        lines.append("There may be more. Decide on the drafts, then run `lorelog init` again.")
    if sections_left:
        left = counted(sections_left, "section")
        lines.append(f"Search by meaning still lacks {left}. The service finishes the rest.")
    return "\n".join(filter(None, [*lines, skipped(taken.skipped)]))


def recall(question: str, hits: str) -> str:
    return f"$ lorelog recall {shlex.quote(question)}\n{hits}"


def next_steps(steps: Iterable[str]) -> str:
    return "\n".join(["Next:", *(f"- {step}" for step in steps)])


def _computer(setup: EditOutcome) -> list[tuple[str, object]]:
    agents = _agents(setup)
    others = {
        "the background service": any(_is_service(one.owner, one.subject) for one in setup.changes),
        "shell completion": any(one.owner in completion.SHELLS for one in setup.changes),
    }
    settings = (one.subject for one in setup.changes if one.action == "set")
    download = next((one for one in setup.changes if one.action == "fetch"), None)
    return [
        ("Agents", f"connect {_listed(agents)}" if agents else not setup.agents and "none found"),
        ("Install", _listed([name for name, is_due in others.items() if is_due])),
        ("Download", download and ", ".join(download.details or [download.subject])),
        ("Settings", ", ".join(one for one in settings if not one.startswith("autostart"))),
    ]


def _findings(there: Repository) -> list[tuple[str, object]]:
    survey, held = there.documents, there.holdings
    documents = f"{len(survey.files):,}, searched where they are: {_some(survey.files)}"
    superseded = f"{len(survey.superseded):,}, left out: {_some(survey.superseded)}"
    notes = {note.path: note.agent for note in held.notes}
    memories = f"{counted(len(notes), 'file')} of {_by(notes.values())}, to import for you alone"
    sessions = f"{len(held.transcripts):,} of {_by(one.agent for one in held.transcripts)}"
    sessions = f"{sessions}, to suggest drafts from"
    if held.is_never_capture:
        sessions = "not read, since this repository is never-capture"
    elif not held.transcripts:
        sessions = "none found" * held.is_first_visit
    return [
        ("Documents", documents if survey.files else "none found"),
        ("Superseded", survey.superseded and superseded),
        ("Memories", memories if notes else "none found" * held.is_first_visit),
        ("Transcripts", sessions),
    ]


def _is_service(owner: str, subject: str) -> bool:
    return owner in (one.name for one in supervisors.ALL) or subject.startswith("autostart on")


def _agents(setup: EditOutcome) -> list[str]:
    others = {"Lorelog", *completion.SHELLS, *(one.name for one in supervisors.ALL)}
    return list(dict.fromkeys(one.owner for one in setup.changes if one.owner not in others))


def _by(agents: Iterable[str]) -> str:
    return _listed([_TITLES[agent] for agent in dict.fromkeys(agents)])


def _some(paths: Sequence[str]) -> str:
    """Those nearest to the top of the repository."""
    first = sorted(paths, key=lambda path: (path.count("/"), path))[:_NAMED]
    return plain(", ".join(first), one_line=True) + ", …" * (len(paths) > _NAMED)


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _short(path: Path) -> str:
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)
