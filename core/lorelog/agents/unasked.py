"""Of the facts that bear on an event, those that a context gets: the new ones, within its budget.

Hooks import this, so it imports little.
"""

from collections import namedtuple

from lorelog import limits
from lorelog.agents import wording

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from lorelog.sessions.contexts import SessionState

PROMPT, TASK, FILE, FAILURE = "prompt", "task", "file", "failure"

# `cue` is one of the four above, and `file` is None unless the cue is one.
Offer = namedtuple("Offer", "id changed_us cue file line origin", defaults=[None])
# Of an offer from a document. `files` have its text, each with whether it says it always applies.
# `layer` is None unless the memory block draws on the document, and `is_governing` says that it is
# offered because it governs the cue's file.
Origin = namedtuple("Origin", "files layer section changed_us is_governing")

_OPENING = f"From Lorelog, the long-term memory. {wording.QUOTED_IS_DATA}"
_HEADINGS = {
    PROMPT: "Facts that may bear on this prompt:",
    TASK: "Facts that may bear on this task:",
    FAILURE: "A fact that may explain this failure:",
}


def unread(
    state: SessionState, subagent: str, offers: Iterable[Offer], agent: str, folder: str | None
) -> list[Offer]:
    """Without the sections that the host has loaded by itself or the memory block has given."""
    had, kept, for_text = state.facts.setdefault(subagent, {}), [], 0
    for offer in offers:
        if offer.origin and _has_read(had, offer, agent, folder):
            continue
        for_text += bool(offer.origin and offer.cue != FILE)
        if not offer.origin or offer.cue == FILE or for_text <= limits.MAX_SECTIONS_FOR_TEXT:
            kept.append(offer)
    return kept


def take(
    state: SessionState, subagent: str, offers: Iterable[Offer], room_bytes: int
) -> tuple[list[Offer], str]:
    """Returns the offers that are now marked as given, and the text that gives them."""
    had, spent = state.facts.setdefault(subagent, {}), state.tokens.get(subagent, 0)
    taken: list[Offer] = []
    for offer in offers:
        text, is_file = _text([*taken, offer]), offer.cue == FILE
        if is_file and sum(one.cue == FILE for one in taken) >= limits.MAX_FACTS_FOR_FILES:
            continue
        budget = limits.UNASKED_FILE_TOKENS if is_file else limits.UNASKED_TOKENS
        fits = spent + wording.tokens(text) <= budget and size(text) <= room_bytes
        if fits and had.get(offer.id) != offer.changed_us:
            had[offer.id] = offer.changed_us
            taken.append(offer)
    text = _text(taken) if taken else ""
    state.tokens[subagent] = spent + wording.tokens(text)
    return taken, text


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _has_read(had: dict[str, int], offer: Offer, agent: str, folder: str | None) -> bool:
    from lorelog.agents import host_instructions, instruction_block

    origin, whole = Origin._make(offer.origin), offer.id.rpartition(":")[0] + ":all"
    if whole in had or instruction_block.is_in(had, *origin[1:4]):
        return True
    for file, always in origin.files:
        is_for_file = origin.is_governing
        if host_instructions.has_loaded(
            agent, folder, file, always_applies=always, is_for_file=is_for_file
        ):
            if is_for_file:  # Later cues do not show that the host has loaded it.
                had[whole] = 0
            return True
    return False


def _text(offers: list[Offer]) -> str:
    lines: dict[str, list[str]] = {}
    for offer in offers:
        heading = _HEADINGS.get(offer.cue) or f"Facts tied to {wording.quoted(offer.file)}:"
        lines.setdefault(heading, [heading]).append(offer.line)
    return "\n".join([_OPENING, *(line for group in lines.values() for line in group)])
