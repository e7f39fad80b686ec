"""What the hosts send and expect. Every field is optional, and unknown ones are ignored."""

import json
import os

from lorelog import limits
from lorelog.sessions.capture import END, PROMPT, REPLY, START, TOOL
from lorelog.sessions.spool import Event
from lorelog_cli.hook.dialects import DIALECTS, is_answered_elsewhere, sender
from lorelog_cli.hook.dialects import Payload as Payload

HOSTS = tuple(DIALECTS)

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
    "precompress": "compact",
}
# Where no event has a subagent's task, it is taken from the call that starts the subagent.
_BEFORE_TOOL = ("pretooluse", "beforetool")
_DELEGATING_TOOLS = ("Agent", "Task", "invoke_agent")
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
    """None for an event that is of no interest, or that another of Lorelog's hooks handles."""
    if not isinstance(payload, dict) or not (name := _text(payload, "hook_event_name")):
        raise PayloadError
    agent = sender(host, payload)
    kind = _kind(agent, payload)
    # Copilot gives a subagent a session of its own, which names its parent.
    session = _text(payload, "conversation_id", "parent_agent_id", "session_id")
    if kind is None or is_answered_elsewhere(host, agent):
        return None
    if not session:
        raise PayloadError
    event: Event = {
        "agent": agent,
        "session": _label(session),
        "kind": kind,
        "transcript": _whole(_text(payload, "transcript_path") or "") or None,
    }
    if kind in (START, "compact") and (subagent := _label(_text(payload, "agent_id"))):
        event["subagent"] = subagent
    if kind == START:
        event["is_fresh_context"] = _text(payload, "source") not in ("resume", "fork")
    if kind == TOOL:
        return event | _tool_call(payload, failed=name.lower().endswith("failure"))
    if name.lower() in _BEFORE_TOOL:
        key = _label(_text(payload, "tool_use_id", "timestamp"))
        return event | {"text": _task(payload), "key": key, "is_delegated": True}
    if kind in (PROMPT, REPLY):
        fields = (
            ("prompt",) if kind == PROMPT else ("last_assistant_message", "prompt_response", "text")
        )
        event["text"] = _own_words(_text(payload, *fields))
        event["key"] = _label(_text(payload, "prompt_id", "turn_id", "generation_id", "timestamp"))
    if kind == PROMPT:  # A subagent's prompt is written by the agent that started it.
        is_persons = _text(payload, "source") in _PERSONS_SOURCES
        event["is_delegated"] = bool(payload.get("agent_id")) or not is_persons
    is_stray = agent == "cursor" or "parent_agent_id" in payload
    return None if kind == REPLY and is_stray and not event["text"] else event


def cue_in(host: str, payload: Payload) -> Payload | None:
    """What a fact could bear on in this event. None if this hook cannot or must not answer it."""
    name, agent = _name(payload), sender(host, payload)
    kind, subagent = _kind(agent, payload), _label(_text(payload, "agent_id"))
    if name in DIALECTS[agent].unanswered or is_answered_elsewhere(host, agent):
        return None
    cwd = _whole(_text(payload, "cwd") or "") or next(iter(folders_in(payload)), None)
    cue: Payload = {"text": None, "files": [], "cwd": cwd, "failure": None, "subagent": subagent}
    if kind == TOOL:
        from lorelog_cli.hook import calls

        files, failure = calls.files_and_failure(payload, cwd, has_failed=name.endswith("failure"))
        files, failure = list(map(_whole, files)), failure and _whole(failure)
        return cue | {"kind": "tool", "files": files, "failure": failure}
    text = _own_words(_text(payload, "prompt"))
    if name in _BEFORE_TOOL:  # The subagent has no id yet, so the call's stands for it.
        text, subagent = _task(payload), _label(_text(payload, "tool_use_id", "timestamp")) or name
    if kind != PROMPT or not text:
        return None
    kind = "task" if subagent else "prompt"
    return cue | {"kind": kind, "text": _whole(text), "subagent": subagent}


def answer(host: str, payload: Payload, context: str | None, to_user: str | None = None) -> str:
    """What to print, which may be nothing."""
    name, agent, dialect = _name(payload), sender(host, payload), DIALECTS[host]
    if is_answered_elsewhere(host, agent):
        return ""
    output: Payload = {"continue": True} if (host, _KINDS.get(name)) == ("cursor", PROMPT) else {}
    nested: Payload = {"additionalContext": context}
    if name in _BEFORE_TOOL and isinstance(given := payload.get("tool_input"), dict):
        nested = {str(dialect.input_field): given | {"prompt": f"{_task(payload)}\n\n{context}"}}
    if context and dialect.context_field:
        output[dialect.context_field] = context
    if context and dialect.is_nested:
        output["hookSpecificOutput"] = {"hookEventName": payload["hook_event_name"]} | nested
    if to_user and dialect.is_nested:
        output["systemMessage"] = to_user
    return json.dumps(output) if output else ""


def folders_in(payload: Payload) -> list[str]:
    """Cursor runs a user's hooks in its own folder, and names the project apart."""
    roots = payload.get("workspace_roots")
    named = [*(roots if isinstance(roots, list) else ()), os.environ.get("CURSOR_PROJECT_DIR")]
    # Of several roots, the event is about the one in which the agent works.
    named.sort(key=lambda root: not f"{payload.get('cwd')}/".startswith(f"{root}/"))
    named += (payload.get("cwd"), os.environ.get("CLAUDE_PROJECT_DIR"))
    return list(dict.fromkeys(_whole(one) for one in named if one and isinstance(one, str)))


def _name(payload: Payload) -> str:
    return (_text(payload, "hook_event_name") or "").lower()


def _kind(agent: str, payload: Payload) -> str | None:
    name = _name(payload)
    if name in _BEFORE_TOOL:
        return PROMPT if DIALECTS[agent].input_field and _task(payload) else None
    # Gemini CLI sends an automatic one before each request, whether it compresses or not.
    return (
        None if name == "precompress" and payload.get("trigger") != "manual" else _KINDS.get(name)
    )


def _task(payload: Payload) -> str | None:
    given = payload.get("tool_input")
    is_delegating = payload.get("tool_name") in _DELEGATING_TOOLS
    return _text(given, "prompt") if is_delegating and isinstance(given, dict) else None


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
