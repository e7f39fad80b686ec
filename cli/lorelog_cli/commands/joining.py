"""invite and join."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

import click

from lorelog import InvalidInputError, Memory, NotAllowedError, NotFoundError
from lorelog.base.home import Home
from lorelog.base.paths import FIRST_TEAM
from lorelog.errors import JoinWaitingError
from lorelog_cli import archiving
from lorelog_cli.commands import each_team, options
from lorelog_cli.commands.nodes import with_node
from lorelog_cli.commands.terminal import agrees, confirm, is_interactive, key_from, remark, report
from lorelog_cli.display import network as display
from lorelog_cli.display.text import counted
from lorelog_replication import earlier_entries, offsite

if TYPE_CHECKING:  # Trio is slow to import, and `--help` loads this module.
    from lorelog_replication import Node, SyncReport

_NEXT_STEP = {
    "person": "On their computer, run: lorelog join CODE",
    "device": "On your other computer, run: lorelog join CODE",
    "workspace": "On the server, run: lorelog join CODE && lorelog workspace serve",
}


@click.command()
@click.option(
    "--device/--teammate", default=None, help="For your other computer, or for someone else."
)
@click.option("--workspace", is_flag=True, help="For the team's always-on server. Admins only.")
@click.option(
    "--address", metavar="HOST:PORT", help="Another address of this computer, tried first."
)
@click.option("--via", metavar="STORAGE", help="Join through this archive, with no connection.")
@options.listen
@options.yes
@options.in_team
@options.as_json
def invite(
    device: bool | None,
    workspace: bool,
    address: str | None,
    via: str | None,
    listen: str | None,
    yes: bool,
    in_team: str | None,
    as_json: bool,
) -> None:
    """Make a code that lets one computer join. It works once, within a day.

    With a service running, this prints the code and returns. Otherwise it waits for the joiner.
    With --via it always returns at once, and the code works for two weeks.

    \b
      lorelog invite
      lorelog invite --via git
    """
    from lorelog_replication import Archive, service
    from lorelog_replication.protocol import invites

    options.refuse_both(("--via", via), ("--address", address))
    options.refuse_both(("--via", via), ("--workspace", workspace))
    if device is None and not workspace:
        device = not yes and agrees("Is it for another computer of your own, not a teammate's?")
    kind = invites.kind_of(device=bool(device), workspace=workspace)

    def show(code: str) -> None:
        report(as_json, {"code": code, "kind": "teammate" if kind == "person" else kind}, code)
        home = Home(memory.home)
        if home.first:
            remark(f"This invite is to the team {home.team}.")
        remark(_NEXT_STEP[kind] + (f" --as {home.team}" if home.first and device else ""))
        _remind_of_key(memory)

    async def wait(node: Node) -> None:
        show(code := await node.invite(device=bool(device), workspace=workspace, address=address))
        remark("Waiting for it to join. Ctrl-C stops.")
        remark(f"{await node.wait_for_joiner(code)} has joined. `lorelog serve` keeps you in sync.")

    with options.open_team(in_team) as memory:
        if via:
            with Archive.open(memory, via) as archive:
                archive.add()
                show(archive.invite(device=bool(device)))
                if exposure := archiving.exposure(archive.storage.name):
                    remark(exposure)
            remark(display.invited_through_storage(is_served=service.is_serving(memory)))
            if warning := archiving.service_warning(memory):
                remark(warning)
        elif service.is_serving(memory):
            show(service.invite(memory, kind, address))
        else:
            still = "within a day, the code still works while `lorelog serve` runs at its address"
            with_node(memory, wait, listen=listen, if_stopped=still)


@click.command()
@click.argument("code", required=False)
@each_team.as_team
@options.recovery_key
@click.option(
    "--share-earlier", is_flag=True, help="Share your earlier team entries with this team."
)
@click.option("--via", metavar="STORAGE", help="The code's storage, if it has another name here.")
@click.option("--cancel", is_flag=True, help="Call off a join that waits, or dismiss a failed one.")
@options.yes
@click.option("--in", "in_team", metavar="TEAM", help="The team to replace. Default: the first.")
@options.as_json
def join(
    code: str | None,
    as_team: str | None,
    recovery_key: str | None,
    share_earlier: bool,
    via: str | None,
    cancel: bool,
    yes: bool,
    in_team: str | None,
    as_json: bool,
) -> None:
    """Join a network with an invite code, and sync.

    Your personal entries and your other devices come along. Team entries from an earlier network
    stay on this computer unless you share them. With a recovery key, this computer joins as yours.
    A join through a storage finishes by itself once the inviter has been online.

    \b
      lorelog join CODE
      lorelog join CODE --as acme    (and stay in your present team)
    """
    from lorelog_replication.join_record import team_that_used
    from lorelog_replication.protocol.invites import Code

    options.refuse_both(("--as", as_team), ("--in", in_team))
    if cancel:
        return _call_off(code, as_team or in_team, as_json)
    if code is None:
        raise click.UsageError("give the invite's code")
    key, is_by_storage = key_from(recovery_key), bool(Code.parse(code).storage)
    with Memory.open() as first, ExitStack() as stack:
        begun = team_that_used(first, code)
        if as_team is None and in_team is None:
            in_team = begun
            as_team = None if begun or yes else _offer_to_add(first)
        if as_team is None:
            team, is_new = first.teams.named(in_team or FIRST_TEAM), False
            memory = stack.enter_context(each_team.opened(first, team))
        else:
            memory, is_new = stack.enter_context(each_team.adding(first, as_team))
        home = Home(memory.home)
        if begun and begun != home.team:
            raise NotAllowedError(f"this computer has used that code already, for the team {begun}")
        if not begun and len(memory.network.members()) > 1:
            if as_team is not None:
                raise InvalidInputError(f"there is a team {home.team} already; choose another name")
            confirm("leave your present team, if the invite is to another", yes)
        shares = partial(_agrees_to_share, memory, share_earlier)
        # Through a storage, the person may be away when the join finishes.
        has_agreed = is_by_storage and (share_earlier if begun else shares())

        def attempt(confirm_owner: Callable[[str], bool]) -> SyncReport:
            return with_node(
                memory,
                lambda node: node.join(
                    code,
                    confirm=confirm_owner,
                    recovery_key=key,
                    via=via,
                    share_earlier=has_agreed,
                    adds_team=is_new,
                ),
            )

        try:
            synced = _enter(attempt, yes, is_first=not home.first)
        except JoinWaitingError:
            return _report_waiting(first, memory, as_json)
        may_share = share_earlier or not is_by_storage
        if may_share and (earlier := earlier_entries.find(memory)) and shares():
            for refusal in earlier_entries.share(memory, earlier):
                remark(f"Not shared: {refusal}.")
            with_node(memory, lambda node: node.sync())
        return _report_joined(first, memory, synced.received, as_json)


def _offer_to_add(first: Memory) -> str | None:
    """The name under which to add the team, if the person at the terminal wants that."""
    if not is_interactive() or len(first.network.members()) == 1:
        return None
    if not agrees("You are in a team already. Add this one, and stay in both?", default=True):
        return None
    usual = f"team{len(first.teams.list()) + 1}"
    return str(click.prompt("A name for it on this computer", default=usual, err=True))


def _agrees_to_share(memory: Memory, share_earlier: bool) -> bool:
    """Not with --yes alone: these entries may be another team's."""
    if share_earlier or not (is_interactive() and (earlier := earlier_entries.find(memory))):
        return share_earlier
    return agrees(f"Share your {counted(len(earlier), 'team entry')} from before with this team?")


