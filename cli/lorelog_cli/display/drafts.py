"""Drafts, as cards."""

import json
from datetime import datetime
from textwrap import indent
from typing import TYPE_CHECKING, Any

from lorelog_cli.display.text import clipped, local_time, short

if TYPE_CHECKING:
    from lorelog.drafts.draft import Draft

_SHOWN_CHARS = 2000
_QUOTED_CHARS = 200
_PROVENANCE = ("agent", "session", "created_at", "scope")
_LABELS = {
    "expires_at": "expires",
    "replaced_by": "replaced by",
    "repo": "repository",
    "unpath": "paths to remove",
    "untag": "tags to remove",
}
_SUGGESTED = {
    "agent": "{} suggests",
    "plugin": "{} suggests",
    "prompt": "you asked {} to remember",
    "extraction": "found in what you told {}",
    "lesson": "a lesson from your sessions",
    "workspace": "a lesson from your uploads, for your own part of the workspace",
}


def title(draft: Draft) -> str:
    who = draft.agent or ("a plugin" if draft.source == "plugin" else "an agent")
    if draft.entry is None:
        audience = ", for the team" * (draft.details.get("scope") == "team")
        return _SUGGESTED[draft.source].format(who) + audience
    who = "the memory file" if draft.source == "file" else who
    return f"{who} asks to {draft.kind} {short(draft.entry.id)} by {draft.entry.author}"


def card(draft: Draft) -> str:
    lines = [f"now: {clipped(draft.entry.text, _SHOWN_CHARS)}"] if draft.entry else []
    if draft.text:
        lines.append("new: " * bool(draft.entry) + clipped(draft.text, _SHOWN_CHARS))
    lines += (f"{name}: {value}" for name, value in settings(draft).items())
    quotes = (one.quote for one in draft.evidence if one.quote != draft.text)
    lines += (f"> {clipped(' '.join(quote.split()), _QUOTED_CHARS)}" for quote in quotes)
    lines += ["The entry has changed since."] * draft.is_stale
    return f"{short(draft.id)}  {title(draft)}\n" + indent("\n".join(lines), "    ")


def settings(draft: Draft) -> dict[str, str]:
    """What approving would set besides the text."""
    # In an edit, unpinning, ending an expiry and making it global are changes too.
    cleared = [("pinned", False), ("expires_at", None), ("repo", None)] if draft.entry else []
    return {
        _LABELS.get(name, name): _spelled(name, value)
        for name, value in draft.details.items()
        if name not in _PROVENANCE and (value or (name, value) in cleared)
    }


def waiting(draft: Draft | None) -> str:
    """What an agent hears when its write has become a draft."""
    if draft is None:
        return "Not saved: it is remembered already, or the user has dismissed it before."
    return (
        f"This {draft.kind if draft.entry else 'memory'} needs the user's consent, and waits for "
        f"them to confirm it with `lorelog approve {short(draft.id)}`."
    )


def _spelled(name: str, value: Any) -> str:
    match name, value:
        case _, None | False:
            return {"expires_at": "never", "repo": "global"}.get(name, "no")
        case _, True:
            return "yes"
        case "expires_at", _:
            return local_time(datetime.fromisoformat(value))
        case "replaces", _:
            return ", ".join(map(short, value))
        case "replaced_by", _:
            return short(value)
        case _, dict():
            return json.dumps(value, ensure_ascii=False)
    return ", ".join(value) if isinstance(value, list) else str(value)
