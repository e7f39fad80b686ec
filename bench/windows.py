"""`python -m bench windows`: the memory of the service and some agents' MCP servers, on Linux."""

import re
from contextlib import ExitStack
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

import click

from bench import results

if TYPE_CHECKING:
    from bench.interfaces.rig import Rig

ALONE, TOGETHER = "the service alone", "the service and the windows"
_QUESTIONS = 5  # for the service, and for each window


@click.command("windows")
@click.option("--entries", type=click.IntRange(min=500), default=100_000)
@click.option("--windows", type=click.IntRange(min=1), default=5)
@click.option("--cache", type=click.Path(file_okay=False, path_type=Path), help="For the home.")
@results.output_option
def command(entries: int, windows: int, cache: Path | None, output: Path) -> None:
    """The memory of the service and agents' MCP servers, against the service's alone.

    The service has the default model, and a vector for every entry, made as for `hooks`. Each
    server has recalled, remembered and forgotten. RSS counts a page that processes share once for
    each of them. PSS divides it among them, so the target is judged by that. It needs Linux.
    """
    from bench.large_home import large_home

    with results.scratch(output) as folder:
        used = _measure(large_home(entries, folder / "a", cache or folder / "cache"), windows)
    rows = [
        [name, *(results.figure(size / 1e6) for size in one.values())] for name, one in used.items()
    ]
    ratios = [f"{used[TOGETHER][kind] / size:.2f}" for kind, size in used[ALONE].items()]
    click.echo(f"\n{entries:,} entries, {windows} windows\n")
    click.echo(results.table([["MB", "RSS", "PSS"], *rows, ["ratio", *ratios]]))
    results.finish(output, "windows", {"lorelog", "mcp", "onnxruntime"}, {entries: used})


def _measure(rig: Rig, windows: int) -> dict[str, dict[str, int]]:
    from bench.facts import REPOS, facts
    from bench.interfaces.rig import expect
    from bench.interfaces.servers import HELLO, asking, call

    questions = [fact.text for fact in facts(500) if fact.repo == REPOS[0]][:_QUESTIONS]
    with ExitStack() as stack:
        service = stack.enter_context(rig.running("serve"))
        assert service.stdout
        service.stdout.readline()
        for question in questions:
            with rig.running("recall", question) as command:
                expect(command.communicate()[0], "a recall")
        expect((rig.home / "service.socket").exists(), "a service in so long a path")
        used, pids = {ALONE: _bytes_used([service.pid])}, [service.pid]
        for _ in range(windows):
            start, server = perf_counter(), stack.enter_context(rig.running("mcp"))
            (ask := asking(server))("initialize", HELLO)
            id = call(ask, "remember", text=next(rig.fresh), scope="team").split()[1]
            expect(call(ask, "forget", id=id).startswith("Forgot"), "a window's forget")
            for question in questions:
                text = call(ask, "recall", query=question)
                expect("\n- " in text and "keyword only" not in text, "a window's recall")
            results.progress(f"a window started and recalled in {perf_counter() - start:.2f} s")
            pids.append(server.pid)
        return used | {TOGETHER: _bytes_used(pids)}


def _bytes_used(pids: list[int]) -> dict[str, int]:
    reports = "".join(Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
    return {
        kind: 1024 * sum(map(int, re.findall(rf"^{kind}: +(\d+)", reports, re.MULTILINE)))
        for kind in ("Rss", "Pss")
    }
