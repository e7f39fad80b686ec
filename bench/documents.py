"""`python -m bench documents`: `init` and recall in a large repository with many documents."""

import os
import subprocess
import time
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bench import results

if TYPE_CHECKING:
    from bench.interfaces.rig import Rig

_FILES_PER_FOLDER = 10
_HEADINGS = ("Context", "Decision", "Consequences")
_ONE_NESTED_IN = 10  # documents; the others are decision records


@click.command("documents")
@click.option("--files", type=click.IntRange(min=1), default=20_000)
@click.option("--documents", type=click.IntRange(min=1), default=500)
@click.option("--sentences", type=click.IntRange(min=1), default=4, help="In each section.")
@click.option("--entries", type=click.IntRange(min=300), default=500)
@click.option("--repeat", type=click.IntRange(min=1, max=20), default=7)
@results.output_option
def command(
    files: int, documents: int, sentences: int, entries: int, repeat: int, output: Path
) -> None:
    """`init` in a repository with many documents, and what they add to a recall."""
    from bench.interfaces.rig import PROGRAMS, Rig

    with results.scratch(output) as folder:
        rig = Rig(folder, "local", repeat)
        rig.fill(entries)
        with rig.open() as memory:
            memory.update_views()
        _commit(rig, {f"{_folder(n)}/file_{n}.py": "" for n in range(files)})
        _time_recalls(rig, "without documents")
        _commit(rig, dict(_document(rig, number, sentences) for number in range(documents)))
        (user := folder / "user").mkdir()
        models = os.environ.get("HF_HOME") or Path("~/.cache/huggingface").expanduser()
        alone = {"HOME": str(user), "HF_HOME": str(models), "LORELOG_AUTOSTART": "off"}
        init = [str(PROGRAMS / "lorelog"), "init", "--yes"]
        run = partial(subprocess.run, init, cwd=rig.project, env=rig.environment | alone)
        rig.time("command", "init", run).check_returncode()
        _time_recalls(rig, "with documents")
    seconds = {f"{one.interface}, {one.feature}": one.seconds for one in rig.timings}
    rows = [[one.interface, one.feature, results.figure(1000 * one.median)] for one in rig.timings]
    click.echo(results.table([["Through", "What", "Median ms"], *sorted(rows)]))
    results.finish(output, "documents", {"lorelog", "onnxruntime"}, {documents: seconds})


def _folder(number: int) -> str:
    leaf = number // _FILES_PER_FOLDER
    return f"src/part_{leaf // 50}/module_{leaf % 50}"


def _document(rig: Rig, number: int, sentences: int) -> tuple[str, str]:
    parts = (f"## {title}\n\n{' '.join(islice(rig.fresh, sentences))}\n" for title in _HEADINGS)
    text = "\n".join([f"# {next(rig.fresh)[:40]}\n", *parts])
    if number % _ONE_NESTED_IN:
        return f"docs/adr/{number:04}-record.md", text
    return f"{_folder(number)}/AGENTS.md", text


def _commit(rig: Rig, texts: dict[str, str]) -> None:
    for path, text in texts.items():
        (file := rig.project / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    settings = ["-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "gc.auto=0"]
    for step in (["add", "."], ["commit", "-q", "-m", "Add files"]):
        subprocess.run(["git", "-C", rig.project, *settings, *step], check=True)


def _time_recalls(rig: Rig, state: str) -> None:
    """A command with no service, the library, and a command that the service answers."""
    from bench.interfaces.rig import PROGRAMS

    def recall(through: str | None) -> None:
        for question in (text[:70] for text in islice(rig.fresh, rig.repeat)):
            asked = [str(PROGRAMS / "lorelog"), "recall", question]
            run = partial(subprocess.check_output, asked, cwd=rig.project, env=rig.environment)
            rig.time(through, f"recall {state}", run) if through else run()

    recall("command")
    with rig.open() as memory:
        memory.update_views()
        memory.as_caller(rig.project).documents.embed()
        for question in (text[:70] for text in islice(rig.fresh, 10 * rig.repeat)):
            run = partial(memory.recall, question, project=rig.project)
            rig.time("library", f"recall {state}", run)
    with rig.running("serve"):
        while not (rig.home / "service.socket").exists():
            time.sleep(0.05)
        recall(None)
        recall("service")
