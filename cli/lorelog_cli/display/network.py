"""Members, reviews, syncs and the status."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from lorelog import PeerStatus, Quarantined, limits
from lorelog.base.paths import FIRST_TEAM
from lorelog.memory.network import REMOVED, Member
from lorelog.memory.status import Status
from lorelog_cli.display.erasure import erasure_notice
from lorelog_cli.display.text import clipped, counted, fields, local_time, short

if TYPE_CHECKING:
    from lorelog.memory.teams import Team
    from lorelog_replication.join_record import JoinStatus

_TEAM_COMMANDS = "archive|invite|leave|recovery-key|remove|repair|review|share|show|forget|sync"
_ADVICE = re.compile(rf"`(lorelog (?:{_TEAM_COMMANDS})\b(?:(?!--in )[^`])*)`")

SAVE_RECOVERY_KEY = (
    "Your recovery key is only on this computer. Run `lorelog recovery-key` and keep it elsewhere."
)


def members(people: Iterable[Member]) -> str:
    lines = []
    for person in people:
        lines.append(
            person.name
            + _notes(
                admin=person.admin,
                workspace=person.workspace,
                you=person.you,
                removed=person.removed,
            )
        )
        lines += (
            f"  {short(d.id)}  {d.name}" + _notes(this_computer=d.this, removed=d.removed)
            for d in person.devices
        )
    return "\n".join(lines)


def quarantined(operations: Iterable[Quarantined]) -> str:
    return "\n".join(
        f"{short(one.id)}  {one.kind} by {one.author} on {one.device} ({one.scope}): "
        + clipped(" ".join((one.text or "(its text is not held here)").split()), 200)
        for one in operations
    )


def status(state: Status, *, is_reader: bool = False) -> str:
    personal = state.entries_by_scope["me"]
    shared = state.entries - personal
    backlog = f", {counted(state.unembedded, 'entry')} to embed" if state.unembedded else ""
    summary = fields(
        [
            ("home", state.home),
            ("you", f"{state.author} on {state.device}"),
            ("entries", f"{state.entries:,} ({shared:,} team, {personal:,} personal)"),
            ("search", "keyword only" if state.embedder == "keyword" else state.embedder + backlog),
            ("service", "running" if state.serving else "not running"),
            ("digests", ", ".join(f"{name} {short(hex)}" for name, hex in state.digests.items())),
            ("peers", "" if state.peers or is_reader else "none; `lorelog invite` adds one"),
        ]
    )
    peers = "" if state.removed else "\n".join(map(_peer, state.peers))
    return "\n\n".join(filter(None, (summary, peers, "\n".join(_warnings(state)))))


def for_team(text: str, team: str) -> str:
    """The text with each command that it advises made to act on that team, from any folder."""
    return _ADVICE.sub(lambda found: f"`{found[1]} --in {team}`", text)


def save_key_of(team: str) -> str:
    return for_team(f"Each team has a recovery key of its own. {SAVE_RECOVERY_KEY}", team)


def how_to_assign(team: str) -> str:
    return f"Run `lorelog team use {team}` in each repository that belongs to this team."


def kept_here(count: int, team: str | None) -> str:
    text = (
        f"Kept on this computer only: {counted(count, 'team entry')} from before. "
        "`lorelog share --team --all-repos --all-namespaces` shares them."
    )
    return for_team(text, team) if team else text


def invited_through_storage(*, is_served: bool) -> str:
    days = limits.STORAGE_INVITE_LIFETIME_SECONDS // 86400
    when = (
        "The service lets them in, whenever this computer is online."
        if is_served
        else "They are let in at your next `lorelog sync`, write or agent session after they apply."
    )
    return f"The code works once, within {days} days, and you need not be online together. {when}"


def applied(join: JoinStatus, *, is_served: bool, has_teammates: bool) -> str:
    when = "in the service" if is_served else "at your next `lorelog sync`, write or agent session"
    meanwhile = (
        "Until then you stay in your present team, which gets your team entries."
        if has_teammates
        else "Team entries that you write until then go to that team too."
    )
    return (
        f"Applied to {join.inviter}, who has not answered yet. Once their computer has been "
        f"online, the join finishes by itself {when}. You do not need the code again.\n"
        f"{meanwhile}\n"
        "`lorelog status` shows how it stands, and `lorelog join --cancel` calls it off."
    )


def join_finding(join: JoinStatus) -> str:
    name = "" if join.team == FIRST_TEAM else f" as the team {join.team}"
    what = f"the join of {join.inviter}'s team{name}"
    if join.state == "failed":
        return f"{what} has failed: {join.error}"
    waiting = f"{what} has been waiting in {join.storage} since {local_time(join.since)}"
    return f"{waiting}: {join.error}" if join.error else waiting


def join_remedy(join: JoinStatus) -> str:
    cancel = "`lorelog join --cancel" + ("`" if join.team == FIRST_TEAM else f" --in {join.team}`")
    if join.state == "failed":
        return f"{cancel} dismisses this."
    then = "`lorelog sync` tries again" if join.error else "It finishes by itself"
    return f"{then}, and {cancel} calls it off."


def join_line(join: JoinStatus) -> str:
    return f"T{join_finding(join)[1:]}. {join_remedy(join)}"


def serving(home: Path, addresses: Mapping[str, str | None]) -> str:
    """The first team's address comes first."""
    closed = "with no port open until you invite someone"
    where = {team: f"on {address}" if address else closed for team, address in addresses.items()}
    first, *others = where
    lines = (f"Serving the team {team} {where[team]}." for team in others)
    return "\n".join([f"Serving {home} {where[first]}.", *lines])


