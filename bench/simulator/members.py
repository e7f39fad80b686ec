"""How people and devices come and go. Any computer may do these, whatever it has not yet heard."""

from string import ascii_lowercase

from bench.simulator import work
from bench.simulator.checkers import durability, stored
from bench.simulator.computer import Computer, Rules
from bench.simulator.history import LINKS, TABOOS, family_of
from bench.simulator.team import Team
from lorelog.engine.log.operation import Kind
from lorelog.engine.roster import recovery_key
from lorelog.engine.roster.admission import applicant
from lorelog.entries.content import EntryKind
from lorelog.errors import NotAllowedError
from lorelog_replication.protocol import handshake
from lorelog_replication.protocol.invites import Invites
from lorelog_replication.protocol.messages import Bye, InviteKind, Offer, Welcome

MAX_COMPUTERS = 5


def unbox(team: Team, letter: str | None = None) -> Computer:
    """A new home: a person of its own, in a network of one."""
    taken = {computer.name[0] for computer in team.computers}
    computer = team.add(letter or min(set(ascii_lowercase) - taken))
    if team.world.odds(0.3):
        computer.rules = Rules(team.rng.choice(TABOOS))
        team.world.happened("other secret rules", f"{computer} refuses {computer.rules.taboo}")
    computer.start()
    identity, network = computer.access.identity, computer.memory.network
    team.history.recovery_keys[identity.person] = network.recovery_key() or ""
    team.history.owners[identity.device] = {identity.person}
    if team.world.odds(0.7):
        network.discard_recovery_key()
    if team.world.odds(0.4):
        work.remember(team, computer, "me")
    return computer


def invite(team: Team, inviter: Computer) -> None:
    room, roll = MAX_COMPUTERS - len(team.computers), team.rng.random()
    if room < 1 or inviter.access.identity.network != team.history.network:
        return
    if roll < 0.35:
        _join(team, "join as a device", unbox(team, inviter.name[0]), inviter, "device")
    elif roll < 0.47:
        owner = team.rng.choice(team.running)
        key = team.history.recovery_keys[owner.access.identity.person]
        _join(team, "join by recovery key", unbox(team, owner.name[0]), inviter, "person", key)
    elif roll < 0.62 and room > 1:
        first = unbox(team)
        _join(team, "join as a device", unbox(team, first.name[0]), first, "device")
        _join(team, "join with two devices", first, inviter, "person")
    else:
        _join(team, "join as a person", unbox(team), inviter, "person")


def rejoin(team: Team, inviter: Computer) -> None:
    """Bring in a computer that has left, or whose first attempt failed."""
    network, person = inviter.access.identity.network, inviter.access.identity.person
    outside = [c for c in team.running if c.access.identity.network != network]
    if outside and network == team.history.network:
        joiner = team.rng.choice(outside)
        theirs = joiner.access.identity.person
        key = team.history.recovery_keys[theirs] if team.world.odds(0.4) else None
        if theirs == person:
            _join(team, "join again", joiner, inviter, "device")
        else:
            _join(team, "join again", joiner, inviter, "person", key)


def remove(team: Team, remover: Computer, device: bytes | None = None) -> None:
    access = remover.access
    others = [d for d in access.roster.active if d.key != access.identity.device]
    others = [d for d in others if device in (None, d.key)]
    if victims := [d for d in others if access.is_admin or access.is_mine(d.key)]:
        victim = team.rng.choice(victims)
        if not access.is_mine(victim.key) and team.world.odds(0.4):
            _remove(team, remover, "remove a person", victim.person)
        else:
            _remove(team, remover, "remove a device", victim.key)


def change_admin(team: Team, admin: Computer) -> None:
    access = admin.access
    if access.is_admin and len(access.roster.members) > 1:
        person = team.rng.choice(access.roster.members)
        with team.acting(admin, "demote" if person.admin else "promote", person.name):
            admin.memory.network.set_admin(person.key.hex(), not person.admin)


def review(team: Team, _: Computer) -> None:
    """By a computer that has something waiting, and may decide on it."""
    able = [c for c in team.running if c.access.is_admin or team.world.odds(0.3)]
    if waiting := [c for c in able if c.memory.network.reviews.pending()]:
        for reviewer in team.rng.sample(waiting, min(len(waiting), team.rng.randint(1, 2))):
            _review(team, reviewer)


def reject_all(team: Team, reviewer: Computer) -> None:
    _review(team, reviewer, accept_odds=0, odds_of_each=1)


