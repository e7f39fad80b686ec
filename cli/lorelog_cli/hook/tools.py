"""What is kept of a tool call: what it was about, and never contents, diffs or output.

Only arguments that are known to be harmless are read, so a new tool gives an empty summary.
"""

import re

from lorelog.sessions.capture import OWN_CALL
from lorelog.sessions.command_summary import command_summary
from lorelog_cli.hook import calls

_SUBJECTS = ("pattern", *calls.FILE_ARGUMENTS, "url", "query", "description")
_OWN_TOOLS = ("remember", "recall", "get", "list", "edit", "retire", "forget", "status")


def summary(tool: str, given: object) -> str | None:
    if calls.is_mcp(tool):
        name = re.split("[-_:]", tool)[-1]
        # Cursor leaves out the server's name.
        is_own = OWN_CALL in tool.lower() or (tool.startswith("MCP:") and name in _OWN_TOOLS)
        return f"{OWN_CALL} {name}" if is_own else None
    given = calls.arguments_in(given)
    if patched := calls.files_in_patch(tool, given):
        return ", ".join(patched)
    if (command := calls.command_in(given)) is not None:
        return None if tool == "apply_patch" else command_summary(command)
    values = (given.get(name) for name in _SUBJECTS)
    return next((value for value in values if isinstance(value, str)), None)
