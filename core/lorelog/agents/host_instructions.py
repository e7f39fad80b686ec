"""Which instruction files a host loads by itself, so that Lorelog need not repeat them.

In doubt the answer is that it does not: an instruction given twice does less harm than one lost.
"""

import json
import os
import re
from collections.abc import Callable, Iterable

from lorelog.base import git, paths
from lorelog.documents.layers import text_at
from lorelog.documents.sections import marked_lines

_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_CLAUDE_EITHER, _CLAUDE_BOTH = "claude-md-or-agents-md", "claude-md-and-agents-md"
_CLAUDE_READS_AGENTS_MD_FROM = (2, 1, 277)
_IMPORT_HOPS = 4
_MAX_FILES = 64  # that are looked into for imports
# A host loads its own rules at the start if they always apply, and else with a file they match.
_RULES = {
    "claude-code": "/.claude/rules/",
    "cursor": "/.cursor/rules/",
    "copilot": "/.github/instructions/",
}
_LOAD_NESTED_FILES = ("claude-code", "cursor", "opencode")  # once they read a file below one


def has_loaded(
    agent: str, folder: str | None, file: str, *, always_applies: bool, is_for_file: bool
) -> bool:
    """`is_for_file` says that the agent has just read or edited a file that this one governs."""
    if _RULES.get(agent, "\0") in file:
        return always_applies or is_for_file
    if is_for_file and agent in _LOAD_NESTED_FILES:
        folder = os.path.dirname(file).removesuffix("/.claude")
    return os.path.realpath(file) in loaded_by(agent, folder)


def loaded_by(agent: str, folder: str | None) -> set[str]:
    """Real paths, so that a link to a file counts as that file."""
    files = _HOSTS[agent](_upwards(folder) if folder else []) if agent in _HOSTS else []
    return set(map(os.path.realpath, files))


def _claude_code(folders: list[str]) -> Iterable[str]:
    own = _own_folder("CLAUDE_CONFIG_DIR", "~/.claude")
    personal = os.path.join(own, "CLAUDE.md")
    found = [path for path in _existing(folders, _CLAUDE_FILES) if path != personal]
    mode, *_ = _setting(os.path.join(own, "settings.json"), "instructionFiles") or [_CLAUDE_EITHER]
    wants_agents_md = mode == _CLAUDE_BOTH or (mode == _CLAUDE_EITHER and not found)
    if wants_agents_md and _claude_version() >= _CLAUDE_READS_AGENTS_MD_FROM:
        found += _existing(folders, [paths.INSTRUCTIONS])
    return _with_imports([personal, *found])


def _codex(folders: list[str]) -> Iterable[str]:
    for folder in (_own_folder("CODEX_HOME", "~/.codex"), *_within_project(folders)):
        yield from _existing([folder], ("AGENTS.override.md", paths.INSTRUCTIONS))[:1]


def _agents_md_here(folders: list[str]) -> Iterable[str]:
    return _existing(folders[:1], [paths.INSTRUCTIONS])


def _cursor(folders: list[str]) -> Iterable[str]:
    return _existing(folders[:1], [paths.INSTRUCTIONS, ".cursorrules"])


def _copilot(folders: list[str]) -> Iterable[str]:
    own = _existing(_within_project(folders)[-1:], [".github/copilot-instructions.md"])
    return [*own, *_agents_md_here(folders)]


def _gemini(folders: list[str]) -> Iterable[str]:
    own = os.path.join(_own_folder("GEMINI_CLI_HOME", "~"), ".gemini")
    settings = [*_existing(folders[:1], [".gemini/settings.json"]), f"{own}/settings.json"]
    names = next(filter(None, (_setting(path, "fileName") for path in settings)), ["GEMINI.md"])
    return _with_imports(_existing([own, *_within_project(folders)], names))


_HOSTS: dict[str, Callable[[list[str]], Iterable[str]]] = {
    "claude-code": _claude_code,
    "codex": _codex,
    "copilot": _copilot,
    "cursor": _cursor,
    "gemini": _gemini,
    "opencode": _agents_md_here,
}


def _claude_version() -> tuple[int, ...]:
    """No event has it, but its processes are marked, as in `claude-code_2-1-277_agent`."""
    found = re.match(r"claude-code_(\d+)-(\d+)-(\d+)", os.environ.get("AI_AGENT", ""))
    return tuple(map(int, found.groups())) if found else ()


def _setting(path: str, key: str) -> list[str]:
    """The text or texts under a key, at any depth of a JSON file that may have comments."""
    text = re.sub(r"(?m)^[ \t]*//.*", "", text_at(path))
    found = re.search(rf'"{key}"\s*:\s*(\[[^][]*\]|"[^"]*")', text)
    try:
        value = json.loads(found[1]) if found else []
    except ValueError:
        return []
    return [str(one) for one in value] if isinstance(value, list) else [value]


def _with_imports(files: list[str]) -> list[str]:
    """Claude Code and Gemini CLI both follow `@path`, except in code."""
    hops = dict.fromkeys(files, 0)
    for file in (queue := list(hops)):
        text = text_at(file) if hops[file] < _IMPORT_HOPS else ""
        lines = (line for line, is_code in marked_lines(text) if "@" in line and not is_code)
        prose = re.sub("`[^`\n]*`", "", "\n".join(lines))
        for name in re.findall(r"(?<!\S)@([^\s\0]+)", prose)[:_MAX_FILES]:
            path = os.path.normpath(os.path.join(os.path.dirname(file), os.path.expanduser(name)))
            if path not in hops and len(hops) < _MAX_FILES:
                hops[path] = hops[file] + 1
                queue.append(path)
    return queue


def _own_folder(variable: str, default: str) -> str:
    return os.path.realpath(os.path.expanduser(os.environ.get(variable) or default))


def _existing(folders: list[str], names: Iterable[str]) -> list[str]:
    candidates = (os.path.join(folder, name) for name in names for folder in folders)
    return list(filter(os.path.isfile, candidates))


def _upwards(folder: str) -> list[str]:
    folders = [os.path.realpath(folder)]
    while (above := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(above)
    return folders


def _within_project(folders: list[str]) -> list[str]:
    return folders and folders[: folders.index(git.project_root(folders[0])) + 1]
