"""The subject of a fact, which is a key for what the fact is about.

A new fact replaces the one with the same subject, so a wrong match would destroy a true fact. In
doubt there is no subject. Only grammar and a few abbreviations are normalised, and
every other word counts, in its order.
"""

import re

from lorelog.extraction.facts import ProjectKind
from lorelog.extraction.project.vocabulary import (
    ATTRIBUTE,
    BOUND,
    DURATION,
    ENVIRONMENT,
    LANGUAGE,
    MILESTONE,
    SIZE,
)
from lorelog.extraction.vocabulary import one_of

_SAME = {
    "prod": "production",
    "db": "database",
    "maximum": "max",
    "minimum": "min",
    "cert": "certificate",
    "launches": "launch",
    "ships": "release",
    "begins": "starts",
}
_SILENT = {"the", "our", "current"}
# Any service may have these, so they do not say which one is meant.
_COMMON_PART = one_of("""
    default docs runbook dashboard worker queue cache connection connect request retry job read
    write idle rate memory cpu log database server client
""")
_GENERIC = re.compile(rf"(?:(?:{ATTRIBUTE}|{MILESTONE}|{_COMMON_PART})(?: |$))+")
_NEW_VALUE = re.compile(rf"^new (?=(?:{ENVIRONMENT} )?(?:{ATTRIBUTE}|{MILESTONE})(?: date)?$)")
_ENVIRONMENT = re.compile(rf"\b{ENVIRONMENT}\b")
# One tool does not displace another here: a back end uses a language, a database and more.
_MANY_TOOLS = re.compile(
    one_of(rf"""
        {ENVIRONMENT} back.?end front.?end apps? api services? project platform stack everything
        infra(?:structure)? billing payments orders checkout analytics reporting
        mobile web(?:site)? tests? testing mvp v\d+ work stuff things
    """)
    + "$"
)


def words_of(name: str) -> list[str]:
    """Widest first: "the port of prod's DB" gives production, database, port."""
    plain = re.sub(r"['\u2019]s\b|[`\"“”]|[.,;:!?](?!\S)", "", name.casefold())
    parts = reversed(re.split(r" (?:of|for|in|on) ", plain))
    return [_SAME.get(word, word) for part in parts for word in part.split() if word not in _SILENT]


def subject_of(kind: ProjectKind, names: list[str], value: str, context: str) -> str | None:
    """`names` run from the widest to the narrowest. `context` is the turn's other, unread words."""
    name = _NEW_VALUE.sub("", " ".join(word for one in names for word in words_of(one)))
    if _depends_on(context, kind, name) or (kind == "decision" and _MANY_TOOLS.search(name)):
        return None
    if kind == "date":
        name = re.sub(r"(?<=\w) date$", "", name)
    elif kind == "decision" and re.fullmatch(LANGUAGE, value):
        name += " language"
    elif kind == "setting" and re.search(rf"\b{BOUND}\b", name):
        name += _measure(value)
    return f"{kind}:{name}"


def _depends_on(context: str, kind: ProjectKind, name: str) -> bool:
    """In "Redis is slow. The timeout is 5 s", the name does not say whose timeout it is."""
    if _GENERIC.fullmatch(name):
        return bool(context)
    names_a_scope = ":" in context or _ENVIRONMENT.search(context)
    return kind == "setting" and bool(names_a_scope) and not _ENVIRONMENT.search(name)


def _measure(value: str) -> str:
    """One thing can have a limit of 10 MB, a limit of 5 files and a limit of 100 a day."""
    if re.search(DURATION, value):
        return " (time)"
    if re.search(SIZE, value):
        return " (size)"
    unit = re.sub(r"^\S*\d[km]?\b ?", "", re.sub(r"/| an? ", " per ", value))
    unit = re.sub(r"\b(min|s)$", lambda short: {"min": "minute", "s": "second"}[short[0]], unit)
    return f" ({unit})" if unit else ""
