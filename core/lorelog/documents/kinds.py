"""Which of a repository's files are documents, by their paths from its top."""

import re

INSTRUCTIONS, RULE, CONTRIBUTING, DECISION = "instructions", "rule", "contributing", "decision"

_PROSE = r"\.(?:md|mdx|markdown|rst|adoc|txt)"
_RECORDS_FOLDER = (
    r"\.?(?:\d+[-_ ])?(?:adrs?|madr|(?:(?:architecture|architectural|arch|design|tech)[-_ ])?"
    r"decisions?(?:[-_ ]?(?:records?|logs?))?)"
)
_NO_RECORD = (
    r"(?!(?:m?adr|decision|[\W_0xn])*template|_?(?:readme|index|toc|summary)\."
    r"|(?:requirements[^/]*|cmakelists)\.txt)"
)
# In the order in which they are embedded
_PATTERNS = {
    INSTRUCTIONS: r"(?:agents|claude|gemini)(?:\.(?:local|override))?\.md"
    r"|\.cursorrules|\.github/copilot-instructions\.md",
    RULE: r"\.(?:cursor|claude)/rules/.+\.mdc?|\.github/instructions/.+\.instructions\.md",
    CONTRIBUTING: rf"contributing(?:{_PROSE})?",
    DECISION: rf"{_RECORDS_FOLDER}/(?:(?!_?templates?/)[^/]+/)*{_NO_RECORD}[^/]+{_PROSE}"
    rf"|{_NO_RECORD}adr[-_ ]?\d[^/]*{_PROSE}|decisions{_PROSE}",
}
KINDS = tuple(_PATTERNS)

_KIND = re.compile(
    "(?:.*?/)??(?:" + "|".join(f"(?P<{kind}>{one})" for kind, one in _PATTERNS.items()) + ")",
    re.IGNORECASE,
)
_MAY_BE_ONE = re.compile(rf"(?:{_PROSE}|\.mdc|\.cursorrules|contributing)$", re.IGNORECASE)
_OF_OTHER_PROJECTS = re.compile(r"(?:^|/)(?:node_modules|vendor|third[-_]party|site-packages)/")


def kind_of(path: str) -> str | None:
    if not may_be_document(path) or _OF_OTHER_PROJECTS.search(path):
        return None
    found = _KIND.fullmatch(path)
    return found.lastgroup if found else None


def may_be_document(name: str) -> bool:
    """A quick test of a file's name alone."""
    return bool(_MAY_BE_ONE.search(name[-12:]))


def folder_governed(path: str) -> str:
    """That of an instruction or rule file. It ends with a slash, or is empty for the top."""
    folder = path[: path.rfind("/") + 1]
    return re.sub(r"(?i)(?<![^/])\.(?:cursor|claude|github)/.*", "", folder)
