"""How each agent is run without a login or a screen, and what its tools are called."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from bench.real_agents.model import Call

ADDRESS = "<address>"  # stands for the stand-in model's, in arguments and variables
_NO_KEY = "none"


@dataclass(frozen=True)
class Program:
    arguments: tuple[str, ...]  # The prompt follows them.
    variables: Mapping[str, str]
    run: Callable[[str], Call]
    read: Callable[[str], Call]
    write: Callable[[str], Call]
    delegate: Callable[[str], Call]
    recall: Callable[[str], Call]
    files: Mapping[str, str] = field(default_factory=dict)  # in the user's home, before setup


_CODEX_PROVIDER = f'{{name="stand-in", base_url="{ADDRESS}/v1", wire_api="responses"}}'
_CODEX_PATCH = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: {}\n+x\n*** End Patch\nEND"
_OPENCODE_PROVIDER = {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": f"{ADDRESS}/v1"},
    "models": {"model": {}},
}
_GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}

PROGRAMS = {
    "claude": Program(
        ("--permission-mode", "default", "--allowedTools", "Bash,Read,Write,mcp__lorelog", "-p"),
        {
            "ANTHROPIC_BASE_URL": ADDRESS,
            "ANTHROPIC_API_KEY": _NO_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        },
        run=lambda command: Call("Bash", {"command": command}),
        read=lambda path: Call("Read", {"file_path": path}),
        write=lambda path: Call("Write", {"file_path": path, "content": "x"}),
        delegate=lambda task: Call("Agent", {"description": "A task", "prompt": task}),
        recall=lambda query: Call("mcp__lorelog__recall", {"query": query}),
    ),
    "codex": Program(
        (
            *("exec", "--dangerously-bypass-hook-trust", "--sandbox", "workspace-write"),
            *("-c", f"model_providers.stand-in={_CODEX_PROVIDER}", "-c", "model_provider=stand-in"),
            *("-c", "analytics.enabled=false", "--model", "stand-in"),
            *("-c", "mcp_optional_startup_grace_ms=20000"),
        ),
        {},
        run=lambda command: Call("exec_command", {"cmd": command}),
        # It has no tool that reads a file.
        read=lambda path: Call("exec_command", {"cmd": f"nl -ba '{path}' | head -n 20"}),
        write=lambda path: Call("exec_command", {"cmd": _CODEX_PATCH.format(path)}),
        delegate=lambda task: Call("spawn_agent", {"message": task}, "multi_agent_v1"),
        recall=lambda query: Call("recall", {"query": query}, "mcp__lorelog"),
    ),
    "gemini": Program(
        ("--approval-mode", "yolo", "--model", "gemini-2.5-pro", "-p"),
        {
            "GOOGLE_GEMINI_BASE_URL": ADDRESS,
            "GEMINI_API_KEY": _NO_KEY,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        },
        run=lambda command: Call("run_shell_command", {"command": command}),
        read=lambda path: Call("read_file", {"file_path": path}),
        write=lambda path: Call("write_file", {"file_path": path, "content": "x"}),
        delegate=lambda task: Call("invoke_agent", {"agent_name": "generalist", "prompt": task}),
        recall=lambda query: Call("mcp_lorelog_recall", {"query": query}),
        files={".gemini/settings.json": json.dumps(_GEMINI_SETTINGS)},
    ),
    "copilot": Program(
        ("--allow-all-tools", "-p"),
        {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{ADDRESS}/v1",
            "COPILOT_MODEL": "stand-in",
        },
        run=lambda command: Call("bash", {"command": command, "description": "A command"}),
        read=lambda path: Call("view", {"path": path}),
        write=lambda path: Call("create", {"path": path, "file_text": "x"}),
        delegate=lambda task: Call(
            "task",
            {"name": "a", "description": "A task", "agent_type": "explore", "prompt": task},
        ),
        recall=lambda query: Call("lorelog-recall", {"query": query}),
    ),
    "opencode": Program(
        ("run", "--model", "stand-in/model"),
        {
            "OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"stand-in": _OPENCODE_PROVIDER}}),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            # With a plug-in, it first tries to install a package of types. This ends that at once.
            "npm_config_offline": "true",
        },
        run=lambda command: Call("bash", {"command": command, "description": "A command"}),
        read=lambda path: Call("read", {"filePath": path}),
        write=lambda path: Call("write", {"filePath": path, "content": "x"}),
        delegate=lambda task: Call(
            "task", {"description": "A task", "subagent_type": "general", "prompt": task}
        ),
        recall=lambda query: Call("lorelog_recall", {"query": query}),
    ),
}
