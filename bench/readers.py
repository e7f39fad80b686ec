"""How soon a reader key gets from an empty home to a right answer by meaning.

The team's entries are really embedded, since a reader checks a sample of the vectors that it gets.
It imports Lorelog only when it runs.
"""

import json
import subprocess
from itertools import islice
from pathlib import Path
from time import perf_counter

import click

from bench import results

_TARGET_SECONDS = 10
_FACT = "Invoices are emailed to customers on the first Monday of each month"
_QUESTION = "when do clients receive their bills?"  # It shares no word with the fact.
_RECALL, _AGAIN, _START = "first recall", "second recall", "first session's start"


@click.command("readers", context_settings={"show_default": True})
@click.option("--entries", type=click.IntRange(min=200), default=10_000)
@click.option("--cache", type=click.Path(path_type=Path), help="Keep entries' vectors here.")
@results.output_option
def command(entries: int, cache: Path | None, output: Path) -> None:
    """A reader key's time from an empty home to an answer by meaning, with a folder as storage.

    Each step is a new process, and the model is already downloaded.
    """
    with results.scratch(output) as folder:
        seconds = measure(entries, folder, cache or folder / "cache")
    rows = [[step, results.figure(took)] for step, took in seconds.items()]
    click.echo(f"\n{results.table([['Step', 'Seconds'], *rows])}")
    click.echo(f"The target for the {_RECALL} is {_TARGET_SECONDS} seconds.")
    results.finish(output, "readers", {"lorelog", "onnxruntime"}, {entries: seconds})


def measure(count: int, folder: Path, cache: Path) -> dict[str, float]:
    """Each step is a new process. The model's files are on the computer already."""
    from bench.interfaces.rig import PROGRAMS, Rig, expect
    from bench.search.cache import caching_model
    from lorelog import Memory
    from lorelog_replication import Archive, create_reader_key

    rig, seconds = Rig(folder, "local", repeat=1), {}
    results.progress(f"embedding {count:,} entries")
    with Memory.open(rig.home, embedder=caching_model(cache)) as memory:
        memory.remember_many({"text": t, "scope": "team"} for t in islice(rig.fresh, count - 1))
        memory.remember(_FACT, scope="team", pinned=True)
        with Archive.open(memory, folder / "storage") as archive:
            archive.add()
        key = create_reader_key(memory, "ci").key
        memory.unload_model()

    def run(step: str, home: str, *command: str, given: str = "") -> str:
        variables = {"READER_KEY": key, "HOME": str(folder / home), "AUTOSTART": "off"}
        environment = rig.environment | {f"LORELOG_{k}": value for k, value in variables.items()}
        start = perf_counter()
        printed = subprocess.check_output(
            [PROGRAMS / command[0], *command[1:]],
            input=given,
            env=environment,
            cwd=folder,
            text=True,
        )
        seconds[step] = perf_counter() - start
        return printed

    for step in (_RECALL, _AGAIN):
        expect(_FACT in run(step, "one", "lorelog", "recall", _QUESTION, "--limit", "1"), step)
    state = json.loads(run("status", "one", "lorelog", "status", "--json"))
    expect((state["entries"], state["unembedded"]) == (count, 0), "fetching vectors")
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(folder)})
    expect(_FACT in run(_START, "two", "lorelog-hook", "claude-code", given=event), _START)
    run("sync", "two", "lorelog", "sync")  # It waits for the process that the hook has started.
    return {step: seconds[step] for step in (_RECALL, _AGAIN, _START)}
