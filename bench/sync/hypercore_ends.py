"""Hypercore, a signed log, with a block for each entry. Node.js runs both ends and times them.

It has its own encryption and no compression. Its "durable" ends when every block is checked and
written, with no flush to disk.
"""

import json
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from shutil import which
from typing import Any

import trio

from bench.facts import AUTHOR, DEVICE, Fact
from bench.sync.sample import Sample, digest, record
from bench.sync.ways import Way

_SCRIPT = Path(__file__).with_suffix(".js")


def version() -> str | None:
    """That of the Hypercore which the `node` on the path can load, if any."""
    ask = "require('hypercore'); require('hypercore/package.json').version"
    if not which("node"):
        return None
    asked = subprocess.run(["node", "-p", ask], cwd=_SCRIPT.parent, capture_output=True, text=True)
    return asked.stdout.strip() or None


async def serve(
    way: Way, facts: Sequence[Fact], folder: Path, ready: Callable[[str], None]
) -> None:
    with _serving(facts, folder) as source:
        assert source.stdout
        ready(json.loads(source.stdout.readline()))
        await trio.sleep_forever()


async def receive(way: Way, address: str, folder: Path) -> Sample:
    durable, readable, wire, idle, durable_peak, peak = _run("receive", folder, address)
    held = digest(map(bytes.fromhex, (folder / "records").read_text().split()))
    return Sample(durable, readable, None, wire, idle, durable_peak, peak, held)


def restart(way: Way, folder: Path) -> float:
    return float(_run("restart", folder))


def _serving(facts: Sequence[Fact], folder: Path) -> subprocess.Popen[bytes]:
    for end in ("source", "receiver"):
        (folder / end).mkdir(parents=True)
    records = (record(fact, AUTHOR, DEVICE).hex() for fact in facts)
    (folder / "source" / "records").write_text("\n".join(records))
    command = ["node", str(_SCRIPT), "serve", str(folder / "source")]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def _run(*arguments: str | Path) -> Any:
    return json.loads(subprocess.check_output(["node", _SCRIPT, *arguments]))
