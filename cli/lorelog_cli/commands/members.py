"""members, admin, remove, review and recovery-key."""

import click

from lorelog import NotFoundError
from lorelog.memory.network import Member
from lorelog_cli.commands import options
from lorelog_cli.commands.terminal import agrees, confirm, key_from, remark, report
from lorelog_cli.display import network as display
from lorelog_cli.display.readers import readers
from lorelog_cli.display.text import counted
from lorelog_replication import offsite


@click.command()
@click.option("--all", "removed", is_flag=True, help="Include those that were removed or left.")
@options.in_team
@options.as_json
def members(removed: bool, in_team: str | None, as_json: bool) -> None:
    """List the people in the network and their devices, most senior first, and the reader keys."""
    with options.open_team(in_team) as memory:
        people = memory.network.members(removed=removed)
        keys = memory.network.readers(revoked=removed)
    listed = [
        *people,
        *(Member(k.name, k.id, False, False, False, k.revoked, [], True) for k in keys),
    ]
    report(as_json, listed, "\n".join(filter(None, (display.members(people), readers(keys)))))


@click.command()
@click.argument("change", type=click.Choice(["add", "remove"]))
@click.argument("who")
@options.yes
@options.in_team
@options.as_json
def admin(change: str, who: str, in_team: str | None, yes: bool, as_json: bool) -> None:
    """Make a person an admin, or stop their being one. Admins can remove later members."""
    with options.open_team(in_team) as memory:
        memory.network.set_admin(who, change == "add")
        admins = [person.name for person in memory.network.members() if person.admin]
    report(as_json, {"admins": admins}, f"Admins: {', '.join(admins)}.")


@click.command()
@click.argument("who")
@options.recovery_key
@options.yes
@options.in_team
@options.as_json
def remove(
    who: str, recovery_key: str | None, in_team: str | None, yes: bool, as_json: bool
) -> None:
    """Remove a device, or a person with all their devices.

    It gets nothing new from any peer that has heard, and what it writes from now on does not
    count. It keeps what it has. For a stolen computer, add your recovery key: the removal then
    prevails even if that computer tries to remove this one.
    """
    with options.open_team(in_team) as memory:
        offsite.pull_briefly(memory)
        whom = memory.network.describe(who)
        confirm(f"remove {whom}", yes)
        before = memory.network.readers()
        memory.network.remove(who, recovery_key=key_from(recovery_key))
        served, kept = memory.is_served, {key.id for key in memory.network.readers()}
    report(as_json, {"removed": whom}, f"Removed {whom}.")
    if ended := ", ".join(key.name for key in before if key.id not in kept):
        remark(f"The reader keys that were made there have ended too: {ended}.")
    if not served:
        remark("Run `lorelog sync`, so that the others hear of it.")


@click.command()
@click.argument("decision", type=click.Choice(["accept", "reject"]), required=False)
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--all", "everything", is_flag=True, help="Decide on all that wait.")
@options.yes
@options.in_team
@options.as_json
def review(
    decision: str | None,
    ids: tuple[str, ...],
    everything: bool,
    in_team: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """List, accept or reject what removed devices wrote too late.

    Until then their entries are hidden, and their forgets hide but do not erase. Rejecting erases
    such an entry, and brings back what such a forget hid.
    """
    options.refuse_both(("ids", ids), ("--all", everything))
    if bool(decision) != bool(ids or everything):
        raise click.UsageError("give accept or reject, with ids or --all")
    with options.open_team(in_team) as memory:
        reviews = memory.network.reviews
        if decision is None:
            pending = reviews.pending()
            text = display.quarantined(pending) or "Nothing waits for a review."
            return report(as_json, pending, text)
        if everything and (ids := tuple(one.id for one in reviews.pending())):
            confirm(f"{decision} {counted(len(ids), 'operation')}", yes)
        decided = reviews.decide(ids, accept=decision == "accept")
    return report(as_json, decided, f"{decision.title()}ed {counted(len(decided), 'operation')}.")


@click.command("recovery-key")
@click.option("--yes", "-y", is_flag=True, help="Delete it from this computer once it is shown.")
@options.in_team
@options.as_json
def recovery_key(in_team: str | None, yes: bool, as_json: bool) -> None:
    """Show the key that makes a new computer yours.

    It is for when you have lost the others. Whoever has it can become you, so it is deleted from
    this computer once you have saved it.
    """
    with options.open_team(in_team) as memory:
        key = memory.network.recovery_key()
        if key is None:
            raise NotFoundError(
                "the recovery key is not on this computer; it is where you saved it, "
                "or still on your first computer"
            )
        report(as_json, {"key": key}, key)
        if yes or agrees("Have you saved it somewhere safe, so that it can be deleted here?"):
            memory.network.discard_recovery_key()
            remark("Deleted from this computer. It cannot be shown again.")
        else:
            remark("It stays on this computer until you confirm, or add --yes.")
