"""What people do with their entries."""

from bench.simulator.checkers import damage, durability, forgetting, stored
from bench.simulator.computer import Computer
from bench.simulator.history import TABOOS, Promise, family_of, words_in
from bench.simulator.team import Team
from lorelog import Entry, limits


def remember(team: Team, computer: Computer, scope: str | None = None) -> None:
    scope = scope or team.rng.choice(("team", "team", "me"))
    _write(team, computer, f"remember {scope}", [new_text(team)], scope)


def remember_in_bulk(team: Team, computer: Computer) -> None:
    count = limits.MAX_RUN_OPERATIONS + team.rng.randint(1, 6)
    scope = team.rng.choice(("team", "team", "me"))
    _write(team, computer, "remember in bulk", [new_text(team) for _ in range(count)], scope)


def remember_again(team: Team, computer: Computer) -> None:
    if entry := pick(team, computer):
        _write(team, computer, "remember a duplicate", [entry.text], entry.scope)


def edit(team: Team, computer: Computer, entry: Entry | None = None) -> None:
    if entry := entry or pick(team, computer):
        word, lines = team.history.new_word(), entry.text.split("\n")
        place = team.rng.choice((1, 1, 1, len(lines) - 1, len(lines))) or 1
        line = f"port {word} {_taboo(team)}".strip()
        lines[place : place + team.world.odds(0.8)] = [line]
        team.history.lines.add(line)
        text = "\n".join(lines)
        team.history.writing(text, entry.scope)
        for id in _duplicates(computer, entry):
            team.history.edits.setdefault(id, set()).add(word.encode())
        is_away = _is_of_a_team_left(computer, entry)
        with team.acting(computer, "edit", f"{entry.id[:6]} to {text!r}"):
            computer.memory.edit(entry.id, text, tags=[team.rng.choice("xyz")])
            promise = Promise(
                family_of(text), word.encode(), team=entry.scope == "team", until_return=is_away
            )
            computer.promises.append(promise)
            team.world.tally["edit of a contested entry"] += entry.contested


def share(team: Team, computer: Computer) -> None:
    in_team = computer.access.identity.network == team.history.network
    if in_team and (entry := pick(team, computer, "me")):
        team.history.shared.add(family_of(entry.text))
        with team.acting(computer, "share", f"{entry.id[:6]} {entry.text!r}"):
            before = stored.operations(computer)
            team.history.unrecorded_shares += 1
            computer.memory.share(entry.id)
            forgetting.note_share(team.history, computer, entry, before)


def forget(team: Team, computer: Computer, entry: Entry | None = None) -> None:
    if entry := entry or pick(team, computer):
        family = family_of(entry.text)
        team.history.doomed.add(family)
        named = _duplicates(computer, entry)
        team.history.forgets |= {(computer.device, id) for id in named}
        if not computer.has_flip:
            forgetting.note_unknown_links(team.history, computer, named)
        is_away, left_behind = _is_of_a_team_left(computer, entry), _copies_left(team, computer)
        with team.acting(computer, "forget", f"{entry.id[:6]} {entry.text!r}"):
            with durability.losing_only(computer, named):
                ids = sorted({entry.id, *computer.memory.forget(entry.id).ids})
            computer.promises += (
                Promise(family, forgotten=id, until_return=is_away or id in left_behind)
                for id in map(bytes.fromhex, ids)
            )
        if not computer.has_flip:  # The check reads every run, and would find the flip too soon.
            forgetting.check(team.history, computer)


def _duplicates(computer: Computer, entry: Entry) -> list[bytes]:
    """The ids of all the entries that a person sees as this one."""
    with computer.store.reading():
        rows = computer.store.entries.columns_after(0, "id", "scope", "text")
    return [id for id, scope, text in rows if (scope, text) == (entry.scope, entry.text)]


def _copies_left(team: Team, computer: Computer) -> set[bytes]:
    """The ids of the team's shared copies, if this computer has left the team."""
    if computer.access.identity.network == team.history.network:
        return set()
    return {share.copy for share in team.history.shares.values()}


def _is_of_a_team_left(computer: Computer, entry: Entry) -> bool:
    with computer.store.reading():
        [row] = computer.store.entries.unchecked([bytes.fromhex(entry.id)]).values()
        _, log = computer.replica.runs.log_numbered(row.log)
    return entry.scope == "team" and log.scope != computer.access.scopes["team"]


def _write(team: Team, computer: Computer, what: str, texts: list[str], scope: str) -> None:
    for text in texts:
        team.history.writing(text, scope)
    with team.acting(computer, what, f"{scope} {texts[:8]}"):
        entries = computer.memory.remember_many({"text": text, "scope": scope} for text in texts)
        for entry in entries:
            note_written(team, computer, entry)


def note_written(team: Team, computer: Computer, entry: Entry) -> None:
    family, is_team = family_of(entry.text), entry.scope == "team"
    computer.promises += (Promise(family, word, team=is_team) for word in words_in(entry.text))
    team.history.families[entry.id] = family
    if is_team:
        team.history.removals_before[bytes.fromhex(entry.id)] = len(team.history.removals)


def new_text(team: Team) -> str:
    lines = f"{team.history.new_word()} {_taboo(team)}", "port 80", "host db"
    team.history.lines.update(lines)
    return "\n".join(lines)


def _taboo(team: Team) -> str:
    return team.rng.choice(TABOOS) if team.world.odds(0.15) else ""


def pick(
    team: Team, computer: Computer, scope: str | None = None, *, retired: bool = False
) -> Entry | None:
    """Mostly one of the first few families, so that computers often act on the same entry."""
    entries = computer.memory.list(scope=scope, retired=retired)
    damage.check_shown(team.history, computer, [entry.text for entry in entries])
    entries.sort(key=lambda entry: (entry.text, entry.id))
    few = [entry for entry in entries if entry.contested or entry.disputed] or entries[:3]
    few = few if team.world.odds(0.7) else entries
    return team.rng.choice(few) if few else None
