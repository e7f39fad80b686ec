"""Which coding agent's shell a command runs in, going by the markers that agents set."""

from collections.abc import Mapping

from lorelog.agents import caller
from lorelog_cli import invocation

# Cursor and Gemini CLI come first: they may run inside a terminal that has another's markers.
_HOSTS = (
    ("cursor", "CURSOR_AGENT", None),
    ("gemini", "GEMINI_CLI", "GEMINI_SESSION_ID"),
    ("codex", "CODEX_THREAD_ID", "CODEX_THREAD_ID"),
    ("copilot", "COPILOT_AGENT_SESSION_ID", "COPILOT_AGENT_SESSION_ID"),
    ("opencode", "OPENCODE_SESSION_ID", "OPENCODE_SESSION_ID"),  # Lorelog's plug-in sets it.
    # Not CLAUDECODE, which is also set in an editor's terminal where a person types.
    ("claude-code", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID"),
)


def agent_and_session() -> tuple[str | None, str | None]:
    agent = next(
        (agent for agent, marker, _ in _HOSTS if invocation.environment().get(marker)), None
    )
    return agent, session_of(agent)


def session_of(agent: str | None) -> str | None:
    """The session in which an agent started this process, if it says."""
    variable = next((session for name, _, session in _HOSTS if name == agent), None)
    return invocation.environment().get(variable) if variable else None


def require_person(action: str) -> None:
    """Refuse in an agent's shell. This only prevents accidents: an agent can clear its markers."""
    caller.require_person(agent_and_session()[0], action)


def without_markers(environment: Mapping[str, str]) -> dict[str, str]:
    markers = {name for _, *names in _HOSTS for name in names}
    return {name: value for name, value in environment.items() if name not in markers}
