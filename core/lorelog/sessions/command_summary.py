"""What is kept of a shell command: its first line, without passwords or a file's contents."""

import re

from lorelog import limits
from lorelog.sessions.capture import OWN_CALL

_LOOKED_AT_CHARS = 16_384
# A command that writes what it is given: after these, what follows may be a file's contents.
_WRITES_ITS_ARGUMENTS = (
    r"<<|\bapply_patch\b|\b(?:echo|printf)\b(?=[^\n]*(?:>|\|))|\bsed\b(?=[^|;&\n]* -(?:\w*|-)i)"
    r"|\b(?:python[\d.]*|node|perl|ruby)(?: +-[\w.]+)*? +-\w*[ce]\b"
)
# On a command line a password is known by its place, whatever it looks like.
_PASSWORD = (
    r"((?<![\w-])(?!--no-|--ask-)-[\w.-]*"
    r"(?i:password|passwd|passphrase|token|secret|api-key|-pass)[= ]+"
    r"|(?<!\S)(?:-u *|--user[= ]+)[\"']?[^\s:]+:"
    r"|(?:PASSWORD|PASSWD|(?<![A-Z])PASS|_PWD|SECRET|TOKEN|API_KEY"
    r"|(?<!\S)\w*(?:password|passwd|secret|token|api_key))=(?!\"?\$)"
    r"|\b(?:mysql\w*|mariadb|sshpass)\b[^|;&]*? -p(?! ?\d+:\d|rint\b) ?"
    r"|\b(?:mongo(?:sh|dump|restore)|(?:docker|podman|az|oc|registry) login)\b[^|;&]*? -p "
    r"|\bredis-cli\b[^|;&]*? -a |\bsqlcmd\b[^|;&]*? -P ?)(?:\"[^\"]*\"|'[^']*'|\S+)"
)
_PASSWORD_HINTS = "pass|token|secret|-api|-u| -p|redis-cli|_pwd=|_key="
_OWN_COMMAND = rf"\b{OWN_CALL}[^\s/]*\s+[\"']?([a-z][a-z-]*)"
# Those whose arguments say something. A line with several goes by the first of these.
_OWN_COMMANDS = (
    "forget remember edit retire recall list activity tidy share export import join remove config"
)


def command_summary(command: str) -> str:
    command = command.strip()[:_LOOKED_AT_CHARS]
    called = re.findall(_OWN_COMMAND, command) if OWN_CALL in command else []
    if own := next((name for name in _OWN_COMMANDS.split() if name in called), None):
        return f"{OWN_CALL} {own}"
    line, _, more = command.partition("\n")
    # Compiling a pattern is a good part of a hook's time, so each waits for a hint that it applies.
    if any(hint in line for hint in ("<<", "apply_patch", "echo", "printf", "sed ", " -")):
        # A quoted text may run on to a later line, and be redirected only there.
        found = re.search(_WRITES_ITS_ARGUMENTS, line + " >" * bool(more))
        line, more = (line[: found.end()], "…") if found else (line, more)
    if any(map(line.lower().__contains__, _PASSWORD_HINTS.split("|"))):
        line = re.sub(_PASSWORD, r"\1[password]", line[: 4 * limits.MAX_SUMMARY_CHARS])
    return line + " …" * bool(more)