def left(team: Team, *, erased: bool, is_gone: bool) -> str:
    """What has become of a second team's entries and repositories."""
    lines = [f"This computer has left the team {team.name}."]
    if is_gone:
        return f"{lines[0]} Nothing of it is left here."
    if not erased:
        lines.append(f"Its entries stay here until `lorelog leave --erase --in {team.name}`.")
    elif not team.repos:
        lines.append("It stays as a team of one, since entries in it have no other copy.")
    if team.repos:
        lines.append(
            f"What you write for the team in {', '.join(team.repos)} now stays on this computer. "
            f"Run `lorelog team use {FIRST_TEAM}` there to send later writes to the first team."
        )
    return "\n".join(lines)


def _peer(peer: PeerStatus) -> str:
    facts = ["connected"] * peer.connected
    if not peer.progress_known:
        facts.append(f"not known whether it has {counted(peer.behind, 'operation')}")
    elif peer.behind:
        facts.append(f"{peer.behind:,} behind")
    if peer.ahead:
        facts.append(f"{peer.ahead:,} ahead")
    if not (peer.behind or peer.ahead):
        facts.append("up to date")
    if peer.unapplied_forgets:
        facts.append(f"has not confirmed {counted(peer.unapplied_forgets, 'forget')}")
    facts.append(_last_heard(peer))
    facts += ["must upgrade Lorelog"] * peer.must_upgrade
    error = f"\n  last error: {peer.last_error}" if peer.last_error else ""
    return f"{peer.device} ({peer.author}): {', '.join(facts)}{error}"


def _last_heard(peer: PeerStatus) -> str:
    direct, receipt = peer.last_success, peer.last_receipt
    if receipt and not (direct and direct >= receipt):
        return f"last heard from through others {local_time(receipt)}"
    return f"last synced {local_time(direct)}" if direct else "not heard from yet"


def _warnings(state: Status) -> Iterator[str]:
    if state.removed:
        yield f"{REMOVED[0].upper()}{REMOVED[1:]}."
    elif not all(peer.progress_known for peer in state.peers):
        yield (
            "What a device holds is not known until it syncs directly or its receipt comes through "
            "others. An older Lorelog neither sends receipts nor passes them on."
        )
    if state.must_upgrade:
        yield "A peer needs a newer Lorelog on this computer. Upgrade it."
    if state.erasure_pending:
        yield erasure_notice(state.unchecked_files)
    if state.damaged:
        damaged = counted(state.damaged, "damaged operation")
        yield f"Waiting for a good copy: {damaged}. Run `lorelog repair`."
    if state.awaiting_review:
        yield f"Waiting for `lorelog review`: {counted(state.awaiting_review, 'operation')}."
    for rule, count in state.refused_by_rule.items():
        yield f"Refused on arrival ({rule}): {counted(count, 'entry')}."
    if state.wanted:
        yield f"No peer has sent the text of {counted(state.wanted, 'operation')} yet."
    for fork in state.forks:
        yield (
            f"The {fork.scope} log of {fork.device} has {fork.branches} branches, from a copied or "
            "restored home. All are kept."
        )
    if state.single_copy:
        yield (
            f"Only on this computer: {counted(state.single_copy, 'personal entry')}. "
            "`lorelog invite --device` or `lorelog export` makes a copy."
        )
    if state.recovery_key_unsaved and state.peers:
        yield SAVE_RECOVERY_KEY


def _notes(**notes: bool) -> str:
    true = [name.replace("_", " ") for name, value in notes.items() if value]
    return f" ({', '.join(true)})" if true else ""
