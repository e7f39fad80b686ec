"""Members, reviews, syncs and the status."""

from collections.abc import Iterable, Iterator

from lorelog import PeerStatus, Quarantined
from lorelog.memory.network import REMOVED, Member
from lorelog.memory.status import Status
from lorelog_cli.display.erasure import erasure_notice
from lorelog_cli.display.text import clipped, counted, fields, local_time, short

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


def status(state: Status) -> str:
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
            ("peers", "" if state.peers else "none; `lorelog invite` adds one"),
        ]
    )
    peers = "" if state.removed else "\n".join(map(_peer, state.peers))
    return "\n\n".join(filter(None, (summary, peers, "\n".join(_warnings(state)))))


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
