"""What people do with their entries."""

from bench.simulator.checkers import forgetting
from bench.simulator.computer import Computer
from bench.simulator.history import TABOOS, Promise, family_of, words_in
from bench.simulator.team import Team
from lorelog import Entry, limits


def remember(team: Team, computer: Computer, scope: str | None = None) -> None:
    scope = scope or team.chance.choice(("team", "team", "me"))
    _write(team, computer, f"remember {scope}", [_new_text(team)], scope)


def remember_in_bulk(team: Team, computer: Computer) -> None:
    count = limits.MAX_RUN_OPERATIONS + team.chance.randint(1, 6)
    scope = team.chance.choice(("team", "team", "me"))
    _write(team, computer, "remember in bulk", [_new_text(team) for _ in range(count)], scope)


def remember_again(team: Team, computer: Computer) -> None:
    if entry := pick(team, computer):
        _write(team, computer, "remember a twin", [entry.text], entry.scope)


def edit(team: Team, computer: Computer, entry: Entry | None = None) -> None:
    if entry := entry or pick(team, computer):
        word, lines = team.history.new_word(), entry.text.split("\n")
        place = team.chance.choice((1, 1, 1, len(lines) - 1, len(lines))) or 1
        lines[place : place + team.world.odds(0.8)] = [f"port {word} {_taboo(team)}".strip()]
        text = "\n".join(lines)
        team.history.writing(text, entry.scope)
        is_away = _is_of_a_team_left(computer, entry)
        with team.acting(computer, "edit", f"{entry.id[:6]} to {text!r}"):
            computer.memory.edit(entry.id, text, tags=[team.chance.choice("xyz")])
            promise = Promise(
                family_of(text), word.encode(), team=entry.scope == "team", until_return=is_away
            )
            computer.promises.append(promise)
            team.world.tally["edit of a contested entry"] += entry.contested


def share(team: Team, computer: Computer) -> None:
    in_team = computer.standing.identity.network == team.history.network
    if in_team and (entry := pick(team, computer, "me")):
        team.history.shared.add(family_of(entry.text))
        with team.acting(computer, "share", f"{entry.id[:6]} {entry.text!r}"):
            computer.memory.share(entry.id)


def forget(team: Team, computer: Computer) -> None:
    if entry := pick(team, computer):
        family = family_of(entry.text)
        team.history.doomed.add(family)
        is_away = _is_of_a_team_left(computer, entry)
        with team.acting(computer, "forget", f"{entry.id[:6]} {entry.text!r}"):
            ids = computer.memory.forget(entry.id).ids
            computer.promises += (
                Promise(family, forgotten=bytes.fromhex(id), until_return=is_away) for id in ids
            )
        forgetting.check(team.history, computer)


def _is_of_a_team_left(computer: Computer, entry: Entry) -> bool:
    return entry.scope == "team" and bool(computer.memory.unshared([entry]))


def _write(team: Team, computer: Computer, what: str, texts: list[str], scope: str) -> None:
    for text in texts:
        team.history.writing(text, scope)
    with team.acting(computer, what, f"{scope} {texts[:8]}"):
        entries = computer.memory.remember_many({"text": text, "scope": scope} for text in texts)
        for entry in entries:
            family, is_team = family_of(entry.text), scope == "team"
            computer.promises += (Promise(family, w, team=is_team) for w in words_in(entry.text))
            team.history.families[entry.id] = family
            if is_team:
                team.history.removals_before[bytes.fromhex(entry.id)] = len(team.history.removals)


def _new_text(team: Team) -> str:
    return f"{team.history.new_word()} {_taboo(team)}\nport 80\nhost db"


def _taboo(team: Team) -> str:
    return team.chance.choice(TABOOS) if team.world.odds(0.15) else ""


def pick(team: Team, computer: Computer, scope: str | None = None) -> Entry | None:
    """Mostly one of the first few families, so that computers often act on the same entry."""
    entries = computer.memory.list(scope=scope) if scope else computer.memory.list()
    entries.sort(key=lambda entry: (entry.text, entry.id))
    few = [entry for entry in entries if entry.contested] or entries[:3]
    few = few if team.world.odds(0.7) else entries
    return team.chance.choice(few) if few else None
