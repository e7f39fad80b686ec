"""The memory block that opens a session: whole facts about one repository, within a budget.

What a person wrote or confirmed comes before what only an agent stands behind. Pinned and contested
facts come first, and then instructions. Four kinds of fact share the rest: those about the files
changed on this branch, those often needed, the confirmed, and the latest. The authors of agents'
facts get equal shares of what people's leave. Hooks import this, so it imports little.
"""

import json
from collections import namedtuple

from lorelog import limits
from lorelog.agents import doubts, instruction_block, often_needed, wording
from lorelog.agents.instruction_block import Extract
from lorelog.base import git, paths
from lorelog.base.interleaving import in_turn
from lorelog.entries import briefing_query, file_paths, path_index
from lorelog.entries.briefing_query import Candidates, Fact
from lorelog.repos.for_hooks import Transaction, has_database, local_rows

# Extracts of instructions are among the facts. The other three are counts.
Briefing = namedtuple("Briefing", "facts left_out drafts disputes")

_FRAME_TOKENS = 200
_LEAST_NOTES_TOKENS = 15  # that a line takes besides its text
# Pins must leave this much if people's other facts can use it, and instructions half of it.
_KEPT_TOKENS = limits.BRIEFING_TOKENS / 4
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
        if fact.id in self.chosen or wording.tokens(fact.text) + _LEAST_NOTES_TOKENS > room:
            return 0
        fact, for_disputes = _with_details_that_fit(fact, self._for_disputes)
        # Checking its files may cost a call of git, so a fact that cannot fit is spared that.
        if wording.tokens(_line(fact, self._now_us)) > room:
            return 0
        fact = with_files(fact, self._folder)
        if (cost := wording.tokens(_line(fact, self._now_us))) > room:
            return 0
        self.chosen[fact.id], self._for_disputes = fact, for_disputes
        self.tokens -= cost
        return cost

    def share(self, lists: list[list[Fact]], most: float) -> None:
        """The list that has had the fewest tokens so far goes next.

        At first each is held to an equal part, so that one long fact cannot take the others' room.
        """
        lists = list(filter(None, lists))
        most, spent = min(most, self.tokens), [0.0] * len(lists)
        for part in dict.fromkeys((most / max(len(lists), 1), most)):
            queues = [facts[::-1] for facts in lists]
            while waiting := [index for index, queue in enumerate(queues) if queue]:
                index = min(waiting, key=spent.__getitem__)
                room = min(part - spent[index], most - sum(spent))
                spent[index] += self.take(queues[index].pop(), room)

    def make_room_for_doubts(self) -> None:
        """The facts that were taken last give way to the notes on those that seem outdated."""
        notes = _doubts(list(self.chosen.values()), self._now_us)
        self.tokens -= sum(wording.tokens(f", {note}") for note in notes.values())
        while self.tokens < 0 and self.chosen:
            id, fact = self.chosen.popitem()
            self.tokens += wording.tokens(_line(fact, self._now_us, notes.get(id)))

    def wanted_by(self, facts: list[Fact], most: float) -> float:
        """About how many tokens these would take, up to `most`."""
        total = 0.0
        for fact in {fact.id: fact for fact in facts}.values():
            cost = wording.tokens(_line(fact, self._now_us))
            if (total := total + cost * (cost <= most)) >= most:
                return most
        return total


def choose(
    home: str,
    repo: str | None,
    now_us: int,
    agent: str,
    folder: str | None,
    team: tuple[str, str | None] | None = None,
) -> Briefing:
    """`team` is the home of a second team and its name for the repository, if that is its own."""
    found, total, disputes = _candidates(home, repo, now_us, folder, only_personal=bool(team))
    if team:
        theirs, count, disputed = _candidates(*team, now_us, folder, first=home)
        found = Candidates(*map(in_turn, zip(theirs, found, strict=True)))
        total, disputes = total + count, disputes + disputed
    # A date in the future is wrong, and must not keep a fact at the top until that day.
    latest_us = now_us + limits.CLOCK_SKEW_SECONDS * 10**6
    prominent, *kinds = (sorted(facts, key=lambda f: f.changed_us > latest_us) for facts in found)
    peoples_pins, *peoples = (list(filter(_is_a_persons, facts)) for facts in (prominent, *kinds))
    budget = _Budget(now_us, folder)
    others = [fact for facts in peoples for fact in facts if not (fact.pinned or fact.contested)]
    kept = budget.wanted_by(others, _KEPT_TOKENS)
    budget.tokens -= kept
    budget.share([peoples_pins], budget.tokens)
    budget.share(_agents_by_author([prominent]), _AGENTS_PINS_TOKENS)
    room = min(budget.tokens + kept / 2, limits.INSTRUCTION_TOKENS)
    extracts = instruction_block.choose(home, agent, folder, room)
    budget.tokens += kept - sum(wording.tokens(extract.text) for extract in extracts)
    budget.share(peoples, budget.tokens)
    budget.share([peoples_pins], budget.tokens)
    budget.share(_agents_by_author([*kinds, prominent]), budget.tokens)
    budget.make_room_for_doubts()
    facts = list(budget.chosen.values())
    return Briefing([*extracts, *facts], total - len(facts), _drafts_waiting(home), disputes)


