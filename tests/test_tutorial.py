"""Types the tutorial's commands into one shell, and looks for the output that it shows."""

import os
import re
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

import huggingface_hub.constants
import pytest

from tests.repositories import git, needs_git

ROOT = Path(__file__).parent.parent
STEPS = re.findall(
    r"```sh\n(.*?)```(?:\s*```text\n(.*?)```)?", (ROOT / "docs/tutorial.md").read_text(), re.S
)
ID = r"\b[0-9a-f]{12}\b"
DONE = "the step has ended"


@pytest.fixture
def url(tmp_path):
    """A repository with the product as it is in this working tree."""
    source = tmp_path / "source.git"
    git(tmp_path, "init", "--bare", source)
    in_source = ("--git-dir", source, "--work-tree", ROOT)
    git(ROOT, *in_source, "add", "core", "replication", "cli", "pyproject.toml", "README.md")
    git(ROOT, *in_source, "commit", "-m", "The working tree")
    return source.as_uri()


@pytest.fixture
def shell(tmp_path):
    """A new user's. uv builds and installs Lorelog, which borrows the tests' dependencies."""
    home, borrowed = tmp_path / "home", tmp_path / "borrowed.txt"
    (home / ".claude").mkdir(parents=True)
    borrowed.write_text("\n".join({one.name for one in metadata.distributions()} - {"lorelog"}))
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "UV_"))}
    variables = kept | {
        "HOME": str(home),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "HF_HUB_CACHE": huggingface_hub.constants.HF_HUB_CACHE,
        "PYTHONPATH": sysconfig.get_path("purelib"),
        "UV_EXCLUDE": str(borrowed),
        "UV_NO_BUILD_ISOLATION": "1",
        "UV_OFFLINE": "1",
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(["bash", "-e"], cwd=home, env=variables, text=True, **pipes) as bash:
        yield bash
    if (left := home / "practice/first-computer").exists():  # A step failed, and its service runs.
        undo = ["lorelog", "setup", "--undo", "--yes"]
        subprocess.run(undo, env=variables | {"LORELOG_HOME": str(left)}, check=False)


def run(shell, commands):
    print(commands, f"echo; echo {DONE}", sep="\n", file=shell.stdin, flush=True)
    output = ""
    while (line := shell.stdout.readline()) != f"{DONE}\n":
        assert line, f"this failed:\n{commands}\n{output}"
        output += line
    return output


@needs_git
def test_the_tutorial_works_as_it_is_written(url, shell, tmp_path):
    # What the reader supplies. There is no terminal here at which to answer `init`.
    typed = {"git+URL": f"git+{url}", "lorelog init": "lorelog init --yes"}

    for commands, shown in STEPS:
        for written, real in typed.items():
            commands = commands.replace(written, real)
        output = run(shell, commands)
        for line in shown.splitlines():
            parts = (re.escape(part).replace(r"\.\.\.", ".*") for part in re.split(ID, line))
            found = re.search(f"({ID})".join(parts), output)
            assert found, output
            for written, real in zip(re.findall(ID, line), found.groups(), strict=True):
                assert typed.setdefault(written, real) == real

    assert run(shell, "command -v lorelog").strip() == str(tmp_path / "home/.local/bin/lorelog")
    assert not (tmp_path / "home/practice").exists()
