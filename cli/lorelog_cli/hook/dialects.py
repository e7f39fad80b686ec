"""How the hosts' hooks differ in what they can be told. Their events are all read alike."""

import os

Payload = dict[str, object]


class Dialect:
    def __init__(
        self,
        *,
        is_nested: bool = True,
        context_field: str | None = None,
        input_field: str | None = None,
        unanswered: tuple[str, ...] = (),
        own_hooks: str | None = None,
    ) -> None:
        self.is_nested = is_nested  # It reads `hookSpecificOutput` and shows `systemMessage`.
        self.context_field = context_field  # at the top of the answer
        self.input_field = input_field  # replaces the arguments of a call that starts a subagent
        self.unanswered = unanswered  # events, in lower case, at which it takes no context
        self.own_hooks = own_hooks  # Lorelog's file, for a host that also runs Claude Code's hooks


DIALECTS = {
    "claude-code": Dialect(input_field="updatedInput"),
    "codex": Dialect(),
    "cursor": Dialect(
        is_nested=False, context_field="additional_context", own_hooks="~/.cursor/hooks.json"
    ),
    "gemini": Dialect(input_field="tool_input"),
    # The command line reads the field at the top, and VS Code the nested one.
    "copilot": Dialect(
        context_field="additionalContext",
        unanswered=("posttoolusefailure",),
        own_hooks="~/.copilot/hooks/lorelog.json",
    ),
    "opencode": Dialect(),  # Lorelog's plug-in speaks as Claude Code does.
}


def sender(host: str, payload: Payload) -> str:
    """The agent that sent an event. `host` is the one whose settings hold the hook."""
    # In the shell that Cursor gives another agent, only its own events have these fields.
    if "cursor_version" in payload or "conversation_id" in payload:
        return "cursor"
    if host != "claude-code":
        return host
    if "timestamp" in payload:  # VS Code's events have one, and Claude Code's have none.
        return "copilot"
    return "cursor" if "CURSOR_VERSION" in os.environ else host


def is_answered_elsewhere(host: str, agent: str) -> bool:
    """An agent that runs another's hooks is answered by its own if it has any, and so only once."""
    own_hooks = DIALECTS[agent].own_hooks
    if agent == host or not own_hooks:
        return False
    try:
        with open(os.path.expanduser(own_hooks), "rb") as file:
            return b"lorelog-hook" in file.read()
    except OSError:
        return False
