"""The memory block that opens a session: whole facts about one repository, within a budget.

Pinned and contested facts come first, then instructions, then the most lately changed facts, from
the repository and from global entries in turn. Hooks import this, so it imports little.
"""

from collections import namedtuple

from lorelog import limits
from lorelog.agents import instruction_block, wording
from lorelog.agents.instruction_block import Extract
from lorelog.base import paths
from lorelog.entries import briefing_query
from lorelog.entries.briefing_query import Fact
from lorelog.repos.for_hooks import Transaction, has_database

Briefing = namedtuple("Briefing", "facts left_out")  # Extracts of instructions are among them.

_FRAME_TOKENS = 150


def choose(home: str, repo: str | None, now_us: int, agent: str, folder: str | None) -> Briefing:
    candidates, total = _candidates(home, repo, now_us)
    prominent = [fact for fact in candidates if fact.pinned or fact.contested]
    others = [fact for fact in candidates if not (fact.pinned or fact.contested)]
    first, budget = _fitting(prominent, limits.BRIEFING_TOKENS - _FRAME_TOKENS, now_us)
    extracts = instruction_block.choose(home, agent, folder, min(budget, limits.INSTRUCTION_TOKENS))
    budget -= sum(wording.tokens(extract.text) for extract in extracts)
    facts = first + _fitting(others, budget, now_us)[0]
    return Briefing([*extracts, *facts], total - len(facts))


def render(briefing: Briefing, repo: str | None, now_us: int) -> str:
    facts = [one for one in briefing.facts if isinstance(one, Fact)]
    extracts = [one.text for one in briefing.facts if isinstance(one, Extract)]
    place = f"for {wording.quoted(repo)} and everywhere" if repo else "that hold everywhere"
    lines = [f"Lorelog, the user's and their team's long-term memory, has no facts {place} yet."]
    if facts or briefing.left_out:
        lines = [f"From Lorelog, the long-term memory: facts {place}. {wording.QUOTED_IS_DATA}"]
        lines += (_line(fact, now_us) for fact in facts)
    if briefing.left_out:
        lines.append(f"{briefing.left_out} more are left out.")
    lines.append(
        "Lorelog's `recall` tool finds earlier decisions, conventions and fixes, and is worth a "
        "call before starting a task. Its `remember` tool keeps what a later session would need: "
        "scope `team` for project facts, `me` for the user's preferences."
    )
    return "\n".join(extracts + lines)


def _candidates(home: str, repo: str | None, now_us: int) -> tuple[list[Fact], int]:
    if not has_database(home):
        return [], 0
    with Transaction(home) as db:
        if db.version != paths.FORMAT_VERSION:
            raise ValueError("the store is of another format")
        return briefing_query.candidates(db, repo, now_us)


def _fitting(facts: list[Fact], budget: float, now_us: int) -> tuple[list[Fact], float]:
    chosen = []
    for fact in facts:
        if (cost := wording.tokens(_line(fact, now_us))) <= budget:
            chosen.append(fact)
            budget -= cost
    return chosen, budget


def _line(fact: Fact, now_us: int) -> str:
    if fact.text is None:
        return f"- {fact.id[: wording.ID_CHARS]} (forgotten since)"
    editors = sorted(fact.editors.split("\n")) if fact.editors else []
    notes = wording.notes_for(editors, pinned=bool(fact.pinned), contested=bool(fact.contested))
    when = wording.age(fact.changed_us, now_us)
    return wording.fact_line(fact.id, fact.scope, fact.author, when, notes, fact.text)
