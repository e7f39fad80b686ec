"""Decides whether a match is a secret, or a placeholder or name with the same shape.

Each check takes a match whose first group is the supposed secret, and reads only a bounded
distance around it. A check can only dismiss a match, so the screen misses nothing without them.
"""

import re
from collections.abc import Callable

from lorelog.secrets.labels import KEY_WORDS, PASSWORD_WORDS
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
# The same in other languages, as in `tu_contraseña`.
_LABELS = {word for word in (*PASSWORD_WORDS, *KEY_WORDS, "geheim") if len(word.encode()) > 4}
_POSSESSIVE = re.compile(
    r"^(?:minha|mijn|mi|tua|tu|sua|su|mon|ton|votre|mein|dein|ihr|twoje|ваш|мой|你的|您的)[_-]?"
)
_ESCAPES = re.compile(r"(?:%[0-9A-Fa-f]{2})+")
_SCHEME = re.compile(r"([a-z]+)(?:\+\w+)?$")
# This computer, a container's name with no domain, or a name that is reserved for local use.
_DEVELOPMENT_HOST = re.compile(
    r"(?:[A-Za-z][\w-]{0,62}|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|host\.docker\.internal"
    r"|[\w-]{1,63}\.(?:localhost|test))(?![\w-]|\.\w)"
)

_PATH = re.compile(r"[~.]+/|/?[a-z]{3,}/")
_CALL = re.compile(r"[\w.]+\(")
_NEXT_PARAMETER = re.compile(r"&[\w-]+$")
UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
PUBLIC_ID = re.compile(r"Qm[A-Za-z0-9]{44}|baf[a-z2-7]{50,}|0x[0-9a-fA-F]{40}")
COMMIT = re.compile(r"[0-9a-f]{7,12}|[0-9a-f]{40}")
COMMIT_WORD = re.compile(r"\b(?:commit|sha\b|rev\b|revert|fixed|merged)", re.IGNORECASE)
# Tokens that grant nothing: cursors, .NET assembly names and the addresses of README badges.
_HARMLESS_KIND = re.compile(
    r"(?:page|next|starting|continuation|idempotency|sync|publickey|\.svg\?)[ _-]?$", re.IGNORECASE
)
_OPTIONS_FOR_IDS = ("--signing-key ", "--client-token ")  # of GPG's key, and of a request to AWS
GPG_KEY_ID = re.compile(r"(?:0x)?(?:[0-9A-F]{8}|[0-9A-F]{16}|[0-9A-F]{40})!?", re.IGNORECASE)
_OF_GPG = re.compile(r"signingkey|gpg|pgp|gnupg|keyserver|apt-key|recv-key", re.IGNORECASE)
_OF_SIGNING = re.compile(r"sign(?:ing)?[ _-]?key|default-key", re.IGNORECASE)


def is_gpg_key_id(value: str, lead: str) -> bool:
    """A key's id or fingerprint is public. GPG prints it in capitals."""
    if not GPG_KEY_ID.fullmatch(value) or "pass" in lead.lower():
        return False
    is_printed = value.removeprefix("0x").isupper()
    return bool(_OF_GPG.search(lead) or (is_printed and _OF_SIGNING.search(lead)))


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
    if _is_default_account(match, password):
        return False
    # A later `@` may belong to an address that follows the URL.
    password = password.partition("@")[0] or password
    if _TEMPLATE.fullmatch(password) or is_word_for_password(password):
        return False
    return bool(_STAND_IN_WORDS.sub("", password))


def _is_default_account(match: re.Match[str], password: str) -> bool:
    """On a development server, a password may just repeat the user, the host or the scheme."""
    host = _DEVELOPMENT_HOST.match(match.string, match.end())
    if not host:
        return False
    scheme = _SCHEME.search(_before(match))
    names = [_lead(match).strip(":/"), host[0]]
    names += [scheme[1], scheme[1].removesuffix("ql")] if scheme else []
    is_local = host[0] in ("localhost", "127.0.0.1")
    return password in names and (is_local or not looks_random(password))


def is_word_for_password(password: str) -> bool:
    word = _ESCAPES.sub(
        lambda run: bytes.fromhex(run[0].replace("%", "")).decode(errors="replace"), password
    ).lower()
    readings = {word, _POSSESSIVE.sub("", word)}
    return any(one.replace("-", " ") in _LABELS or one in _LABELS for one in readings)


def _is_assigned_secret(match: re.Match[str]) -> bool:
    lead = _lead(match).lower()
    is_paging = lead.startswith("--") and _HARMLESS_KIND.search(lead.partition("token")[0])
    if is_paging or lead.startswith(_OPTIONS_FOR_IDS):
        return False
    value = _NEXT_PARAMETER.sub("", match[1]) if _after(match).startswith("=") else match[1]
    value = value.rstrip(".)")
    quoted = lead.endswith(('"', "'"))
    if _TEMPLATE.fullmatch(value) or _PATH.match(value) or PUBLIC_ID.fullmatch(value):
        return False
    if lead.endswith(">") and "=" not in lead and not _after(match).lstrip("=").startswith("</"):
        return False  # What came before is a placeholder, and not an XML element's tag.
    if (not quoted and _CALL.match(value)) or is_gpg_key_id(value, _before(match) + lead):
        return False
    # These words also name things that are not credentials, and end sentences before a colon.
    vague = lead.startswith(("token", "secret", "credential")) and "key" not in lead
    if UUID.fullmatch(value):
        return not vague and len(set(value)) > 5
    if vague and _HARMLESS_KIND.search(_before(match)):
        return False
    in_prose = not quoted and "=" not in lead
    around = f"{_before(match)} {_after(match)}"
    if in_prose and COMMIT.fullmatch(value) and COMMIT_WORD.search(around):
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
