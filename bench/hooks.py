"""`python -m bench hooks`: how long an agent waits for a hook, with the service running.

Embedding 100,000 entries takes over half an hour. So the default model embeds the first few
thousand, and each of the others gets the vectors of one of those, moved by a little noise. The
index then has its real size. The service embeds every prompt with the real model.
"""

import compileall
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any

import click

from bench import results

if TYPE_CHECKING:
    from bench.facts import Fact
    from bench.interfaces.rig import Rig
    from lorelog.search.embedders import TextEmbedding

_BASELINE = "python -c pass"
_TARGETS = {
    "prompt, with an answer": 5,
    "prompt, with none": 5,
    "read, with nothing to say": 2.5,
    "command, with nothing to say": 2.5,
}
_TIED_SHARE = 5  # One entry in so many names a file.
_NOISE = 0.02  # in each dimension of a copied vector
_UNANSWERED = "Rename the helper in step {} so that it reads better, and then tidy up its comments"


class _CopyingEmbedder:
    """The default model for some texts, and noisy copies of their vectors for all others."""

    def __init__(self, texts: list[str], cache: Path) -> None:
        import numpy as np

        from bench.search.cache import caching_model

        model = caching_model(cache)
        self.name = model.name
        self._real = dict(zip(texts, model.read(texts), strict=True))
        self._originals, self._random = cycle(self._real.values()), np.random.default_rng(0)

    def embed(self, texts: Sequence[str]) -> list[Any]:
        return [reading.vector for reading in self.read(texts)]

    def read(self, texts: Sequence[str]) -> list[TextEmbedding]:
        return [self._real.get(text) or self._copy() for text in texts]

    def _copy(self) -> TextEmbedding:
        original = next(self._originals)
        vector = original.vector + self._random.normal(0, _NOISE, len(original.vector))
        return original._replace(vector=(vector / (vector @ vector) ** 0.5).astype("float32"))


@click.command("hooks")
@click.option("--entries", type=click.IntRange(min=500), default=100_000)
@click.option("--embedded", type=click.IntRange(min=500), default=2_000, help="By the model.")
@click.option("--repeat", type=click.IntRange(min=1, max=40), default=30)
@click.option("--one-repo", is_flag=True, help="Put all entries in one repository, and not in ten.")
@click.option("--cache", type=click.Path(file_okay=False, path_type=Path), help="For the vectors.")
@results.output_option
def command(
    entries: int, embedded: int, repeat: int, one_repo: bool, cache: Path | None, output: Path
) -> None:
    """Hooks that give facts unasked, as whole processes, beside a bare Python.

    The service runs, and embeds every prompt with the default model. Only the first entries are
    really embedded, and each of the others gets the vectors of one of those with a little noise.
    """
    from bench.interfaces.rig import Rig

    with results.scratch(output) as folder:
        rig = Rig(folder, "local", repeat)
        answerable = fill(rig, entries, embedded, one_repo, cache or folder / "cache")
        answered = _run(rig, answerable)
    seconds = {timing.feature: timing.seconds for timing in rig.timings}
    rows = [["Hook", "Median ms", "Slowest ms", "Times Python", "Target", "Gave facts"]]
    for name, taken in seconds.items():
        figures = (1000 * median(taken), 1000 * max(taken))
        ratio = median(taken) / median(seconds[_BASELINE])
        gave = f"{answered[name]} of {len(taken)}" if name in answered else ""
        rows.append(
            [name, *map(results.figure, (*figures, ratio)), str(_TARGETS.get(name, "")), gave]
        )
    click.echo(f"\n{entries:,} entries\n\n{results.table(rows)}")
    results.finish(output, "hooks", {"lorelog", "onnxruntime"}, {entries: seconds})


