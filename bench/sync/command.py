"""The command line of `sync`. It imports Lorelog and the peers only when it runs."""

from pathlib import Path

import click

from bench import results

_COUNT = click.IntRange(min=1)


@click.command("sync", context_settings={"show_default": True})
@click.option("--entries", type=_COUNT, multiple=True, default=(10_000, 100_000))
@click.option("--repeat", type=_COUNT, default=5, help="Timed runs of each way.")
@click.option("--only", multiple=True, metavar="TEXT", help="Only ways with this in their name.")
@results.output_option
def command(entries: tuple[int, ...], repeat: int, only: tuple[str, ...], output: Path) -> None:
    """A fresh replica catches up from another process, and restarts.

    Lorelog is readable once `list(limit=1)` has given the newest entry, which waits for the whole
    table of entries. Hypercore 11 takes part if Node.js 26 loads it: install it with npm in any
    folder, and set NODE_PATH to the `node_modules` there.

    All get the same generated facts over TLS on loopback. Time runs from connecting until the data
    is flushed to disk and, for a peer, imported. For the restart, a further process opens what the
    receiver left and reads one entry. The CRDT libraries do not sign, screen for secrets or index.
    The facts have about three new words each, which is hard on Lorelog's first search.
    """
    from bench.sync import hypercore_ends, report
    from bench.sync.race import race
    from bench.sync.ways import HYPERCORE, WAYS

    ways = [way for way in WAYS if any(t.lower() in way.name.lower() for t in only or [""])]
    wanted = {way.package for way in ways}
    installed = results.installed(wanted - {HYPERCORE}, extra="bench")
    packages = {*installed, "trio", "zstandard"}
    if HYPERCORE in wanted:
        version = hypercore_ends.version()
        installed |= {HYPERCORE} if version else set()
        results.progress(f"{HYPERCORE} {version or 'is left out; see `sync --help`'}")
    ways = [way for way in ways if way.package in installed]
    if not ways:
        raise click.UsageError(f"no way is left; there are: {'; '.join(w.name for w in WAYS)}")
    figures = {}
    for count in entries:
        with results.scratch(output) as folder:
            runs = race(ways, count, repeat, folder, results.progress)
        click.echo(f"\nCatch-up of {count:,} entries: median (range) of {repeat}\n")
        click.echo(report.describe(runs))
        figures[count] = {way.name: samples for way, samples in runs.items()}
    results.finish(output, "sync", packages, figures, lambda stem: report.plot(figures, stem))
