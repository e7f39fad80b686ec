"""What the four hosts send and expect. Every field is optional, and unknown ones are ignored."""

import json
import os

from lorelog import limits
from lorelog.sessions.capture import END, PROMPT, REPLY, START, TOOL
from lorelog.sessions.spool import Event

Payload = dict[str, object]

HOSTS = ("claude-code", "codex", "cursor", "gemini")

# By the event's name in lower case, since Cursor also runs Claude Code's hooks in its own spelling.
_KINDS = {
    "sessionstart": START,
    "userpromptsubmit": PROMPT,
    "beforesubmitprompt": PROMPT,
    "beforeagent": PROMPT,
    "posttooluse": TOOL,
    "posttoolusefailure": TOOL,
    "aftertool": TOOL,
    "stop": REPLY,
    "afteragentresponse": REPLY,
    "afteragent": REPLY,
    "sessionend": END,
    "precompact": "compact",
}
_NOT_TYPED = (
    "<task-notification",
    "<agent-message",
    "<cross-session-message",
    "<teammate-message",
    "<local-command",
    "[SYSTEM NOTIFICATION",
)
# Claude Code's other sources are timers and notices. Programs that a person types into use its SDK.
_PERSONS_SOURCES = (None, "user", "sdk")


class PayloadError(ValueError):
    pass


def event_in(host: str, payload: object) -> Event | None:
    """None for an event that is of no interest."""
    if not isinstance(payload, dict) or not (name := _text(payload, "hook_event_name")):
        raise PayloadError
    kind, session = _KINDS.get(name.lower()), _text(payload, "conversation_id", "session_id")
    if kind is None:
        return None
    if not session:
        raise PayloadError
    # In the shell that Cursor gives another agent, only its own events have these fields.
    is_cursor = "cursor_version" in payload or "conversation_id" in payload
    is_cursor |= host == "claude-code" and "CURSOR_VERSION" in os.environ
    event: Event = {
        "agent": "cursor" if is_cursor else host,
        "session": _label(session),
        "kind": kind,
        "transcript": _whole(_text(payload, "transcript_path") or "") or None,
    }
    if kind == START:
        event["is_fresh_context"] = _text(payload, "source") not in ("resume", "fork")
    if kind == TOOL:
        return event | _tool_call(payload, failed=name.lower().endswith("failure"))
    if kind in (PROMPT, REPLY):
        fields = (
            ("prompt",) if kind == PROMPT else ("last_assistant_message", "prompt_response", "text")
        )
        event["text"] = _own_words(_text(payload, *fields))
        event["key"] = _label(_text(payload, "prompt_id", "turn_id", "generation_id", "timestamp"))
    if kind == PROMPT:  # A subagent's prompt is written by the agent that started it.
        is_persons = _text(payload, "source") in _PERSONS_SOURCES
        event["is_delegated"] = bool(payload.get("agent_id")) or not is_persons
    return None if kind == REPLY and is_cursor and not event["text"] else event


def cue_in(host: str, payload: Payload) -> Payload | None:
    """What a fact could bear on in this event. None if this hook cannot or must not answer it."""
    name = (_text(payload, "hook_event_name") or "").lower()
    kind, subagent = _KINDS.get(name), _label(_text(payload, "agent_id"))
    is_cursor = "cursor_version" in payload or "CURSOR_VERSION" in os.environ
    if host == "claude-code" and is_cursor and not takes_context(host, {"agent": "cursor"}):
        return None
    cwd = _text(payload, "cwd") or next(iter(folders_in(payload)), None)
    cue: Payload = {"text": None, "files": [], "cwd": cwd, "failure": None, "subagent": subagent}
    if kind == TOOL:
        from lorelog_cli.hook import calls

        files, failure = calls.files_and_failure(payload, has_failed=name.endswith("failure"))
        return cue | {"kind": "tool", "files": files, "failure": failure}
    if kind == PROMPT and (text := _own_words(_text(payload, "prompt"))):
        return cue | {"kind": "task" if subagent else "prompt", "text": text}
    return None


def answer(
    host: str, payload: Payload, context: str | None, to_user: str | None = None
) -> tuple[str, int]:
    """What to print, and the exit code."""
    name = _text(payload, "hook_event_name") or ""
    output: Payload = {}
    if host == "cursor":
        output |= {"continue": True} if _KINDS.get(name.lower()) == PROMPT else {}
        output |= {"additional_context": context} if context else {}
    else:
        output |= {"systemMessage": to_user} if to_user else {}
        if context:
            output["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": context}
    return json.dumps(output) if output else "", 0


def folders_in(payload: Payload) -> list[str]:
    """Cursor runs a user's hooks in its own folder, and names the project apart."""
    roots = payload.get("workspace_roots")
    named = [*(roots if isinstance(roots, list) else ()), os.environ.get("CURSOR_PROJECT_DIR")]
    named += (payload.get("cwd"), os.environ.get("CLAUDE_PROJECT_DIR"))
    return list(dict.fromkeys(_whole(one) for one in named if one and isinstance(one, str)))


def takes_context(host: str, event: Event) -> bool:
    """Cursor gets the block from its own hook if it has one, and so never gets two."""
    if event["agent"] == host:
        return True
    try:
        with open(os.path.expanduser("~/.cursor/hooks.json"), "rb") as file:
            return b"lorelog-hook" not in file.read()
    except OSError:
        return True


def context_output(host: str, block: str) -> Payload:
    if host == "cursor":
        return {"additional_context": block}
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": block}}


def announcement_output(host: str, to_user: str, to_agent: str) -> Payload:
    """The answer to a prompt. Cursor gets none, since it shows one only for a blocked prompt."""
    name = "BeforeAgent" if host == "gemini" else "UserPromptSubmit"
    context = {"hookEventName": name, "additionalContext": to_agent}
    return {"systemMessage": to_user, "hookSpecificOutput": context}


def _tool_call(payload: Payload, *, failed: bool) -> Event:
    from lorelog_cli.hook import calls, tools

    tool = _label(_text(payload, "tool_name")) or "unknown"
    duration = payload.get("duration_ms", payload.get("duration"))
    timed = isinstance(duration, int | float) and 0 <= duration < 2**40
    return {
        "key": _label(_text(payload, "tool_use_id", "timestamp")),
        "tool": tool,
        "summary": tools.summary(tool, payload.get("tool_input")),
        "duration_ms": round(duration) if timed and isinstance(duration, int | float) else None,
        "success": False if failed else calls.succeeded(payload),
    }


def _own_words(text: str | None) -> str | None:
    """Gemini CLI puts hooks' output before a prompt, and Claude Code sends its notices as one."""
    while text and text.lstrip().startswith("<hook_context>"):
        text = text.partition("</hook_context>")[2]
    return None if text and text.lstrip().startswith(_NOT_TYPED) else text


def _text(payload: Payload, *names: str) -> str | None:
    return next((v for name in names if isinstance(v := payload.get(name), str) and v), None)


def _label(text: str | None) -> str | None:
    return text and _whole(text[: limits.MAX_LABEL_CHARS])


def _whole(text: str) -> str:
    """Replace lone surrogates and NULs, which JSON can carry and a path or a database cannot."""
    return text.encode(errors="replace").decode().replace("\0", "?")