def fill(rig: Rig, count: int, embedded: int, one_repo: bool, cache: Path) -> list[Fact]:
    """Returns the facts of the project's repository that the model has embedded."""
    from bench.facts import REPOS, facts
    from lorelog import Memory, limits

    made = [
        replace(
            fact,
            text=fact.text + f" See {_file(number)}." * (number % _TIED_SHARE == 0),
            repo=REPOS[0] if one_repo else fact.repo,
        )
        for number, fact in enumerate(facts(count))
    ]
    subprocess.run(["git", "init", "-q", rig.project], check=True)
    remote = ["remote", "add", "origin", f"https://{REPOS[0]}"]
    subprocess.run(["git", "-C", rig.project, *remote], check=True)
    for number in range(0, min(count, 1_000), _TIED_SHARE):
        (file := rig.project / _file(number)).parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    person = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
    for step in (["add", "."], ["commit", "-q", "-m", "Start"]):
        subprocess.run(["git", "-C", rig.project, *person, *step], check=True)
    results.progress("embedding and storing")
    embedder = _CopyingEmbedder([fact.text for fact in made[:embedded]], cache)
    with Memory.open(rig.home, embedder=embedder) as memory:
        for start in range(0, count, limits.VIEW_BATCH_OPERATIONS):
            batch = made[start : start + limits.VIEW_BATCH_OPERATIONS]
            memory.remember_many(fact.for_lorelog() for fact in batch)
        memory.update_views()
    return [fact for fact in made[:embedded] if fact.repo == REPOS[0]]


def _file(number: int) -> str:
    return f"src/part_{number % 50}/module_{number % 1_000}.py"


def _run(rig: Rig, answerable: list[Fact]) -> dict[str, int]:
    """Returns how many of each kind of hook gave facts."""
    import lorelog
    import lorelog_cli
    from bench.interfaces.rig import PROGRAMS, expect

    answered: dict[str, int] = {}

    def process(name: str, command: list[Any], given: str = "") -> str:
        options: dict[str, Any] = {"cwd": rig.project, "env": rig.environment, "text": True}
        said = rig.time("", name, lambda: subprocess.check_output(command, input=given, **options))
        return str(said)

    def hook(name: str, session: str, event: str, **fields: object) -> None:
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(rig.project)}
        said = process(
            name, [PROGRAMS / "lorelog-hook", "claude-code"], json.dumps(payload | fields)
        )
        answered[name] = answered.get(name, 0) + ("From Lorelog" in said)

    def tool(name: str, session: str, tool: str, **given: str) -> None:
        hook(name, session, "PostToolUse", tool_name=tool, tool_input=given)

    for package in (lorelog, lorelog_cli):
        compileall.compile_dir(package.__path__[0], quiet=1)  # as pip does, unless it is editable
    questions = (fact.question for fact in cycle(answerable))
    oldest = next(fact.text for fact in answerable if fact.text.endswith(".py."))
    tied = os.fspath(rig.project / oldest.split()[-1].removesuffix("."))
    results.progress("timing")
    hook("prompt, with no service", "alone", "UserPromptSubmit", prompt=next(questions))
    tool("read, with no service", "alone", "Read", file_path=tied)
    with rig.running("serve") as service:
        assert service.stdout
        service.stdout.readline()
        hook("start, as the service starts", "first", "SessionStart")
        hook("prompt, straight after that", "first", "UserPromptSubmit", prompt=next(questions))
        warm = [str(PROGRAMS / "lorelog"), "recall", "anything"]  # It waits until all is loaded.
        subprocess.run(warm, cwd=rig.project, env=rig.environment, capture_output=True, check=True)
        for turn in map(str, range(rig.repeat)):
            process(_BASELINE, [sys.executable, "-c", "pass"])
            hook("start", turn, "SessionStart")
            hook("prompt, with an answer", turn, "UserPromptSubmit", prompt=next(questions))
            hook("prompt, with none", turn, "UserPromptSubmit", prompt=_UNANSWERED.format(turn))
            untied = os.fspath(rig.project / f"src/other/new_{turn}.py")
            tool("read, with nothing to say", turn, "Read", file_path=untied)
            tool("command, with nothing to say", turn, "Bash", command=f"make test-{turn}")
            tool("read, with facts", turn, "Read", file_path=tied)
    expect(answered["prompt, with an answer"], "the hook for a prompt")
    expect(answered["read, with facts"], "the hook for a file")
    expect(not answered["read, with nothing to say"], "a hook for another file")
    return answered
