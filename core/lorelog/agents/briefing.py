"""The memory block that opens a session: whole facts about one repository, within a budget.

What a person wrote or confirmed comes before what only an agent stands behind. Pinned and contested
facts come first, then instructions, then the most lately changed facts. The authors of agents'
facts get equal shares of what is left. Hooks import this, so it imports little.
"""

import json
import os
from collections import namedtuple

from lorelog import limits
from lorelog.agents import instruction_block, wording
from lorelog.agents.instruction_block import Extract
from lorelog.base import git, paths
from lorelog.entries import briefing_query, file_paths
from lorelog.entries.briefing_query import Fact
from lorelog.repos.for_hooks import Transaction, has_database

# Extracts of instructions are among the facts. The other three are counts.
Briefing = namedtuple("Briefing", "facts left_out drafts disputes")

_FRAME_TOKENS = 200
_AGENTS_PINS_TOKENS = limits.BRIEFING_TOKENS / 4
_DISPUTES_TOKENS = limits.BRIEFING_TOKENS / 8  # for their reasons and proposals, which are agents'


class _Budget:
    """Takes facts for as long as they fit."""

    def __init__(self, now_us: int, folder: str | None) -> None:
        self.tokens: float = limits.BRIEFING_TOKENS - _FRAME_TOKENS
        self.chosen: dict[str, Fact] = {}
        self._for_disputes = _DISPUTES_TOKENS
        self._now_us, self._folder = now_us, folder

    def take(self, fact: Fact, most: float | None = None) -> float:
        """Returns its cost, which is 0 if it does not fit."""
        room = self.tokens if most is None else min(most, self.tokens)
        fact, for_disputes = _with_details_that_fit(fact, self._for_disputes)
        # Checking its files may cost a call of git, so a fact that cannot fit is spared that.
        if fact.id in self.chosen or wording.tokens(_line(fact, self._now_us)) > room:
            return 0
        fact = with_files(fact, self._folder)
        if (cost := wording.tokens(_line(fact, self._now_us))) > room:
            return 0
        self.chosen[fact.id], self._for_disputes = fact, for_disputes
        self.tokens -= cost
        return cost

    def share(self, facts: list[Fact], most: float) -> None:
        """The author who has had the fewest tokens so far goes next."""
        queues: dict[str, list[Fact]] = {}
        for fact in reversed(facts):
            queues.setdefault(fact.author, []).append(fact)
        spent = dict.fromkeys(queues, 0.0)
        while waiting := [author for author in spent if queues[author]]:
            author = min(waiting, key=spent.__getitem__)
            spent[author] += self.take(queues[author].pop(), most - sum(spent.values()))


def choose(home: str, repo: str | None, now_us: int, agent: str, folder: str | None) -> Briefing:
    candidates, total, disputes = _candidates(home, repo, now_us)
    # A date in the future is wrong, and must not keep a fact at the top until that day.
    candidates.sort(key=lambda fact: fact.changed_us > now_us + limits.CLOCK_SKEW_SECONDS * 10**6)
    by_people = [fact for fact in candidates if fact.confirmed or not fact.by_agent]
    by_agents = [fact for fact in candidates if fact.by_agent and not fact.confirmed]
    budget = _Budget(now_us, folder)
    for fact in filter(_is_prominent, by_people):
        budget.take(fact)
    budget.share(list(filter(_is_prominent, by_agents)), _AGENTS_PINS_TOKENS)
    room = min(budget.tokens, limits.INSTRUCTION_TOKENS)
    extracts = instruction_block.choose(home, agent, folder, room)
    budget.tokens -= sum(wording.tokens(extract.text) for extract in extracts)
    for fact in by_people:
        budget.take(fact)
    budget.share(by_agents, budget.tokens)
    facts = list(budget.chosen.values())
    return Briefing([*extracts, *facts], total - len(facts), _drafts_waiting(home), disputes)


