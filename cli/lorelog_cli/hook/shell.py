"""Which files a shell command reads or changes, going by its text alone. Nothing is run.

It is a guess: a variable or a wildcard is passed over, and a word that is no file may be listed.
It uses no pattern, since compiling one would be a good part of a hook's time.
"""

import os

_LOOKED_AT_CHARS = 4_096
# For each program whose arguments are files: its options that take the next word as a value.
_SEARCH_OPTIONS = "-A -B -C -m -g -t -T --glob --type --include --exclude --max-count --context"
_READERS = {
    **dict.fromkeys(("cat", "tac", "less", "more", "wc", "diff", "view", "strings", "tee"), ""),
    **dict.fromkeys(("head", "tail"), "-n -c"),
    **dict.fromkeys(("grep", "egrep", "fgrep", "rg", "ag"), _SEARCH_OPTIONS),
    "nl": "-b -n -s -v -w",
    "bat": "-l -r --language --line-range",
    "cut": "-c -d -f",
    "sed": "",
    "awk": "-F -v",
    "jq": "",
    "yq": "",
    "git blame": "-L",
    "git diff": "",
}
# Their first argument is a pattern or a script, unless an option gives that.
_SCRIPTED = ("grep", "egrep", "fgrep", "rg", "ag", "sed", "awk", "jq", "yq")
_SCRIPT_OPTIONS = ("-e", "-f", "--regexp", "--expression")
_SHELLS = ("sh", "bash", "zsh", "dash")
_PREFIXES = ("sudo", "env", "time", "command", "exec", "nice", "do", "then", "else", "if", "{", "!")
_ONLY_SHOWING = ("cd", "ls", "find", "echo", "printf", "pwd", "sort", "uniq", "git log", "git show")


class CommandLine:
    def __init__(self, text: str, folder: str = "") -> None:
        """`folder` is where it starts, if that is not the working folder."""
        self._files: list[str] = []
        # Whether its output is only what files hold, where an error's words tell of no failure.
        self.only_shows = True
        self._folder = folder
        self._read(text[:_LOOKED_AT_CHARS].encode(errors="replace").decode().replace("\0", "?"))

    def files_from(self, cwd: str | None) -> list[str]:
        """Absolute, or relative to `cwd`. Claude Code's is where the command ended, not began."""
        moved = os.sep + os.path.normpath(self._folder)
        if cwd and cwd.endswith(moved) and not os.path.isdir(cwd + moved):
            return [os.path.join(cwd.removesuffix(moved), file) for file in self._files]
        return self._files

    def _read(self, text: str) -> None:
        outer_folders = []
        for words in _commands(text):
            if words == ["("]:
                outer_folders.append(self._folder)
            elif words == [")"]:
                self._folder = outer_folders.pop() if outer_folders else self._folder
            else:
                self._run(self._without_redirections(words))

    def _without_redirections(self, words: list[str]) -> list[str]:
        kept, rest = [], iter(words)
        for word in rest:
            if not isinstance(word, _Redirection):
                kept.append(word)
            elif (target := next(rest, "")) and word in ("<", ">", ">>"):
                self._add(target)
        return kept

    def _run(self, words: list[str]) -> None:
        while words and (words[0] in _PREFIXES or "=" in words[0]):
            words = words[1:]
        if not words:
            return
        program, arguments = os.path.basename(words[0]), words[1:]
        if program == "git" and arguments:
            program, arguments = f"git {arguments[0]}", arguments[1:]
        if program in _SHELLS and len(arguments) > 1 and arguments[0] in ("-c", "-lc"):
            self._read(arguments[1])
        elif program == "cd" and arguments:
            self._folder = os.path.join(self._folder, os.path.expanduser(arguments[-1]))
        elif program in _READERS:
            for name in _operands(program, arguments):
                self._add(name)
        elif program not in _ONLY_SHOWING:
            self.only_shows = False

    def _add(self, name: str) -> None:
        path = os.path.normpath(os.path.join(self._folder, os.path.expanduser(name)))
        is_plain = not any(mark in path for mark in "$`*?{\n") and not path.startswith("/dev/")
        if is_plain and name.strip("./-"):
            self._files.append(path)


class _Redirection(str):
    """An operator such as `>`, as opposed to the same characters in quotes."""


def _operands(program: str, arguments: list[str]) -> list[str]:
    lacks_script, with_value = program in _SCRIPTED, _READERS[program].split()
    operands: list[str] = []
    rest = iter(arguments)
    for word in rest:
        if word == "--":
            operands += rest
        elif program in _SCRIPTED and word in _SCRIPT_OPTIONS:
            lacks_script = False
            next(rest, None)
        elif word in with_value:
            next(rest, None)
        elif word and not word.startswith(("-", "+")):
            operands.append(word)
    return operands[1:] if lacks_script else operands


def _commands(text: str) -> list[list[str]]:
    """The words of each simple command, without quotes. A bracket is a command of its own."""
    commands: list[list[str]] = [[]]
    word: str | None = None
    quote, at, has_document = "", 0, False
    text += "\n"
    while at < len(text):
        char, at = text[at], at + 1
        if char == "\\" and quote != "'":
            escaped, at = text[at : at + 1], at + 1
            word = word if escaped == "\n" else (word or "") + escaped
        elif char == quote or (not quote and char in "'\""):
            quote, word = "" if quote else char, word or ""
        elif char == "#" and word is None:
            at = text.index("\n", at)
        elif quote or char not in " \t\n;|&()<>":
            word = (word or "") + char
        else:
            if word is not None and not (char in "<>" and word.isdigit()):
                commands[-1].append(word)
            word = None
            if char in "<>":
                while text[at] in "<>&":
                    char, at = char + text[at], at + 1
                has_document |= char == "<<"
                commands[-1].append(_Redirection(char))
            elif char == "\n" and has_document:
                # What follows is a here-document, and its end is not looked for.
                return [*commands, ["unknown"]]
            elif char not in " \t":
                commands += [[char], []] if char in "()" else [[]]
    return commands
