"""status, verify, repair, rebuild and demo."""

import click

from lorelog import DamagedError, Memory, StoreError
from lorelog_cli.commands import options
from lorelog_cli.commands.terminal import agrees, progress, remark, report
from lorelog_cli.display import archive
from lorelog_cli.display import network as display
from lorelog_cli.display.repair import repaired
from lorelog_cli.display.text import counted
from lorelog_replication import offsite


@click.command()
@options.all_namespaces
@options.as_json
def status(all_namespaces: bool, as_json: bool) -> None:
    """Show what this computer holds, and how far each peer has come."""
    with Memory.open(all_namespaces=all_namespaces) as memory:
        state, archived = offsite.status(memory)
    text = display.status(state) + (f"\n\n{archive.summary(archived)}" if archived else "")
    report(as_json, {**vars(state), "archive": archived}, text)


@click.command()
@options.as_json
def verify(as_json: bool) -> None:
    """Check every hash, link and signature in the store, and the home's other files."""
    from lorelog_replication.offline_repair import find_faults  # slow to import

    with Memory.open() as memory:
        faults = find_faults(memory)
    text = "\n".join(map(str, faults[1:])) if faults else "Every hash, link and signature is right."
    report(as_json, {"ok": not faults, "faults": faults}, text)
    if faults:
        more = f" (and {counted(len(faults) - 1, 'more fault')})" if len(faults) > 1 else ""
        raise DamagedError(f"{faults[0]}{more}")


@click.command()
@options.yes
@options.as_json
def repair(yes: bool, as_json: bool) -> None:
    """Mend a damaged home from peers, the archive or what is left of it.

    It asks before it gives up on an entry of which no good copy was found.
    """
    import lorelog_replication  # slow to import

    done = lorelog_replication.repair(
        confirm=lambda action: yes or agrees(f"{action[0].upper()}{action[1:]}?")
    )
    report(as_json, {"ok": not done.waiting, **vars(done)}, repaired(done))
    if done.waiting:
        give_up = "" if yes else ", or with --yes to stop waiting for this computer's own"
        raise StoreError(
            "some entries still wait for a good copy; run `lorelog repair` again when a peer or "
            f"the archive can be reached{give_up}"
        )


@click.command()
@click.option("--vectors", is_flag=True, help="Keep the views, and only embed what is missing.")
@options.as_json
def rebuild(vectors: bool, as_json: bool) -> None:
    """Make the search views again from the log."""
    with Memory.open() as memory, progress("Embedding") as advance:
        if not vectors:
            memory.rebuild()
        failure = memory.update_views(advance)
        state = memory.status()
    by = "keyword" if failure or state.embedder == "keyword" else "keyword and by meaning"
    data = {"entries": state.entries, "unembedded": state.unembedded}
    report(as_json, data, f"{counted(state.entries, 'entry')} can be found by {by}.")
    if failure:
        remark(f"Note: {failure}.")


@click.command()
def demo() -> None:
    """Watch three devices share, recall and forget. Your own memory is not touched."""
    from lorelog_cli.demo.story import tell  # No other command needs it.

    tell(click.echo)