def _review(
    team: Team, reviewer: Computer, accept_odds: float = 0.5, odds_of_each: float = 0.6
) -> None:
    reviews, history = reviewer.memory.network.reviews, team.history
    for accept in (team.world.odds(accept_odds), False):
        chosen = [held for held in reviews.pending() if team.world.odds(odds_of_each)]
        if not chosen:
            continue
        ids = [held.id for held in chosen]
        headers = (op.header for op in stored.operations(reviewer))
        targets = {
            h.ref.id.hex(): (h.kind, h.target.id)
            for h in headers
            if h.target and h.ref.id.hex() in ids
        }
        (history.accepted if accept else history.rejected).update(map(bytes.fromhex, ids))
        if not accept:
            history.doomed |= {family_of(held.text) for held in chosen if held.text}
            # A computer may reject an entry or an edit whose body it does not hold.
            entries = {*ids, *(id.hex() for _, id in targets.values())}
            history.doomed |= {history.families[i] for i in entries & history.families.keys()}
            history.doomed |= {LINKS for held in chosen if held.kind == "link"}
            history.with_rejected_edits |= {
                id for kind, id in targets.values() if kind == EntryKind.EDIT
            }
        what = "accept" if accept else "reject"
        with team.acting(reviewer, "review", f"{what} {[(h.kind, h.id[:6]) for h in chosen]}"):
            for held in reviews.decide(ids, accept=accept):
                team.world.tally[f"review: {what} {held.kind}"] += 1
                if targets.get(held.id) in {(Kind.FORGET, s.copy) for s in history.shares.values()}:
                    team.world.tally[f"review: {what} forget of a shared copy"] += 1


def leave(team: Team, leaver: Computer) -> None:
    identity, erase = leaver.access.identity, team.world.odds(0.3)
    if identity.network != team.history.network or leaver.access.alone:
        return
    team.history.ousted.add(identity.device)
    if erase:
        leaver.promises = [p for p in leaver.promises if p.word and not p.team]
    with team.acting(leaver, "leave and erase" if erase else "leave"):
        leaver.memory.network.leave(erase=erase)
    if team.world.odds(0.5):
        team.soon(rejoin, team.rng.choice(team.computers), team.rng.choice((0.05, 0.5)))


def resign(team: Team, leaver: Computer) -> None:
    """Tell the others first, as `lorelog leave` does when it can reach them."""
    if leaver.access.identity.network == team.history.network and not leaver.access.alone:
        team.history.ousted.add(leaver.device)
        team.history.resigned.add(leaver.device)
        with team.acting(leaver, "resign"), durability.losing_nothing(leaver):
            leaver.memory.network.resign()
        team.soon(leave, leaver, 0.3)


def _remove(team: Team, remover: Computer, what: str, who: bytes) -> None:
    before = remover.access
    by_key = team.world.odds(0.25)
    key = team.history.recovery_keys[before.identity.person] if by_key else None
    name = before.roster.handles[who]
    team.history.ousted |= {who} | {d for d, owners in team.history.owners.items() if who in owners}
    detail = f"{name}, by recovery key: {by_key}"
    with team.acting(remover, what, detail), durability.losing_nothing(remover):
        remover.memory.network.remove(who.hex(), recovery_key=key)
        team.history.removals += set(remover.access.roster.heads) - set(before.roster.heads)
        team.world.tally["remove by recovery key"] += by_key


def _join(
    team: Team,
    what: str,
    joiner: Computer,
    host: Computer,
    kind: InviteKind,
    key: str | None = None,
) -> None:
    network = team.network
    if not network.connects(joiner, host):
        return
    with team.acting(host, "invite", f"{joiner} as a {kind}"), host.replica.db.write():
        secret = Invites(host.replica).issue(kind)
    with team.acting(joiner, what, f"through {host}"):
        offer = network.ask(joiner, host, handshake.query_invite(joiner.replica, secret))
        if isinstance(offer, Bye):
            raise NotAllowedError(offer.reason)
        assert isinstance(offer, Offer), offer
        recovery = recovery_key.read(key) if key else None
        application = handshake.apply(joiner.replica, offer, recovery, lambda name: True)
        device, person = applicant(application)
        if device != joiner.device:  # It leaves another team as it enters.
            team.history.ousted.add(joiner.device)
        team.history.owners.setdefault(device, set()).add(person)
        for newcomer in (device, *(one.key for one in joiner.access.roster.active)):
            team.history.sponsors.setdefault(newcomer, set()).update((host.device, person))
        welcome = network.ask(
            joiner, host, handshake.redemption(joiner.replica, secret, offer, application)
        )
        if team.world.odds(0.1):
            team.world.happened("lost welcome", joiner.name)
            welcome = network.ask(
                joiner, host, handshake.redemption(joiner.replica, secret, offer, application)
            )
        if isinstance(welcome, Bye):
            raise NotAllowedError(welcome.reason)
        assert isinstance(welcome, Welcome), welcome
        if offer.network in joiner.access.identity.networks[:-1]:
            team.history.returned.add(person)
            for one in team.computers:  # The person's other computers follow this one back.
                if one is joiner or (one.is_up and one.access.identity.person == person):
                    one.promises = [promise for promise in one.promises if not promise.until_return]
        handshake.enter(joiner.replica, offer, application, welcome)
        network.dial(joiner, [host.address], None, lambda worked: None)
