"""The files that Claude Code, Codex and Gemini CLI keep, in the forms that those programs write.

A session is a list of steps: a text is a prompt, and a pair is a command with its exit code.
"""

import json
import re
from datetime import UTC, datetime, timedelta
from itertools import count

_ticks = count()


def stamped(**fields):
    tick = next(_ticks)
    moment = datetime(2026, 9, 1, tzinfo=UTC) + timedelta(seconds=tick)
    return {"timestamp": moment.isoformat().replace("+00:00", "Z"), **fields}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def write_lines(path, records):
    return write(path, "".join(f"{json.dumps(one, separators=(',', ':'))}\n" for one in records))


def claude_folder(user, folder):
    return user / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(folder))


def claude_line(folder, role, content, **more):
    message = {"role": role, "content": content}
    line = stamped(type=role, message=message, uuid=f"u{next(_ticks)}", cwd=str(folder))
    return line | more


def claude(user, folder, session, steps):
    lines = [{"type": "queue-operation", "sessionId": session}]
    for step in steps:
        if isinstance(step, str):
            lines.append(claude_line(folder, "user", step, promptSource="typed"))
            lines.append(claude_line(folder, "assistant", [{"type": "text", "text": "Done."}]))
        elif isinstance(step, tuple):
            call = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": step[0]}}
            result = {"type": "tool_result", "tool_use_id": "t", "is_error": bool(step[1])}
            result["content"] = f"Exit code {step[1]}\nfailed" if step[1] else "passed"
            lines += claude_line(folder, "assistant", [call]), claude_line(folder, "user", [result])
        else:
            lines.append(step)
    return write_lines(claude_folder(user, folder) / f"{session}.jsonl", lines)


def codex_item(type, **fields):
    item = {"type": type, "id": f"i{next(_ticks)}", **fields}
    return stamped(type="event_msg", payload={"type": "item_completed", "item": item})


def codex(user, folder, session, steps, **meta):
    meta = {"id": session, "cwd": str(folder), "source": "cli"} | meta
    lines = [stamped(type="session_meta", payload=meta)]
    for step in steps:
        if isinstance(step, str):
            lines.append(codex_item("UserMessage", content=[{"type": "text", "text": step}]))
            lines.append(codex_item("AgentMessage"))
        elif isinstance(step, tuple):
            command = ["/bin/bash", "-lc", step[0]]
            lines.append(codex_item("CommandExecution", command=command, exit_code=step[1]))
        else:
            lines.append(step)
    return write_lines(user / f".codex/sessions/2026/09/01/rollout-{session}.jsonl", lines)


def older_codex(user, folder, session, steps):
    def lines_for(step):
        if isinstance(step, str):
            yield stamped(type="event_msg", payload={"type": "user_message", "message": step})
            yield stamped(type="event_msg", payload={"type": "agent_message", "message": "Done."})
            return
        call = {"type": "function_call", "name": "exec_command", "call_id": "c"}
        result = {"type": "function_call_output", "call_id": "c"}
        call["arguments"] = json.dumps({"cmd": step[0]})
        result["output"] = f"Wall time: 1 seconds\nProcess exited with code {step[1]}\nOutput:\n"
        yield from (stamped(type="response_item", payload=one) for one in (call, result))

    return codex(user, folder, session, [line for step in steps for line in lines_for(step)])


def gemini_folder(user, folder):
    return write(user / ".gemini/tmp" / folder.name / ".project_root", str(folder)).parent


def gemini_message(type, **fields):
    return stamped(id=f"m{next(_ticks)}", type=type) | fields


def gemini(user, folder, session, steps):
    lines = [{"sessionId": session, "projectHash": "0", "kind": "main"}]
    for step in steps:
        if isinstance(step, str):
            lines.append(gemini_message("user", content=[{"text": step}]))
            lines.append(gemini_message("gemini", content="Done."))
        elif isinstance(step, tuple):
            output = "Output: text" + f"\nExit Code: {step[1]}" * bool(step[1])
            call = {"name": "run_shell_command", "args": {"command": step[0]}}
            result = [{"functionResponse": {"response": {"output": output}}}]
            message = gemini_message("gemini", toolCalls=[call | {"status": "scheduled"}])
            done = call | {"status": "success", "result": result}
            lines += message, message | {"toolCalls": [done]}
        else:
            lines.append(step)
    return write_lines(gemini_folder(user, folder) / f"chats/session-{session}.jsonl", lines)


def older_gemini(user, folder, session, steps):
    path = gemini(user, folder, session, steps)
    header, *lines = map(json.loads, path.read_text().splitlines())
    path.unlink()
    messages = list({line["id"]: line for line in lines}.values())
    return write(path.with_suffix(".json"), json.dumps(header | {"messages": messages}, indent=2))