def render(briefing: Briefing, repo: str | None, now_us: int, *, may_write: bool = True) -> str:
    facts = [one for one in briefing.facts if isinstance(one, Fact)]
    extracts = [one.text for one in briefing.facts if isinstance(one, Extract)]
    place = f"for {wording.quoted(repo)} and everywhere" if repo else "that hold everywhere"
    lines = [f"Lorelog, the user's and their team's long-term memory, has no facts {place} yet."]
    if facts or briefing.left_out:
        lines = [f"From Lorelog, the long-term memory: facts {place}. {wording.QUOTED_IS_DATA}"]
        for_disputes, notes = _DISPUTES_TOKENS, _doubts(facts, now_us)
        for fact in facts:
            shown, for_disputes = _with_details_that_fit(fact, for_disputes)
            lines.append(_line(shown, now_us, notes.get(fact.id)))
    if briefing.left_out:
        lines.append(f"{briefing.left_out} more are left out.")
    lines += filter(None, [what_waits(briefing)])
    on_saving = (
        "Its `remember` tool keeps what a later session would need: scope `team` for project "
        "facts, `me` for the user's preferences, and `replaces` for a fact that no longer holds."
        if may_write
        else "The memory is read-only here, so nothing can be saved or changed."
    )
    lines.append(
        "Lorelog's `recall` tool finds earlier decisions, conventions and fixes, and is worth a "
        f"call before starting a task. {on_saving}"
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


def _is_a_persons(fact: Fact) -> bool:
    return bool(fact.confirmed or not fact.by_agent)


def _agents_by_author(kinds: list[list[Fact]]) -> list[list[Fact]]:
    """For each author, their agents' facts of each kind in turn."""
    authors: dict[str, list[list[Fact]]] = {}
    for index, facts in enumerate(kinds):
        for fact in facts:
            if not _is_a_persons(fact):
                authors.setdefault(fact.author, [[] for _ in kinds])[index].append(fact)
    return [in_turn(lists) for lists in authors.values()]


def _candidates(
    home: str,
    repo: str | None,
    now_us: int,
    folder: str | None,
    *,
    only_personal: bool = False,
    first: str | None = None,
) -> tuple[Candidates, int, int]:
    if not has_database(home):
        return Candidates([], [], [], [], []), 0, 0
    with Transaction(home) as db:
        if db.version != paths.FORMAT_VERSION:
            raise ValueError("the store is of another format")
        has_paths = repo and path_index.has_paths(db, repo)
    # An open transaction would keep a forget from clearing the files for as long as git takes.
    files = _changed_files(folder) if folder and has_paths else []
    needed = often_needed.ids(first or home, now_us)
    with Transaction(home) as db:
        seen = briefing_query.OnlyPersonal(db) if only_personal else db
        found = briefing_query.candidates(seen, repo, now_us, files, needed)
        return found, *briefing_query.counts(seen, repo, now_us)


def _changed_files(folder: str) -> list[str]:
    from lorelog.repos.branch_changes import changed_files

    top = git.top_of(folder)
    return changed_files(top) if top else []


def _drafts_waiting(home: str) -> int:
    counted = local_rows(home, "SELECT count(*) FROM drafts WHERE namespace = ''")
    return int(counted[0][0]) if counted else 0


def _doubts(facts: list[Fact], now_us: int) -> dict[str, str]:
    """By id, the note for each fact that another of them seems to outdate."""
    dated = [
        doubts.Dated(one.id, one.text, one.changed_us, one.pinned or one.disputes or one.confirmed)
        for one in facts
        if one.text is not None
    ]
    found = doubts.outdated_by(dated, now_us)
    return {id: wording.outdated_note(newer) for id, newer in found.items()}


def _line(fact: Fact, now_us: int, doubt: str | None = None) -> str:
    if fact.text is None:
        return f"- {fact.id[: wording.ID_CHARS]} (forgotten since)"
    editors = sorted(fact.editors.split("\n")) if fact.editors else []
    notes = wording.notes_for(editors, pinned=bool(fact.pinned), contested=bool(fact.contested))
    notes.append(wording.trust(by_agent=fact.by_agent, confirmed=fact.confirmed))
    notes += wording.dispute_notes(fact.disputes or ())
    notes += wording.file_notes(fact.files.missing, fact.files.renamed) if fact.files else []
    notes += [doubt] if doubt else []
    when = wording.age(fact.changed_us, now_us)
    return wording.fact_line(fact.id, fact.scope, fact.author, when, notes, fact.text)
