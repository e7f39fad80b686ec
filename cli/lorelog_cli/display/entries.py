"""Entries, hits and histories."""

import json
from collections.abc import Iterable, Sequence
from textwrap import indent
from typing import TYPE_CHECKING

from lorelog import DocumentExcerpt, Entry, Excerpt, Hit, Hits, Version
from lorelog_cli.display import teams
from lorelog_cli.display.text import SHORT_ID_CHARS, clipped, fields, local_time, plain, short

if TYPE_CHECKING:
    from lorelog import Retirement

_MARGIN = " " * (SHORT_ID_CHARS + 2)
_LISTED_CHARS = 200
_RECALLED_CHARS = 2000


def remembered(entry: Entry) -> str:
    audience = "for you only" if entry.scope == "me" else f"for the {entry.scope}"
    if entry.team:
        audience += f" {entry.team}" if entry.scope == "team" else teams.in_team([entry])
    place = f"in {entry.repo}" if entry.repo else "globally"
    until = f", until {local_time(entry.expires_at)}" if entry.expires_at else ""
    return f"Remembered {short(entry.id)} {audience}, {place}{until}."


def listing(entries: Iterable[Entry]) -> str:
    return "\n".join(_summary(entry, _one_line(entry.text)) for entry in entries)


def hits(found: Hits, *, explain: bool) -> str:
    shown = found.with_excerpts()
    return "\n".join(_hit(one, explain) if isinstance(one, Hit) else _excerpt(one) for one in shown)


def excerpt_as_json(excerpt: Excerpt) -> dict[str, object]:
    data = vars(excerpt)
    return {"excerpt": True, "scope": None if data.get("layer") == "project" else "me", **data}


def whole(entry: Entry, *more: tuple[str, object]) -> str:
    details = fields(
        [
            ("id", entry.id),
            ("scope", entry.scope),
            ("author", f"{entry.author} on {entry.device}"),
            ("edited by", ", ".join(entry.editors)),
            ("created", local_time(entry.created_at)),
            ("changed", entry.updated_at != entry.created_at and local_time(entry.updated_at)),
            ("repository", entry.repo),
            ("namespace", entry.namespace),
            ("agent", entry.agent),
            ("session", entry.session),
            ("tags", ", ".join(entry.tags)),
            ("metadata", entry.metadata and json.dumps(entry.metadata, ensure_ascii=False)),
            ("source", entry.source),
            ("paths", ", ".join(entry.paths)),
            ("confirmed", entry.confirmed and "yes"),
            ("pinned", entry.pinned and "yes"),
            ("expires", entry.expires_at and local_time(entry.expires_at)),
            *more,
        ]
    )
    return "\n\n".join(filter(None, (entry.text, _warnings(entry), details)))


def history(versions: Sequence[Version]) -> str:
    blocks = []
    for version in versions:
        facts = [local_time(version.written_at), f"{version.author} on {version.device}"]
        facts += [f"#{tag}" for tag in version.tags] + ["pinned"] * version.pinned
        facts += ["from before it was shared"] * (version.scope != versions[-1].scope)
        blocks.append(f"{short(version.id)}  {' · '.join(facts)}\n{indent(version.text, _MARGIN)}")
    return "\n".join(blocks)


def _hit(hit: Hit, explain: bool) -> str:
    lines = [_summary(hit.entry, clipped(hit.entry.text, _RECALLED_CHARS))]
    if hit.possibly_outdated_by:
        lines.append(f"{_MARGIN}Possibly outdated by {short(hit.possibly_outdated_by)}")
    elif hit.is_weak:
        lines.append(f"{_MARGIN}Weak match")
    if explain:
        parts = " + ".join(f"{value:.3f} {name}" for name, value in hit.parts.items())
        lines.append(f"{_MARGIN}score {hit.score:.3f} = {parts}")
        lines.append(f"{_MARGIN}confidence {hit.confidence:.2f}")
    return "\n".join(lines)


def _excerpt(excerpt: Excerpt) -> str:
    if isinstance(excerpt, DocumentExcerpt):
        place = excerpt.file if excerpt.layer == "project" else excerpt.path
        origin = plain(f"{excerpt.layer} instructions · {place}", one_line=True)
        origin += "\nWeak match" * excerpt.is_weak
    else:
        when = local_time(excerpt.created_at)
        origin = (
            f"excerpt of a {excerpt.role} · {excerpt.agent} · {when} · session {excerpt.session}"
        )
    text = indent(f"{excerpt.text}\n{origin}", _MARGIN)
    return f"{'(excerpt)':<{len(_MARGIN)}}{text.lstrip()}"


def _summary(entry: Entry, text: str) -> str:
    author = entry.author + f", edited by {' and '.join(entry.editors)}" * bool(entry.editors)
    author += f" with {entry.last_agent}" * bool(entry.last_agent)
    facts = [entry.scope, author, local_time(entry.updated_at)[:10]]
    facts += filter(None, (entry.repo, " ".join(f"#{tag}" for tag in entry.tags)))
    facts += [f"namespace {entry.namespace}"] if entry.namespace else []
    facts += ["pinned"] * entry.pinned + ["confirmed"] * entry.confirmed
    rest = indent(
        "\n".join(filter(None, (text, _warnings(entry), " · ".join(facts)))).lstrip(), _MARGIN
    )
    return f"{short(entry.id)}  {rest.lstrip()}"


def _warnings(entry: Entry) -> str:
    """Whatever a reader must know before relying on the entry."""
    lines = [_claims(entry), *(_retirement(entry, one) for one in entry.retirements)]
    if entry.disputed:
        id = short(entry.id)
        lines.append(f"`lorelog retire {id}` agrees, and `lorelog confirm {id}` keeps it.")
    for path in entry.missing_paths:
        new = entry.renamed_paths.get(path)
        missing = f"Missing here: {path}" + f", renamed to {new}" * bool(new)
        lines.append(plain(missing, one_line=True))
    return "\n".join(filter(None, lines))


def _retirement(entry: Entry, one: Retirement) -> str:
    who = f"{one.author}'s agent {one.agent}" if one.agent else one.author
    line = f"{'Retired' if entry.retired else 'Disputed'} by {who}, {local_time(one.at)[:10]}"
    line += f": {_one_line(one.reason)}" if one.reason else ""
    if one.replaced_by:
        text = _one_line(one.proposed_text) if one.proposed_text else "(no longer here)"
        lead = "replaced by" if entry.retired else "proposed instead"
        line += f"\n  {lead} {short(one.replaced_by)}: {text}"
    return line


def _one_line(text: str) -> str:
    return clipped(" ".join(text.split()), _LISTED_CHARS)


def _claims(entry: Entry) -> str:
    if not entry.conflicts:
        return ""
    claims = (
        f"  {claim.author} on {claim.device}: {clipped(claim.text, _LISTED_CHARS)}"
        for conflict in entry.conflicts
        for claim in conflict
    )
    return "\n".join((f"Contested; `lorelog edit {short(entry.id)} TEXT` settles it:", *claims))
