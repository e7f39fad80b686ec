"""Shell completion, as a file where the shell looks for one. No start-up file is edited."""

import os
import shlex
from collections.abc import Callable
from pathlib import Path

from lorelog_cli.setup.content import SIGNATURE, WholeFile
from lorelog_cli.setup.installation import folder_from
from lorelog_cli.setup.target import Target

SHELLS = ("bash", "zsh", "fish")

ScriptFor = Callable[[str], str]


def login_shell() -> str | None:
    name = Path(os.environ.get("SHELL", "")).name
    return name if name in SHELLS else None


def target(shell: str, script: str) -> Target:
    content = WholeFile(
        f"{script.rstrip()}\n\n# {SIGNATURE}\n", "completion of commands and options"
    )
    return Target(shell, "completion", _path(shell), content)


def step(shell: str) -> str | None:
    if shell != "zsh":
        return None
    line = f"fpath+=({shlex.quote(str(_path(shell).parent))})"
    return f"For completion, put this in ~/.zshrc, above compinit: {line}"


def _path(shell: str) -> Path:
    if shell == "fish":
        return folder_from("XDG_CONFIG_HOME", ".config") / "fish/completions/lorelog.fish"
    inside = (
        "zsh/site-functions/_lorelog" if shell == "zsh" else "bash-completion/completions/lorelog"
    )
    return folder_from("XDG_DATA_HOME", ".local/share") / inside
