"""Decides whether a match is a secret, or a placeholder or name with the same shape.

Each check takes a match whose first group is the supposed secret, and reads only a bounded
distance around it. Checks can only excuse a match, so the screen is right to ignore them.
"""

import re
from collections.abc import Callable

from lorelog.secrets.randomness import looks_random

_CONTEXT_CHARACTERS = 40

_SEPARATORS = re.compile(r"[-_./]")
_WRITTEN_PIECE = re.compile(
    r"[A-Za-z]?[xX0]*"  # blanked out
    r"|[a-z0-9]{1,8}|[A-Z]?[a-z]{1,15}|[A-Z]{1,15}"  # a word, a number or a short hash
    r"|(?:[Yy]our|YOUR|(?i:example|insert|placeholder|replace))[A-Za-z]*"
    r"|[A-Z0-9]{0,12}EXAMPLE"
)
_DATE = re.compile(r"20[0-9]{2}[01][0-9][0-3][0-9]")
_HASH_LENGTHS = (40, 64)

_TEMPLATE = re.compile(
    r"\$[A-Z_][A-Z0-9_]*|\$[a-z_][A-Za-z_]*|\$[0-9]|\$env:\w+|\$\(.*\)"
    r"|%[sv]|%\(\w+\)s|%[A-Z_]{3,}%|\[.*\]|%3C.*%3E"
    r"|(?:[A-Z]+_)+(?:PASSWORD|PASS|PWD|SECRET|TOKEN|KEY|PAT)"
)
_STAND_IN_WORDS = re.compile(
    r"pass(?:word|wd)?|pwd|secret|token|key|api|access|personal|user|your|my|some|the|db|here"
    r"|change_?(?:me|it)|example|placeholder|redacted|hidden|masked|dummy|foo|bar"
    r"|[-_.*x#\u2022\u2026]",
    re.IGNORECASE,
)
_PORT_THEN_PROSE = re.compile(r"[0-9]{2,5}(?:[?#][\w-]+=|[,;|)'`\\]|[^\x00-\x7f])")
_THIS_COMPUTER = re.compile(r"(?:localhost|127\.0\.0\.1)(?![\w-]|\.\w)")

_PATH = re.compile(r"[~.]+/|/?[a-z]{3,}/")
_CALL = re.compile(r"[\w.]+\(")
_NEXT_PARAMETER = re.compile(r"&[\w-]+$")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_PUBLIC_ID = re.compile(r"Qm[A-Za-z0-9]{44}|baf[a-z2-7]{50,}|0x[0-9a-fA-F]{40}")
_COMMIT = re.compile(r"[0-9a-f]{7,12}|[0-9a-f]{40}")
_COMMIT_WORD = re.compile(r"\b(?:commit|sha\b|rev\b|revert|fixed|merged)", re.IGNORECASE)
# Tokens that grant nothing: cursors, .NET assembly names and the addresses of README badges.
_HARMLESS_KIND = re.compile(
    r"(?:page|next|starting|continuation|idempotency|sync|publickey|\.svg\?)[ _-]?$", re.IGNORECASE
)
_OPTIONS_FOR_IDS = ("--signing-key ", "--client-token ")  # of GPG's key, and of a request to AWS


def _is_token(match: re.Match[str]) -> bool:
    """The prefix is strong evidence, so one piece that nobody would write is enough."""
    return not all(map(_WRITTEN_PIECE.fullmatch, _SEPARATORS.split(match[1])))


def _is_lighthouse_key(match: re.Match[str]) -> bool:
    """With no prefix to go by, leave out build names such as a date, a dot and a hash."""
    return _is_token(match) and len(match[1]) not in _HASH_LENGTHS and not _DATE.match(match[0])


def _is_recovery_key(match: re.Match[str]) -> bool:
    """A branch can start with the same words, but has uneven groups and hardly a digit."""
    key = match[1]
    if set(key) <= {"x", "-"}:
        return False
    groups = key.strip("-").split("-")
    return len(set(map(len, groups[:-1]))) <= 1 or sum(map(str.isdigit, key)) >= 3


def _is_aws_secret(match: re.Match[str]) -> bool:
    key = match[1]
    if key.endswith("EXAMPLEKEY") or key in (key.lower(), key.upper()):
        return False
    # Near a bare "AWS", a longer string is more likely a checksum.
    if len(key) > 40 and "secret" not in _lead(match).lower():
        return False
    # Slashes would cut a real key into pieces too short to judge.
    return looks_random(key.replace("/", "").replace("+", ""))


def _is_url_password(match: re.Match[str]) -> bool:
    """Any password counts here, however weak, unless it plainly stands for one."""
    password = match[1].removesuffix("@")
    if match.string.startswith(("sha256:", "sha512:"), match.end()):
        return False  # An image's tag and digest.
    if _PORT_THEN_PROSE.match(password):
        return False
    user = _lead(match).strip(":/")
    if password == user and _THIS_COMPUTER.match(match.string, match.end()):
        return False  # The default account of a development server.
    # A later `@` may belong to an address that follows the URL.
    password = password.partition("@")[0] or password
    return not _TEMPLATE.fullmatch(password) and bool(_STAND_IN_WORDS.sub("", password))


def _is_assigned_secret(match: re.Match[str]) -> bool:
    lead = _lead(match).lower()
    is_paging = lead.startswith("--") and _HARMLESS_KIND.search(lead.partition("token")[0])
    if is_paging or lead.startswith(_OPTIONS_FOR_IDS):
        return False
    value = _NEXT_PARAMETER.sub("", match[1]) if _after(match).startswith("=") else match[1]
    value = value.rstrip(".)")
    quoted = lead.endswith(('"', "'"))
    if _TEMPLATE.fullmatch(value) or _PATH.match(value) or _PUBLIC_ID.fullmatch(value):
        return False
    if lead.endswith(">") and "=" not in lead and not _after(match).lstrip("=").startswith("</"):
        return False  # What came before is a placeholder, and not an XML element's tag.
    if not quoted and _CALL.match(value):
        return False
    # These words also name things that are not credentials, and end sentences before a colon.
    vague = lead.startswith(("token", "secret", "credential")) and "key" not in lead
    if _UUID.fullmatch(value):
        return not vague and len(set(value)) > 5
    if vague and _HARMLESS_KIND.search(_before(match)):
        return False
    in_prose = not quoted and "=" not in lead
    around = f"{_before(match)} {_after(match)}"
    if in_prose and _COMMIT.fullmatch(value) and _COMMIT_WORD.search(around):
        return False
    return _is_random(value)


def _is_random(value: str) -> bool:
    return "EXAMPLE" not in value and looks_random(value)


def _lead(match: re.Match[str]) -> str:
    return match.string[match.start() : match.start(1)]


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - _CONTEXT_CHARACTERS) : match.start()]


def _after(match: re.Match[str]) -> str:
    return match.string[match.end() : match.end() + _CONTEXT_CHARACTERS]


CHECKS: dict[str, Callable[[re.Match[str]], bool]] = {
    "always": lambda match: True,
    "token": _is_token,
    "lighthouse": _is_lighthouse_key,
    "recovery": _is_recovery_key,
    "aws": _is_aws_secret,
    "url": _is_url_password,
    "assigned": _is_assigned_secret,
    "random": lambda match: _is_random(match[1]),
}
