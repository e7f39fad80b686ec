"""One agent's session in a scratch home, after a real `lorelog setup`.

A fact counts only if it is in the request that follows its cue, in none before that, and in
no request twice.
"""

import os
import subprocess
import threading
from pathlib import Path

from bench.real_agents import model
from bench.real_agents.model import Call
from bench.real_agents.programs import ADDRESS, PROGRAMS, Program
from lorelog import Memory

_PROMPT = "Why does the nightly invoice export skip refunded orders?"
_TASK = "Find out how thumbnails are purged from the image cache."
_FILES = {
    "src/rates.py": "RATE = 3\n",
    "src/tax.py": "TAX = 7\n",
    "migrate.sh": "echo 'FATAL: relation ledger_snapshots is locked by autovacuum' >&2; exit 3\n",
}
# By cue. Each ends with a word that is nowhere else, by which it is found in a request.
_FACTS = {
    "start": "Releases are named after birds, such as kittiwake",
    "prompt": "The nightly invoice export skips refunded orders on purpose; see ticket marmot",
    "file": "src/rates.py is generated, so change its template, which is called pangolin",
    "shell read": "src/tax.py must keep to whole cents, as agreed in the review named quokka",
    "edit": "src/fees.py needs a second reviewer, under the rule known as gharial",
    "failure": "When relation ledger_snapshots is locked by autovacuum, run the script axolotl",
    "subagent": "Thumbnails are purged from the image cache by the hourly job narwhal",
    "MCP recall": "The staging certificate is renewed from the laptop called tamarin",
}
CUES = tuple(_FACTS)
_SECONDS = 180
_SUBAGENT_SECONDS = 20


class _Script:
    """What the stand-in model asks for, and the first request that it got after each cue."""

    def __init__(self, program: Program, project: Path, folder: Path) -> None:
        self._folder = folder
        self._calls = [
            ("file", program.read(str(project / "src/rates.py"))),
            ("shell read", program.run("cd src && sed -n '1,5p' \"tax.py\" | cat")),
            ("edit", program.write(str(project / "src/fees.py"))),
            ("same file", program.read(str(project / "src/rates.py"))),
            ("failure", program.run(f"sh '{project}/migrate.sh'")),
            ("MCP recall", program.recall("staging certificate")),
            ("delegated", program.delegate(_TASK)),
        ]
        self._last_cue = "prompt"
        self._subagent_asked = threading.Event()
        self.requests: dict[str, str] = {}

    def reply_to(self, request: str) -> Call | None:
        cue = self._last_cue if _PROMPT in request else "subagent"
        self.requests.setdefault(cue, request)
        (self._folder / f"request after {cue}.json").write_text(self.requests[cue])
        if cue == "subagent":
            self._subagent_asked.set()
            return None
        if not self._calls:  # A subagent may run in the background, and end with the session.
            self._subagent_asked.wait(_SUBAGENT_SECONDS)
            return None
        self._last_cue, call = self._calls.pop(0)
        return call

    def outcome(self, cue: str) -> str:
        word, at = _FACTS[cue].split()[-1], "prompt" if cue == "start" else cue
        if at not in self.requests:
            return "no request"
        earlier = list(self.requests)[: list(self.requests).index(at)]
        if any(word in self.requests[other] for other in earlier if other != "delegated"):
            return "too early"
        if any(request.count(word) > 1 for request in self.requests.values()):
            return "repeated"
        return "yes" if word in self.requests[at] else "no"


def run(name: str, folder: Path) -> dict[str, str]:
    """The program's version, and for each cue whether its fact came."""
    program, user, project = PROGRAMS[name], folder / "user", folder / "project"
    files = {project / path: text for path, text in _FILES.items()}
    for path, text in (files | {user / path: text for path, text in program.files.items()}).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    user.mkdir(exist_ok=True)
    variables = {"HOME": str(user), "PATH": os.environ["PATH"], "DO_NOT_TRACK": "1"}

    def command(*words: str) -> str:
        done = subprocess.run(
            words,
            cwd=project,
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_SECONDS,
        )
        with (folder / "output.txt").open("a") as log:
            print(words, done.returncode, done.stdout, done.stderr, sep="\n", file=log)
        done.check_returncode()
        return done.stdout

    command("git", "init")
    command("git", "remote", "add", "origin", "https://example.org/shop/api.git")
    # The memory block would bring the facts about files that are not committed.
    command("git", "add", ".")
    command("git", "-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "-m", "Start")
    command("lorelog", "setup", "--no-model")
    _store_facts(user / ".lorelog")
    script = _Script(program, project, folder)
    with model.serving(script.reply_to) as address:
        variables |= {
            key: text.replace(ADDRESS, address) for key, text in program.variables.items()
        }
        version = command(name, "--version").splitlines()[0]
        command(name, *(word.replace(ADDRESS, address) for word in program.arguments), _PROMPT)
    command("lorelog", "sessions", "list")
    return {"version": version} | {cue: script.outcome(cue) for cue in CUES}


def _store_facts(home: Path) -> None:
    """Newer entries fill the memory block, so that only its cue can bring an older fact."""
    with Memory.open(home, download=False) as memory:
        here = {"repo": "example.org/shop/api"}
        memory.remember_many(
            {"text": text, "created_at": "2024-01-01", "pinned": cue == "start", **here}
            for cue, text in _FACTS.items()
        )
        memory.remember_many(
            {"text": f"Warehouse {n} opens its gate {n * 7} at dawn", **here} for n in range(300)
        )
