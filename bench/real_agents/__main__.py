"""`python -m bench.real_agents`: runs real agent programs, to see which facts reach their model."""

import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from bench.real_agents import trial
from bench.real_agents.programs import PROGRAMS

# The network has only loopback, and every process that an agent leaves behind ends with the run.
_ISOLATED = ("unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(PROGRAMS)))
@click.option(
    "--keep",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    help="Leave the homes, the requests and the programs' output in this new folder.",
)
@click.option("--isolated", is_flag=True, hidden=True)
def main(names: tuple[str, ...], keep: Path | None, isolated: bool) -> None:
    """Run these agents, or all that are on PATH, and show which facts reach the model.

    It needs Linux, `unshare`, `ip` and `git`. The exit code is 1 if a fact does not arrive.
    """
    names = names or tuple(filter(shutil.which, PROGRAMS))
    needed = (*(names or PROGRAMS), "lorelog", "unshare", "ip", "git")
    if missing := [name for name in needed if not shutil.which(name)]:
        raise click.ClickException(f"these are not on PATH: {', '.join(missing)}")
    if keep and keep.exists():
        raise click.ClickException(f"{keep} exists; name a new folder")
    if not isolated:
        again = [sys.executable, "-m", "bench.real_agents", "--isolated", *sys.argv[1:]]
        sys.exit(subprocess.run([*_ISOLATED, *again]).returncode)
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise click.ClickException("the network has more than loopback, so no agent is run")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        passed = [_report(name, (keep or Path(scratch)) / name) for name in names]
    sys.exit(not all(passed))


def _report(name: str, folder: Path) -> bool:
    try:
        found = trial.run(name, folder)
    except subprocess.SubprocessError as error:
        click.echo(f"{name}: {error} Run it with --keep, and see output.txt.")
        return False
    click.echo(f"{name}: " + ", ".join(f"{key}: {value}" for key, value in found.items()))
    return all(found[cue] == "yes" for cue in trial.CUES)


main()
