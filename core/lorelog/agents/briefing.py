"""The memory block that opens a session: whole facts about one repository, within a budget.

Pinned and contested facts have first call on it, then instructions, then the most lately changed
facts, from the repository and from global entries in turn. A hook has no time to open a `Memory`,
so this reads the table of entries itself, through indexes that make the cost the same in a store
of any size.
"""

from collections import namedtuple
from itertools import chain, zip_longest

from lorelog import limits
from lorelog.agents import instruction_block, wording
from lorelog.agents.instruction_block import Extract
from lorelog.base import paths
from lorelog.repos.for_hooks import Transaction, has_database

Fact = namedtuple("Fact", "id content_key scope author changed_us pinned contested text editors")
Briefing = namedtuple("Briefing", "facts left_out")  # Extracts of instructions are among them.

_CANDIDATES = 150  # of each kind; more than the budget has room for
_FRAME_TOKENS = 150
_MOST_COUNTED_EXACTLY = 5_000  # Beyond this, finding the duplicates would take too long.
# An entry in a namespace is some application's own.
_SHOWS = "namespace IS NULL AND coalesce(expires_us > :now, true)"
_HERE = "coalesce(repo, '') IN (:repo, '')"
# Who else has changed its text, a name a line.
_EDITORS = (
    "SELECT group_concat(name, char(10)) FROM (SELECT DISTINCT editor.author AS name FROM bylines "
    "AS editor WHERE instr(e.editors, editor.device) AND editor.author IS NOT bylines.author)"
)
_SELECT = (
    "SELECT lower(hex(id)), twin, scope, coalesce(author, 'unknown'), changed_us, pinned, "
    f"contested, text, iif(editors = x'', NULL, ({_EDITORS})) "
    "FROM entries AS e INDEXED BY {} LEFT JOIN bylines USING(device) "
    f"WHERE {{}} AND {_SHOWS} AND octet_length(text) < :most "
    "ORDER BY changed_us DESC, seq DESC LIMIT :limit"
)
_STANDING_OUT = _SELECT.format("entries_standing_out", f"(pinned OR contested) AND {_HERE}")
_LATEST = _SELECT.format(
    "entries_by_place",
    "coalesce(repo, '') = :repo AND NOT EXISTS(SELECT 1 FROM entries INDEXED BY entries_by_twin "
    f"WHERE twin = e.twin AND number > e.number AND {_SHOWS})",
)
_COUNT = f"SELECT count({{}}) FROM entries INDEXED BY entries_by_place WHERE {_HERE} AND {_SHOWS}"


def choose(home: str, repo: str | None, now_us: int, agent: str, folder: str | None) -> Briefing:
    candidates, total = _candidates(home, repo, now_us)
    standing_out = [fact for fact in candidates if fact.pinned or fact.contested]
    others = [fact for fact in candidates if not (fact.pinned or fact.contested)]
    first, budget = _fitting(standing_out, limits.BRIEFING_TOKENS - _FRAME_TOKENS, now_us)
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
    """The facts that might be shown, in order and without duplicates, and their total number."""
    if not has_database(home):
        return [], 0
    values = {"now": now_us, "most": 4 * limits.BRIEFING_TOKENS, "limit": _CANDIDATES}
    here = values | {"repo": repo or ""}
    with Transaction(home) as reading:
        if reading.version != paths.FORMAT_VERSION:
            raise ValueError("the store is of another format")
        db = reading.connection
        first = db.execute(_STANDING_OUT, here).fetchall()
        latest = [
            db.execute(_LATEST, values | {"repo": place}).fetchall()
            for place in {repo or "": 0, "": 0}
        ]
        total = db.execute(_COUNT.format("*"), here).get
        if total <= _MOST_COUNTED_EXACTLY:
            total = db.execute(_COUNT.format("DISTINCT twin"), here).get
    in_turn = filter(None, chain.from_iterable(zip_longest(*latest)))
    candidates = {row[0]: Fact._make(row) for row in chain(first, in_turn)}
    distinct = {fact.content_key: fact for fact in reversed(candidates.values())}
    return [fact for fact in candidates.values() if distinct[fact.content_key] is fact], total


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
