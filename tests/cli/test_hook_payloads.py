"""Reading each host's events. Those of Cursor and VS Code follow their documentation, and the
others have the fields that the real programs sent."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorelog_cli.hook.payloads import HOSTS, answer, cue_in, event_in, folders_in

ERROR = "FATAL: the table is locked"
PATCH = "*** Begin Patch\n*** Update File: a.py\n+cat c.py\n*** Add File: b c.py\n*** End Patch"
CODEX, CURSOR = {"turn_id": "t1"}, {"conversation_id": "s1", "cursor_version": "3"}
VS_CODE = {"timestamp": "2027-01-02T10:00:00Z"}


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def event(name, **fields):
    return {"hook_event_name": name, "session_id": "s1", "cwd": "/project", **fields}


def call(tool, arguments, name="PostToolUse", **fields):
    return event(name, tool_name=tool, tool_input=arguments, **fields)


def shell(command, **fields):
    return call("Bash", {"command": command}, **fields)


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("cat a.py 'b c.py' d\\ e.py", ["a.py", "b c.py", "d e.py"]),
        ("head -n 20 a.py; tail -50 /var/b.log", ["a.py", "/var/b.log"]),
        ("nl -ba a.py | sed -n '10,20p'", ["a.py"]),
        ("sed -i -e 's/a;b/c|d/' a.py", ["a.py"]),
        ('grep -n -A 3 "x > y" a.py 2>/dev/null || true', ["a.py"]),
        ("rg -g '*.py' -e one -e two -- -a.py 2>&1", ["-a.py"]),
        ("rg pattern . && grep other", []),
        ("cd src && less ../a.py && cd deep && cat b.py", ["a.py", "src/deep/b.py"]),
        ("(cd src; cat a.py)\ncat b.py # not c.py", ["src/a.py", "b.py"]),
        ("LANG=C sudo /bin/cat \\\n a.py", ["a.py"]),
        ("bash -lc 'cat \"a.py\"'", ["a.py"]),
        ("sort <a.txt >>b.txt", ["a.txt", "b.txt"]),
        ("cat > a.py <<'END'\ncat b.py\nEND", ["a.py"]),
        ("git blame -L 1,5 a.py && git commit -m 'cat b.py'", ["a.py"]),
        ("cat $FILE *.py `which x`; cd $DIR && cat a.py", []),
        ("cat 'never closed", []),
        (f"apply_patch <<'END'\n{PATCH}\nEND", ["a.py", "b c.py"]),
    ],
)
def test_files_are_found_in_a_shell_command(command, files):
    assert cue_in("claude-code", shell(command))["files"] == files


def test_a_folder_that_the_shell_has_already_entered_is_not_entered_twice():
    cue = cue_in("claude-code", shell("cat a.py && cd src && cat b.py", cwd="/project/src"))

    assert cue["files"] == ["/project/a.py", "/project/src/b.py"]


@pytest.mark.parametrize(
    ("host", "payload", "files"),
    [
        ("claude-code", call("Edit", {"file_path": "/a.py", "new_string": PATCH}), ["/a.py"]),
        ("claude-code", call("mcp__files__read", {"path": "a.py"}), []),
        ("codex", call("apply_patch", {"command": PATCH}, **CODEX), ["a.py", "b c.py"]),
        ("codex", shell(["bash", "-lc", "cat a.py"], **CODEX), ["a.py"]),
        ("cursor", call("Read", '{"path": "a.py"}', "postToolUse", **CURSOR), ["a.py"]),
        ("gemini", call("read_many_files", {"include": ["a.py", "*.md"]}, "AfterTool"), ["a.py"]),
        ("gemini", call("x", {"command": "cat a.py", "dir_path": "s"}, "AfterTool"), ["s/a.py"]),
        ("copilot", call("Edit", PATCH), ["a.py", "b c.py"]),
        ("copilot", call("Edit", {"command": "create", "path": "a.py"}), ["a.py"]),
        ("copilot", call("github-get_file", {"path": "a.py"}), []),
        ("copilot", call("multi_replace", {"replacements": [{"filePath": "a.py"}]}), ["a.py"]),
        ("opencode", call("apply_patch", {"patchText": PATCH}), ["a.py", "b c.py"]),
    ],
)
def test_files_are_found_in_each_hosts_tools(host, payload, files):
    assert cue_in(host, payload)["files"] == files


def ran(host, command, output, code):
    """The event with which a host tells of a command."""
    if host == "claude-code":
        if code:
            return shell(command, name="PostToolUseFailure", error=f"Exit code {code}\n{output}")
        return shell(command, tool_response={"stdout": output, "stderr": ""})
    if host == "cursor":
        if code:
            return shell(command, name="postToolUseFailure", error_message=output, **CURSOR)
        return shell(command, tool_output=json.dumps({"output": output}), **CURSOR)
    told = f"Output: {output}\n" + f"Exit Code: {code}\n" * bool(code) + "Process Group PGID: 4"
    ending = f"<shellId: 1 completed with exit code {code}>"
    fields = {
        "codex": {"tool_response": output, **CODEX},
        "gemini": {"tool_response": {"llmContent": told, "returnDisplay": output}},
        "copilot": {"tool_result": {"text_result_for_llm": f"{output}\n{ending}"}},
        "opencode": {"tool_response": {"output": output, "exit_code": code}},
    }
    return shell(command, **fields[host])


@pytest.mark.parametrize("host", HOSTS)
def test_a_failure_is_told_from_a_success_and_from_a_file_that_mentions_errors(host):
    def failure(*arguments):
        return cue_in(host, ran(host, *arguments))["failure"]

    assert failure("make db", ERROR, 10) == f"make db\n{ERROR}"
    assert failure("make db 2>&1 | tail", ERROR, 0) == f"make db 2>&1 | tail\n{ERROR}"
    assert failure("make db", "12 passed, 0 errors", 0) is None
    assert failure("cd logs && cat old.log | head", ERROR, 0) is None
    assert failure("grep word a.py", "", 1) is None


def test_only_the_ends_of_a_long_output_are_kept_and_an_interruption_is_no_failure():
    payload = ran("claude-code", "make", "first\n" + "noise\n" * 100_000 + "last", 2)

    failure = cue_in("claude-code", payload)["failure"]

    assert failure.startswith("make\nfirst") and failure.endswith("last") and len(failure) < 61_000
    assert cue_in("claude-code", payload | {"is_interrupt": True})["failure"] is None


def test_of_several_roots_the_one_in_which_the_agent_works_comes_first():
    payload = {"workspace_roots": ["/code/a", "/code/ab"], "cwd": "/code/ab/src"}
    assert folders_in(payload)[:2] == ["/code/ab", "/code/a"]


def test_vs_codes_terminal_fails_by_its_exit_code_or_else_by_its_output():
    def failure(output):
        payload = call("run_in_terminal", {"command": "make"}, tool_response=output, **VS_CODE)
        return cue_in("copilot", payload)["failure"]

    assert failure("oh dear\n\nCommand exited with code 2") == "make\noh dear"
    assert (failure(ERROR), failure("built")) == (f"make\n{ERROR}", None)


def test_a_prompt_is_a_cue_without_what_hooks_added_and_a_notice_is_none():
    gemini = event("BeforeAgent", prompt="<hook_context>block</hook_context>Why?")
    notice = event("UserPromptSubmit", prompt="<task-notification>done")

    assert cue_in("gemini", gemini)["text"] == "Why?"
    assert cue_in("claude-code", notice) is None


@pytest.mark.parametrize(
    ("host", "name", "tool", "field"),
    [
        ("claude-code", "PreToolUse", "Agent", "updatedInput"),
        ("gemini", "BeforeTool", "invoke_agent", "tool_input"),
    ],
)
def test_facts_are_added_to_a_subagents_task_and_grant_no_permission(host, name, tool, field):
    payload = call(tool, {"prompt": "Look", "model": "m"}, name, tool_use_id="c1")

    cue, printed = cue_in(host, payload), answer(host, payload, "facts")

    assert (cue["kind"], cue["text"], cue["subagent"]) == ("task", "Look", "c1")
    assert event_in(host, payload)["is_delegated"]
    added = {"hookEventName": name, field: {"prompt": "Look\n\nfacts", "model": "m"}}
    assert json.loads(printed) == {"hookSpecificOutput": added}
    assert answer(host, payload, None) == ""
    assert cue_in(host, call("WebFetch", {"prompt": "Look"}, name)) is None


def test_copilots_subagent_belongs_to_its_parents_session():
    own = {"session_id": "a1", "agent_id": "a1", "parent_agent_id": "s1"}
    payload = event("UserPromptSubmit", prompt="Look", **own)

    assert event_in("copilot", payload)["session"] == "s1"
    assert cue_in("copilot", payload)["subagent"] == "a1"
    assert event_in("copilot", event("Stop", **own)) is None


def test_a_context_is_fresh_unless_resumed_and_geminis_routine_notice_is_no_compaction():
    def is_fresh(source):
        return event_in("claude-code", event("SessionStart", source=source))["is_fresh_context"]

    assert list(map(is_fresh, ("startup", "compact", "clear", "resume"))) == [*[True] * 3, False]
    assert event_in("gemini", event("PreCompress", trigger="auto")) is None
    assert event_in("gemini", event("PreCompress", trigger="manual"))["kind"] == "compact"
    assert event_in("cursor", event("preCompact", **CURSOR))["kind"] == "compact"


def test_each_host_is_answered_in_its_own_form():
    def printed(host, name="UserPromptSubmit", context="facts"):
        return json.loads(answer(host, event(name), context, "news"))

    nested = {"hookEventName": "UserPromptSubmit", "additionalContext": "facts"}
    usual = {"hookSpecificOutput": nested, "systemMessage": "news"}

    assert printed("claude-code") == printed("codex") == printed("opencode") == usual
    assert printed("copilot") == usual | {"additionalContext": "facts"}
    assert printed("cursor", "beforeSubmitPrompt", None) == {"continue": True}
    assert printed("cursor", "postToolUse") == {"additional_context": "facts"}


@pytest.mark.parametrize(
    ("agent", "marks", "file"),
    [("cursor", CURSOR, ".cursor/hooks.json"), ("copilot", VS_CODE, ".copilot/hooks/lorelog.json")],
)
def test_claude_codes_hook_answers_another_host_only_if_that_has_none(user, agent, marks, file):
    payload = event("UserPromptSubmit", prompt="Why?", **marks)
    assert event_in("claude-code", payload)["agent"] == agent
    assert cue_in("claude-code", payload) == cue_in(agent, payload)

    (user / file).parent.mkdir(parents=True)
    (user / file).write_text(f'{{"command": "/bin/lorelog-hook {agent}"}}')

    assert event_in("claude-code", payload) is cue_in("claude-code", payload) is None
    assert answer("claude-code", payload, "facts", "news") == ""
    assert cue_in(agent, payload)["text"] == "Why?"


@given(st.lists(st.sampled_from([*"\\'\"#<>&|;()\n \0~\ud83d", "cat ", "cd ", "sh -c ", "a"])))
def test_any_command_gives_paths_that_can_be_looked_up(pieces):
    for file in cue_in("codex", shell("".join(pieces), **CODEX))["files"]:
        assert file.encode() and "\0" not in file
