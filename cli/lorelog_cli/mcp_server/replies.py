"""Replies to a model. Each fits a budget, and shows stored text as attributed data."""

from collections.abc import Iterable, Sequence

from lorelog import DocumentExcerpt, Entry, Excerpt, Hit, Hits, Status, limits
from lorelog.agents import wording
from lorelog.agents.entry_lines import LISTED_CHARS, doubts_about, line, line_with, section_line
from lorelog.base.times import now_us, to_us
from lorelog_cli.display import network


def found(hits: Hits, *, placed: bool = False) -> str:
    """`placed` names each entry's repository, for a search of them all."""
    found = hits.with_excerpts()
    lines = [
        line(one.entry, placed=placed, doubts=doubts_about(one))
        if isinstance(one, Hit)
        else _excerpt(one)
        for one in found
    ]
    notice = [f"Note: {hits.notice}."] if hits.notice else []
    judged = [one for one in found if isinstance(one, Hit | DocumentExcerpt)]
    if judged and all(one.is_weak for one in judged):
        notice.append("Every match is weak, so the answer may not be in memory.")
    return "\n".join([_within_budget(lines, "Nothing relevant is remembered."), *notice])


def related(new: Entry, others: Sequence[Entry]) -> str:
    return (
        f"It may repeat or outdate a similar entry. {_within_budget(list(map(line, others)), '')}\n"
        f'For each that it does, call retire with replaced_by "{new.id[: wording.ID_CHARS]}". '
        "Leave those that still hold."
    )


def listed(entries: Iterable[Entry], *, placed: bool = False) -> str:
    return _within_budget([line(entry, placed=placed) for entry in entries], "No entry matches.")


def whole(entry: Entry, offset: int) -> str:
    """A text that is too long for one reply comes a part at a time."""
    text = entry.text[offset:]
    while wording.tokens(wording.quoted(text)) > limits.REPLY_TOKENS * 0.8:
        text = text[: len(text) * 3 // 4]
    lines = [wording.QUOTED_IS_DATA, line_with(entry, text, placed=True)]
    reasons = (one.reason for one in entry.retirements[-3:] if one.reason and entry.retired)
    lines += (f"Retired because {wording.quoted(reason[:200])}" for reason in reasons)
    if entry.metadata:
        lines.append(f"Metadata: {wording.quoted(str(entry.metadata)[:LISTED_CHARS])}")
    for claim in (claim for conflict in entry.conflicts[:3] for claim in conflict[:3]):
        lines.append(f"{wording.quoted(claim.author)} wrote {wording.quoted(claim.text[:200])}")
    if (end := offset + len(text)) < len(entry.text):
        lines.append(f"The text goes on; call get with offset {end}.")
    return "\n".join(lines)


def status(state: Status) -> str:
    text = network.status(state)
    return text[: limits.REPLY_TOKENS * 3]


def _excerpt(excerpt: Excerpt) -> str:
    if isinstance(excerpt, DocumentExcerpt):
        return section_line(excerpt)
    when = wording.age(to_us(excerpt.created_at, 0), now_us())
    session = wording.quoted(str(excerpt.session)[: wording.ID_CHARS])
    about = f"from a {excerpt.role} in {excerpt.agent} session {session}, {when}; not a saved fact"
    return f"- excerpt ({about}): {wording.quoted(excerpt.text)}"


def _within_budget(lines: Sequence[str], if_none: str) -> str:
    shown, budget = [wording.QUOTED_IS_DATA], float(limits.REPLY_TOKENS)
    for count, one in enumerate(lines):
        budget -= wording.tokens(one)
        if budget < 0 and count:
            shown.append(f"{len(lines) - count} more did not fit; narrow the request.")
            break
        shown.append(one)
    return "\n".join(shown) if lines else if_none
