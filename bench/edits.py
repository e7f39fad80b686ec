"""How a rebuild grows with the edits to one entry. It imports Lorelog only when it runs."""

from collections.abc import Callable
from pathlib import Path
from time import process_time

import click

from bench import results

GROWTH = 10
# How many edits each of two sides makes before they have seen each other's.
_SIDES: dict[str, Callable[[int], int]] = {
    "each on the last": lambda count: 0,
    "two at a time, concurrently": lambda count: 1,
    "on two branches that never met": lambda count: count // 2,
}


@click.command("edits", context_settings={"show_default": True})
@click.option("--edits", type=click.IntRange(min=2), default=200, help="In the shorter history.")
@click.option("--repeat", type=click.IntRange(min=1), default=3, help="The best of these counts.")
@results.output_option
def command(edits: int, repeat: int, output: Path) -> None:
    """A rebuild of a home with one entry, against the same with ten times the edits to it.

    Each edit is signed by itself and changes one of three lines. The concurrent ones are written
    straight into one device's log, and end with two versions that the rebuild must merge.
    The times are CPU times, since waiting for the disk is the same for both and would hide growth.
    """
    with results.scratch(output) as folder:
        figures = {
            history: [
                measure(count, side(count), repeat, folder / f"{history} {count}")
                for count in (edits, edits * GROWTH)
            ]
            for history, side in _SIDES.items()
        }
    rows = [["Edits", f"{edits:,}, ms", f"{edits * GROWTH:,}, ms", "Ratio"]]
    for history, (few, many) in figures.items():
        rows.append([history, *map(results.figure, (few * 1e3, many * 1e3, many / few))])
    click.echo(f"\n{results.table(rows)}")
    results.finish(output, "edits", {"lorelog", "automerge"}, figures)


def measure(count: int, side: int, repeat: int, home: Path) -> float:
    """With no `side`, the history has no branches."""
    from lorelog import Memory
    from lorelog.base.encoding import encode
    from lorelog.engine.log.operation import NewOperation
    from lorelog.entries.content import Content, Edit, EntryKind
    from lorelog.memory.internals import replica_of

    def text(first: int, last: int) -> str:
        return f"The port is {first}\nDeploy on Tuesdays\nThe limit is {last}"

    def chain(parents: tuple[bytes, ...], texts: list[str]) -> tuple[bytes, ...]:
        for one in texts:
            edit = Edit(parents, Content(one, 0), replica.clock(), None, None)
            (ref,) = replica.append(scope, [NewOperation(EntryKind.EDIT, encode(edit), entry)])
            parents = (ref.id,)
        return parents

    with Memory.open(home, embedder="keyword") as memory:
        replica, step = replica_of(memory), side or count
        with replica.db.write():
            scope = replica.access().scopes["me"]
            original = NewOperation(EntryKind.ENTRY, encode(Content(text(0, 0), 0)))
            (entry,) = replica.append(scope, [original])
            heads: tuple[bytes, ...] = (entry.id,)
            for done in range(0, count // 2 if side else count, step):
                values = range(done + 1, done + step + 1)
                others = chain(heads, [text(done, value) for value in values]) if side else ()
                heads = chain(heads, [text(value, done) for value in values]) + others
        seconds = []
        for _ in range(repeat):
            start = process_time()
            memory.rebuild()
            seconds.append(process_time() - start)
        expected = text(count // 2, count // 2) if side else text(count, 0)
        if [one.text for one in memory.list()] != [expected]:
            raise results.WrongResultError(f"{home.name}: the rebuild gave another text")
    return min(seconds)