def _enter(
    attempt: Callable[[Callable[[str], bool]], SyncReport], yes: bool, *, is_first: bool
) -> SyncReport:
    """Try to join, ask if need be, and try again: Ctrl-C cannot end a prompt on a node's thread."""
    owners: list[str] = []

    def not_yet(name: str) -> bool:
        owners.append(name)
        return False

    try:
        return attempt(not_yet)
    except NotAllowedError:
        if not owners:
            raise
    (owner,) = owners
    what = ", with personal entries going both ways" if is_first else " in that team"
    confirm(f"make this computer one of {owner}'s own{what}", yes)
    return attempt(owner.__eq__)


def _report_joined(first: Memory, memory: Memory, received: int, as_json: bool) -> None:
    people, earlier, home = (
        memory.network.members(),
        earlier_entries.find(memory),
        Home(memory.home),
    )
    data = {"members": people, "received": received, "earlier_team_entries": len(earlier)}
    names = ", ".join(person.name for person in people)
    joined = f"Joined as the team {home.team}" if home.first else "Joined"
    report(
        as_json,
        data | {"joined": True, "team": home.team},
        f"{joined}, and received {counted(received, 'operation')}. Members: {names}.",
    )
    if earlier:
        remark(display.kept_here(len(earlier), home.team if home.first else None))
    if warning := archiving.service_warning(memory):
        remark(warning)
    if home.first:
        _remind_of_key(memory)
        each_team.offer_repository(first, memory, home.team)


def _report_waiting(first: Memory, memory: Memory, as_json: bool) -> None:
    home, people = Home(memory.home), memory.network.members()
    joins = [one for one in offsite.joins(first) if one.team == home.team]
    if not joins:  # The service has finished it meanwhile.
        return _report_joined(first, memory, 0, as_json)
    data = {"members": people, "received": 0, "joined": False, "team": home.team, "join": joins[0]}
    data["earlier_team_entries"] = len(earlier_entries.find(memory))
    text = display.applied(joins[0], is_served=first.is_served, has_teammates=len(people) > 1)
    report(as_json, data, text)
    if home.first:
        remark(display.how_to_assign(home.team))
    return _remind_of_key(memory) if home.first else None


def _call_off(code: str | None, name: str | None, as_json: bool) -> None:
    from lorelog_replication import every_team, storage_join
    from lorelog_replication.join_record import JoinFile, records, team_that_used

    with Memory.open() as first:
        joins = {team: one for team, one in records(first.home).items() if not one.is_joined}
        if name is not None or code is not None:
            wanted = name.strip().lower() if name is not None else team_that_used(first, str(code))
            joins = {team: one for team, one in joins.items() if team == wanted}
        if not joins:
            raise NotFoundError("no such join is waiting; `lorelog status` shows any that is")
        if len(joins) > 1:
            raise InvalidInputError(f"say which join, with --in {' or --in '.join(joins)}")
        ((name, record),), is_withdrawn = joins.items(), True
        if record.application:
            with each_team.opened(first, first.teams.named(name)) as memory:
                is_withdrawn = storage_join.call_off(memory)
        else:
            JoinFile.of_team(first.home, name).delete()
        if record.adds_team and not every_team.discard_if_unused(first, name):
            remark(f"The team {name} stays as a team of one, since it has entries or repositories.")
    report(as_json, {"cancelled": True, "withdrawn": is_withdrawn}, "The join is called off.")
    if not is_withdrawn:
        remark("The inviter may still list this computer as a member. An admin can remove it.")


def _remind_of_key(memory: Memory) -> None:
    if memory.network.recovery_key():
        home = Home(memory.home)
        remark(display.save_key_of(home.team) if home.first else display.SAVE_RECOVERY_KEY)
