"""init."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from lorelog import Hits, Memory, limits
from lorelog.base.repo_names import has_host
from lorelog.errors import NotAllowedError
from lorelog_cli import invocation
from lorelog_cli.commands import options
from lorelog_cli.commands.setup import completion_script, model_option, require_success
from lorelog_cli.commands.terminal import agrees, is_interactive, progress, remark, report

if TYPE_CHECKING:  # The work is slow to import, and `--help` loads this module.
    from lorelog.agent_files import Taken
    from lorelog_cli.setup.editing import EditOutcome
    from lorelog_cli.setup.init_plan import Plan, Repository

_HITS_SHOWN = 2
_SECONDS_BETWEEN_LINES = 10  # of progress, where there is no terminal


@click.command()
@model_option
@options.yes
@options.as_json
def init(model: bool | None, yes: bool, as_json: bool) -> None:
    """Connect your agents, and bring in what this repository and they know.

    It does what `lorelog setup` has not yet done, and makes the repository's instructions and
    decision records searchable. It imports the memories of Claude Code, Codex and Gemini CLI for
    you alone, and suggests drafts from their past sessions here.

    It shows what it has found and asks first. It writes nothing into the repository, and is safe
    to repeat.
    """
    from lorelog.agent_files import Taken
    from lorelog_cli import memwal
    from lorelog_cli.display import entries as display
    from lorelog_cli.setup import init_wording as wording
    from lorelog_cli.setup.init_plan import Plan, look_at
    from lorelog_cli.setup.installation import Installation
    from lorelog_cli.setup.procedure import Procedure

    def set_up(*, dry_run: bool) -> EditOutcome:
        return Procedure(installation, dry_run=dry_run).set_up(
            model=model, script_for=completion_script
        )

    def say(text: str) -> None:
        if text and not as_json:
            report(False, None, f"{text}\n")

    began, installation, folder = time.monotonic(), Installation.find(), invocation.folder()
    with _stage("Looking at this folder and your agents"):
        plan = Plan(set_up(dry_run=True), look_at(folder, installation.home))
    # The question and the download are not counted. With nothing new, nothing is waited for.
    seconds_left = limits.INIT_SECONDS - (time.monotonic() - began) if plan.has_work else 0
    shown = wording.plan(plan) + "\n\nThere is nothing new." * (not plan.has_work)
    (remark if as_json else say)(shown.strip())
    if plan.has_work and not yes:
        _ask()
    if news := memwal.announcement():  # Other commands do this first, but it makes a home.
        remark(news)

    setup, taken, left, question, hits = plan.setup, Taken(), 0, None, None
    if setup.changes:
        if any(change.action == "fetch" for change in setup.changes):
            remark("Downloading the model…")
        setup = set_up(dry_run=False)
    if plan.repository:
        with Memory.open(download=False) as memory:
            here = memory.as_caller(folder)
            left = _take_in(here, plan.repository, taken, time.monotonic() + seconds_left)
            question, hits = _first_recall(here, folder)

    say(wording.outcome(setup, taken, left))
    if question and hits is not None:
        say(wording.recall(question, display.hits(hits, explain=False)))
    else:
        say(wording.NOTHING_TO_RECALL if plan.repository else wording.OUTSIDE)
    has_remote = plan.repository and has_host(plan.repository.name)
    steps = [*setup.steps, wording.INVITING_THROUGH_GIT if has_remote else wording.INVITING]
    result = _as_json(plan, setup, taken) | {"sections_left": left, "question": question}
    report(as_json, result, wording.next_steps(steps))
    require_success(setup)


def _ask() -> None:
    if not is_interactive():
        raise NotAllowedError("nothing was changed; run `lorelog init --yes` to go ahead")
    if not agrees("Go ahead?", default=True):
        raise NotAllowedError("nothing was changed")


def _take_in(memory: Memory, there: Repository, taken: Taken, deadline: float) -> int:
    """Returns how many sections of documents are left for the service to embed."""
    with _stage("Importing memories") as advance:
        there.holdings.import_notes(memory, taken, advance)
    with _stage("Reading transcripts") as advance:
        there.holdings.review_transcripts(memory, taken, advance)
    with _stage("Indexing documents") as advance:
        return memory.documents.embed(advance, max(0, deadline - time.monotonic()))


def _first_recall(memory: Memory, folder: str) -> tuple[str | None, Hits | None]:
    """The question is from a document's heading, or else is the start of the latest entry."""
    repos = (memory.repos.here(), None)
    latest = (" ".join(entry.text.split()[:6]) for entry in memory.list(limit=1, repos=repos))
    if question := memory.documents.sample_question() or next(latest, None):
        return question, memory.recall(question, limit=_HITS_SHOWN, project=folder, repos=repos)
    return None, None


def _as_json(plan: Plan, setup: EditOutcome, taken: Taken) -> dict[str, object]:
    from lorelog_cli.setup.init_wording import skipped_in

    there, skipped = plan.repository, [*skipped_in(plan), *taken.skipped]
    return {
        "setup": setup,
        "repo": there and there.name,
        "documents": there.documents.files if there else [],
        "superseded": there.documents.superseded if there else [],
        "skipped": [{"path": ascii(str(path))[1:-1], "reason": why} for path, why in skipped],
        "entries": taken.entries,
        "drafts": taken.drafts,
    }


@contextmanager
def _stage(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar at a terminal. Elsewhere a line when there is work, and another now and then."""
    due = 0.0

    def tell(done: int, total: int) -> None:
        nonlocal due
        if done < total and time.monotonic() >= due:
            remark(f"{label}: {done:,} of {total:,}" if due else f"{label}…")
            due = time.monotonic() + _SECONDS_BETWEEN_LINES

    with progress(label) as bar:
        yield bar or tell
