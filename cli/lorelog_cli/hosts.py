"""Which coding agent's shell a command runs in, going by the markers that agents set."""

from collections.abc import Mapping

# Cursor and Gemini CLI come first: they may run inside a terminal that has another's markers.
_HOSTS = (
    ("cursor", "CURSOR_AGENT", None),
    ("gemini", "GEMINI_CLI", "GEMINI_SESSION_ID"),
    ("codex", "CODEX_THREAD_ID", "CODEX_THREAD_ID"),
    # Not CLAUDECODE, which is also set in an editor's terminal where a person types.
    ("claude-code", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID"),
)


def agent_and_session(environment: Mapping[str, str]) -> tuple[str | None, str | None]:
    for agent, marker, session in _HOSTS:
        if environment.get(marker):
            return agent, environment.get(session) if session else None
    return None, None
