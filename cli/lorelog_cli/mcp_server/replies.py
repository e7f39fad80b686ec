"""Replies to a model. Each fits a budget, and shows stored text as attributed data."""

from collections.abc import Iterable, Sequence

from lorelog import Entry, Excerpt, Hit, Hits, Status, limits
from lorelog.agents import wording
from lorelog.agents.instruction_search import InstructionExcerpt
from lorelog.base.times import now_us, to_us
from lorelog_cli.display import network

_LISTED_CHARS = 1_200


def found(hits: Hits, *, placed: bool = False) -> str:
    """`placed` names each entry's repository, for a search of them all."""
    lines = [line(hit.entry, placed=placed, doubts=_doubts(hit)) for hit in hits]
    lines += map(_excerpt, hits.excerpts)
    notice = [f"Note: {hits.notice}."] if hits.notice else []
    if hits and all(hit.is_weak for hit in hits):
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
    lines = [wording.QUOTED_IS_DATA, _line_with(entry, text, placed=True)]
    reasons = (one.reason for one in entry.retirements[-3:] if one.reason and entry.retired)
    lines += (f"Retired because {wording.quoted(reason[:200])}" for reason in reasons)
    if entry.metadata:
        lines.append(f"Metadata: {wording.quoted(str(entry.metadata)[:_LISTED_CHARS])}")
    for claim in (claim for conflict in entry.conflicts[:3] for claim in conflict[:3]):
        lines.append(f"{wording.quoted(claim.author)} wrote {wording.quoted(claim.text[:200])}")
    if (end := offset + len(text)) < len(entry.text):
        lines.append(f"The text goes on; call get with offset {end}.")
    return "\n".join(lines)


def status(state: Status) -> str:
    text = network.status(state)
    return text[: limits.REPLY_TOKENS * 3]


def line(entry: Entry, *, placed: bool = False, doubts: Sequence[str] = ()) -> str:
    cut = " (cut short; get has it all)" * (len(entry.text) > _LISTED_CHARS)
    return _line_with(entry, entry.text[:_LISTED_CHARS], placed=placed, doubts=doubts) + cut


def _line_with(entry: Entry, text: str, *, placed: bool, doubts: Sequence[str] = ()) -> str:
    notes = wording.notes_for(list(entry.editors), pinned=entry.pinned, contested=entry.contested)
    notes.append(wording.trust(by_agent=bool(entry.last_agent), confirmed=entry.confirmed))
    if entry.retired:
        successors = " and ".join(id[: wording.ID_CHARS] for id in entry.replaced_by)
        notes.append(
            "retired: it no longer holds" + f" and is replaced by {successors}" * bool(successors)
        )
    else:
        notes += wording.dispute_notes([(r.reason, r.proposed_text) for r in entry.retirements])
    notes += wording.file_notes(entry.missing_paths, entry.renamed_paths)
    notes += doubts
    if placed and entry.repo:
        notes.append(f"in {wording.quoted(entry.repo)}")
    notes += [f"tags {wording.quoted(', '.join(entry.tags)[:200])}"] * bool(entry.tags)
    when = wording.age(to_us(entry.updated_at, 0), now_us())
    return wording.fact_line(entry.id, entry.scope, entry.author, when, notes, text)


def _doubts(hit: Hit) -> list[str]:
    if hit.possibly_outdated_by:
        return [f"possibly outdated by {hit.possibly_outdated_by[: wording.ID_CHARS]}"]
    return ["weak match"] * hit.is_weak


def _excerpt(excerpt: Excerpt) -> str:
    if isinstance(excerpt, InstructionExcerpt):
        about = f"from the {excerpt.layer} instructions in {wording.quoted(excerpt.path)}"
        return f"- excerpt ({about}): {wording.quoted(excerpt.text)}"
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
