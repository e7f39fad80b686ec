"""Reads a tool call in any host's form: the files that it used, and whether and how it failed."""

import json

from lorelog_cli.hook.dialects import Payload

FILE_ARGUMENTS = ("file_path", "filePath", "notebook_path", "absolute_path", "target_file", "path")
_LISTS_OF_FILES = ("files", "paths", "include", "replacements")
_PATCH_MARKS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
_FOLDER_ARGUMENTS = ("workdir", "dir_path", "working_directory", "cwd")
_MAX_FILES = 32
_COMMAND_CHARS = 300
# Of each end of an output: what is looked at for a sign of failure, and what is then searched
_SIGN_CHARS, _SEARCHED_CHARS = 1_500, 30_000
_EXIT_CODE_LINES = ("exit code", "process exited with code", "command exited with code", "<shellid")
# What shows a failure in bare output. A wrong guess costs one search, so these are generous.
_LINE_STARTS = ("error", "fatal", "panic", "traceback (most", "fail", "--- fail", "npm err", "e: ")
_PHRASES = (
    *("error:", "error[", "error ts", "exception:", "exception in", ": *** ", "build failed"),
    *("not found", "no such file", "permission denied", "connection refused", "timed out"),
    *("segmentation fault", "panicked at", "failed to ", "failed with", "could not ", "cannot "),
    *("unable to ", "already in use", "no module named", "undefined reference"),
)


def is_mcp(tool: str) -> bool:
    """Copilot's command line calls such a tool SERVER-TOOL."""
    return tool.lower().startswith("mcp") or "-" in tool


def arguments_in(given: object) -> Payload:
    """Some hosts send the arguments as JSON in a string, and a patch as a bare string."""
    if isinstance(given, str):
        try:
            given = json.loads(given) if given.startswith("{") else {"input": given}
        except ValueError:
            return {}
    return given if isinstance(given, dict) else {}


def command_in(arguments: Payload) -> str | None:
    command = arguments.get("command")
    if isinstance(command, list):
        import shlex

        return shlex.join(map(str, command))
    # An editing tool may have a `command`, such as "view", beside its `path`.
    return command if isinstance(command, str) and "path" not in arguments else None


def files_in_patch(tool: str, arguments: Payload) -> list[str]:
    """A patch is a tool's argument, or is given to `apply_patch` in the shell."""
    for name in ("command", "input", "patch", "patchText"):
        patch = arguments.get(name)
        if isinstance(patch, str) and (tool == "apply_patch" or "*** Begin Patch" in patch):
            lines = (line for line in patch.splitlines() if line.startswith(_PATCH_MARKS))
            return [line.partition(": ")[2].strip() for line in lines]
    return []


def files_and_failure(
    payload: Payload, cwd: str | None, *, has_failed: bool
) -> tuple[list[str], str | None]:
    """`has_failed` is whether the event is a failure by its name."""
    tool, arguments = str(payload.get("tool_name")), arguments_in(payload.get("tool_input"))
    if is_mcp(tool):  # Its arguments may mean anything.
        return [], None
    files, failure = files_in_patch(tool, arguments), None
    command = command_in(arguments)
    if command is None:
        files += _named_files(arguments)
    elif not files and tool != "apply_patch":
        from lorelog_cli.hook.shell import CommandLine

        folders = (arguments.get(name) for name in _FOLDER_ARGUMENTS)
        line = CommandLine(command, next((one for one in folders if isinstance(one, str)), ""))
        files, success = line.files_from(cwd), False if has_failed else succeeded(payload)
        # After `tests | tail`, the exit code is that of `tail`.
        is_in_doubt = (success is None or "|" in command) and not line.only_shows
        if (success is False or is_in_doubt) and not payload.get("is_interrupt"):
            lines = _ends(_output(payload), _SEARCHED_CHARS).splitlines()
            output = "\n".join(one for one in lines if not one.lower().startswith(_EXIT_CODE_LINES))
            # `grep` and its like fail in silence when they find nothing.
            is_telling = bool(output.strip()) or not line.only_shows
            if (success is False and is_telling) or _shows_failure(_ends(output, _SIGN_CHARS)):
                failure = f"{command[:_COMMAND_CHARS]}\n{output}".strip()
    return list(dict.fromkeys(files))[:_MAX_FILES], failure


def succeeded(payload: Payload) -> bool | None:
    """For an event that is not a failure by its name. None where the host does not say."""
    response = payload.get("tool_response")
    if isinstance(response, dict):
        code = response.get("exit_code", response.get("exitCode"))
        # Gemini CLI tells of a command's failure only in the lines after its output.
        ending = str(response.get("llmContent"))[-200:]
        code = code or ("\nExit Code: " in ending and "\nExit Code: 0" not in ending)
        return not (response.get("error") or response.get("isError") or code)
    if "tool_result" in payload:  # Copilot's command line ends a command's output with its code.
        last = _output(payload)[-200:].rpartition("\n")[2]
        return not (last.startswith("<") and " exit code " in last) or last.endswith(" 0>")
    if "turn_id" not in payload and payload.get("tool_name") != "run_in_terminal":
        return True
    # Codex and VS Code have no event for a failure, and only some responses have the exit code.
    text = str(response)
    for line in (*text[:400].splitlines(), text[-200:].rstrip().rpartition("\n")[2]):
        words, _, code = line.lower().rpartition(" ")
        if words.removesuffix(":") in _EXIT_CODE_LINES and code.isdigit():
            return code == "0"
    return None


def _named_files(arguments: Payload) -> list[str]:
    named = [arguments.get(name) for name in FILE_ARGUMENTS]
    for name in _LISTS_OF_FILES:
        if isinstance(items := arguments.get(name), list):
            named += (one.get("filePath") if isinstance(one, dict) else one for one in items)
    return [name for name in named if isinstance(name, str) and name and "*" not in name]


def _output(payload: Payload) -> str:
    for name in ("error", "error_message", "tool_response", "tool_result", "tool_output"):
        value = payload.get(name)
        if name == "tool_output":  # Cursor's is JSON in a string.
            value = arguments_in(value)
        if isinstance(value, dict):
            parts = ("returnDisplay", "text_result_for_llm", "output", "stdout", "stderr")
            value = "\n".join(text for part in parts if isinstance(text := value.get(part), str))
        if value and isinstance(value, str):
            return value
    return ""


def _ends(output: str, chars: int) -> str:
    return output if len(output) <= 2 * chars else f"{output[:chars]}\n{output[-chars:]}"


def _shows_failure(output: str) -> bool:
    output = output.lower()
    if any(phrase in output for phrase in _PHRASES):
        return True
    return any(line.lstrip().startswith(_LINE_STARTS) for line in output.splitlines())