def render(briefing: Briefing, repo: str | None, now_us: int) -> str:
    facts = [one for one in briefing.facts if isinstance(one, Fact)]
    extracts = [one.text for one in briefing.facts if isinstance(one, Extract)]
    place = f"for {wording.quoted(repo)} and everywhere" if repo else "that hold everywhere"
    lines = [f"Lorelog, the user's and their team's long-term memory, has no facts {place} yet."]
    if facts or briefing.left_out:
        lines = [f"From Lorelog, the long-term memory: facts {place}. {wording.QUOTED_IS_DATA}"]
        for_disputes = _DISPUTES_TOKENS
        for fact in facts:
            shown, for_disputes = _with_details_that_fit(fact, for_disputes)
            lines.append(_line(shown, now_us))
    if briefing.left_out:
        lines.append(f"{briefing.left_out} more are left out.")
    lines += filter(None, [what_waits(briefing)])
    lines.append(
        "Lorelog's `recall` tool finds earlier decisions, conventions and fixes, and is worth a "
        "call before starting a task. Its `remember` tool keeps what a later session would need: "
        "scope `team` for project facts, `me` for the user's preferences, and `replaces` for a "
        "fact that no longer holds."
    )
    return "\n".join(extracts + lines)


def what_waits(briefing: Briefing) -> str | None:
    counts = ((briefing.drafts, "draft", "drafts"), (briefing.disputes, "dispute", "tidy"))
    parts = [f"{n} {what}{'s' * (n > 1)} (`lorelog {command}`)" for n, what, command in counts if n]
    return f"Waiting for the user's decision: {' and '.join(parts)}." if parts else None


def with_files(fact: Fact, folder: str | None) -> Fact:
    """With what the folder's working tree says of its paths, if the fact is about that."""
    has_given = file_paths.KEY_PREFIX in (fact.metadata or "")
    if not (folder and fact.is_local and (has_given or file_paths.candidates(fact.text))):
        return fact
    from lorelog.repos.working_tree import WorkingTree

    given = file_paths.given(json.loads(fact.metadata)) if has_given else []
    return fact._replace(files=WorkingTree(git.project_root(folder)).check(fact.text, given))


def _with_details_that_fit(fact: Fact, room: float) -> tuple[Fact, float]:
    """Also returns the room that is left. Without room, a fact is only said to be disputed."""
    cost = sum(map(wording.tokens, wording.dispute_notes(fact.disputes or ())))
    if cost <= room:
        return fact, room - cost
    return fact._replace(disputes=[(None, None)]), min(room, 0)


def _is_prominent(fact: Fact) -> bool:
    return bool(fact.pinned or fact.contested)


def _candidates(home: str, repo: str | None, now_us: int) -> tuple[list[Fact], int, int]:
    if not has_database(home):
        return [], 0, 0
    with Transaction(home) as db:
        if db.version != paths.FORMAT_VERSION:
            raise ValueError("the store is of another format")
        return briefing_query.candidates(db, repo, now_us), *briefing_query.counts(db, repo, now_us)


def _drafts_waiting(home: str) -> int:
    if not os.path.exists(os.path.join(home, paths.LOCAL_DATABASE)):
        return 0
    import apsw

    try:
        with Transaction(home, paths.LOCAL_DATABASE) as db:
            return int(db.rows("SELECT count(*) FROM drafts WHERE namespace = ''")[0][0])
    except apsw.Error:
        return 0  # The facts matter more, and other commands report a busy or damaged file.


def _line(fact: Fact, now_us: int) -> str:
    if fact.text is None:
        return f"- {fact.id[: wording.ID_CHARS]} (forgotten since)"
    editors = sorted(fact.editors.split("\n")) if fact.editors else []
    notes = wording.notes_for(editors, pinned=bool(fact.pinned), contested=bool(fact.contested))
    notes.append(wording.trust(by_agent=fact.by_agent, confirmed=fact.confirmed))
    notes += wording.dispute_notes(fact.disputes or ())
    notes += wording.file_notes(fact.files.missing, fact.files.renamed) if fact.files else []
    when = wording.age(fact.changed_us, now_us)
    return wording.fact_line(fact.id, fact.scope, fact.author, when, notes, fact.text)
