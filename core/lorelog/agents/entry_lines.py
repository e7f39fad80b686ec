"""An entry as one line for a model, with all its marks. Tools' replies and hooks both use it."""

from collections.abc import Sequence

from lorelog.agents import wording
from lorelog.base.times import now_us, to_us
from lorelog.entries.entry import DocumentExcerpt, Entry, Hit

LISTED_CHARS = 1_200


def line(entry: Entry, *, placed: bool = False, doubts: Sequence[str] = ()) -> str:
    """`placed` names the entry's repository."""
    cut = " (cut short; get has it all)" * (len(entry.text) > LISTED_CHARS)
    return line_with(entry, entry.text[:LISTED_CHARS], placed=placed, doubts=doubts) + cut


def line_with(entry: Entry, text: str, *, placed: bool, doubts: Sequence[str] = ()) -> str:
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


def section_line(excerpt: DocumentExcerpt) -> str:
    about = f"from the {excerpt.layer} instructions in {wording.quoted(excerpt.path)}"
    return f"- excerpt ({about}{', weak match' * excerpt.is_weak}): {wording.quoted(excerpt.text)}"


def doubts_about(hit: Hit) -> list[str]:
    if hit.possibly_outdated_by:
        return [wording.outdated_note(hit.possibly_outdated_by)]
    return ["weak match"] * hit.is_weak
