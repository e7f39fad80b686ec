"""invite, join, serve, sync and leave."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from lorelog import Memory, NotAllowedError, SyncError
from lorelog_cli import archiving
from lorelog_cli.commands import options
from lorelog_cli.commands.nodes import StoppedError, log_to_stderr, with_node
from lorelog_cli.commands.terminal import agrees, confirm, key_from, remark, report
from lorelog_cli.display import network as display
from lorelog_cli.display.erasure import erasure_notice
from lorelog_cli.display.text import counted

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
@options.as_json
def invite(
    device: bool | None,
    workspace: bool,
    address: str | None,
    via: str | None,
    listen: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Make a code that lets one computer join. It works once, within a day.

    With a service running, this prints the code and returns. Otherwise it waits for the joiner.
    """
    from lorelog_replication import service
    from lorelog_replication.protocol import invites

    options.refuse_both(("--via", via), ("--address", address))
    options.refuse_both(("--via", via), ("--workspace", workspace))
    if device is None and not workspace:
        device = not yes and agrees("Is it for another computer of your own, not a teammate's?")
    kind = invites.kind_of(device=bool(device), workspace=workspace)

    def show(code: str) -> None:
        report(as_json, {"code": code, "kind": "teammate" if kind == "person" else kind}, code)
        remark(_NEXT_STEP[kind])
        if memory.network.recovery_key():
            remark(display.SAVE_RECOVERY_KEY)

    async def wait(node: "Node") -> None:
        show(code := await node.invite(device=bool(device), workspace=workspace, address=address))
        remark("Waiting for it to join. Ctrl-C stops.")
        remark(f"{await node.wait_for_joiner(code)} has joined. `lorelog serve` keeps you in sync.")

    with Memory.open() as memory:
        if via:
            _invite_through(memory, via, bool(device), show)
        elif memory.is_served:
            show(service.invite(memory, kind, address))
        else:
            still = "within a day, the code still works while `lorelog serve` runs at its address"
            with_node(memory, wait, listen=listen, if_stopped=still)


@click.command()
@click.argument("code")
@options.recovery_key
@click.option(
    "--share-earlier", is_flag=True, help="Share your earlier team entries with this team."
)
@click.option("--via", metavar="STORAGE", help="The code's storage, if it has another name here.")
@options.yes
@options.as_json
def join(
    code: str,
    recovery_key: str | None,
    share_earlier: bool,
    via: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Join a network with an invite code, and sync.

    Your personal entries and your other devices come along. Team entries from an earlier network
    stay on this computer unless you share them. With a recovery key, this computer joins as yours.
    """
    key = key_from(recovery_key)
    with Memory.open() as memory:
        if len(memory.network.members()) > 1:
            confirm("leave your present team, if the invite is to another", yes)
        synced = _enter(memory, code, key, via, yes)
        earlier = memory.unshared(memory.list(scope="team", all_namespaces=True))
        some = counted(len(earlier), "team entry")
        # Not with --yes alone: these may be another team's.
        if earlier and (share_earlier or agrees(f"Share your {some} from before with this team?")):
            for repo in {entry.repo for entry in earlier}:
                try:
                    memory.share(*(entry.id for entry in earlier if entry.repo == repo))
                except NotAllowedError as error:
                    remark(f"Not shared: {error}.")
            with_node(memory, lambda node: node.sync())
            earlier = memory.unshared(memory.list(scope="team", all_namespaces=True))
            some = counted(len(earlier), "team entry")
        people = memory.network.members()
        if warning := archiving.service_warning(memory):
            remark(warning)
    data = {"members": people, "received": synced.received, "earlier_team_entries": len(earlier)}
    names = ", ".join(person.name for person in people)
    report(
        as_json,
        data,
        f"Joined, and received {counted(synced.received, 'operation')}. Members: {names}.",
    )
    if earlier:
        remark(
            f"Kept on this computer only: {some} from before. "
            "`lorelog share --team --all-repos --all-namespaces` shares them."
        )


@click.command()
@options.listen
@options.as_json
def serve(listen: str | None, as_json: bool) -> None:
    """Stay in sync and keep the search views current, until stopped."""
    # NumPy's other threads spin after each search, and take the cores from the hook that waits.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from lorelog_cli.commands.main import run_forwarded
    from lorelog_cli.service import renewal
    from lorelog_cli.service.forwarding.running import serve_forwarded
    from lorelog_replication import service
    from lorelog_replication.transport.tasks import background

    log_to_stderr()

    async def stay(node: "Node") -> None:
        closed = "with no port open until you invite someone"
        where = f"on {node.address}" if node.address else closed
        async with background() as nursery:
            await nursery.start(serve_forwarded, memory, run_forwarded)
            report(as_json, {"address": node.address}, f"Serving {memory.home} {where}.")
            await renewal.until_outdated()

    with suppress(StoppedError):
        with service.open_memory() as memory:
            with_node(memory, stay, listen=listen, as_service=True)
        renewal.restart()


@click.command()
@click.argument("address", required=False, metavar="[HOST:PORT]")
@options.as_json
def sync(address: str | None, as_json: bool) -> None:
    """Exchange what is new with every reachable peer and the archive, or with one peer.

    \b
      lorelog sync
      lorelog sync 192.168.1.20:7467
    """
    from lorelog_replication.protocol.session import REMOVED

    with Memory.open() as memory:
        memory.repos.follow_all()
        synced = with_node(memory, lambda node: node.sync(address))
        has_archive = bool(memory.settings.read().archive)
        if memory.erasure_pending:
            remark(erasure_notice(memory.unchecked_files))
    lines = [
        f"{peer.device}: {peer.error or f'received {peer.received:,}, sent {peer.sent:,}'}"
        for peer in synced.peers
    ]
    data = {"peers": synced.peers, "received": synced.received, "sent": synced.sent}
    if synced.peers and not synced.reached:
        report(as_json, data, "")
        # An older member says this without the proof that would have ended the sync above.
        if removal := next((line for line in lines if line.endswith(REMOVED)), None):
            raise SyncError(f"{removal}; run `lorelog leave` to go on with its entries")
        if len(lines) == 1 and has_archive:
            raise SyncError(lines[0])
        raise SyncError(
            f"no peer could be reached ({'; '.join(lines[-3:])}); is `lorelog serve` running there?"
        )
    nobody = "No peer's address is known here; run `lorelog sync HOST:PORT`, or `lorelog invite`."
    report(as_json, data, "\n".join(lines) or nobody)


@click.command()
@click.option("--erase", is_flag=True, help="Also delete the team's entries from this computer.")
@options.yes
@options.as_json
def leave(erase: bool, yes: bool, as_json: bool) -> None:
    """Take this computer out of its network. Its entries stay, here and with the team."""
    confirm("leave the network" + " and delete the team's entries here" * erase, yes)
    with Memory.open() as memory:
        is_listed = not (memory.network.is_alone() or memory.network.is_removed())
        told = with_node(memory, lambda node: node.leave(erase=erase))
    report(as_json, {"left": True, "told": told, "erased": erase}, "This computer has left.")
    if is_listed and not told:
        remark("No peer could be reached, so they still list it. An admin can remove it.")


def _invite_through(
    memory: Memory, storage: str, device: bool, show: Callable[[str], None]
) -> None:
    from lorelog_replication import Archive

    with Archive.open(memory, storage) as archive:
        archive.add()
        if warning := archiving.service_warning(memory):
            remark(warning)
        show(code := archive.invite(device=device))
        if not memory.is_served:
            remark(
                "Waiting for it to join. After Ctrl-C, a `lorelog sync` within a day lets it in."
            )
            remark(
                f"{archive.wait_for_joiner(code)} has joined. `lorelog serve` keeps you in sync."
            )


def _enter(memory: Memory, code: str, key: str | None, via: str | None, yes: bool) -> "SyncReport":
    """Try to join, ask if need be, and try again: Ctrl-C cannot end a prompt on a node's thread."""
    owners: list[str] = []

    def not_yet(name: str) -> bool:
        owners.append(name)
        return False

    try:
        return with_node(
            memory, lambda node: node.join(code, confirm=not_yet, recovery_key=key, via=via)
        )
    except NotAllowedError:
        if not owners:
            raise
    (owner,) = owners
    confirm(f"make this computer one of {owner}'s own, with personal entries going both ways", yes)
    return with_node(memory, lambda node: node.join(code, confirm=owner.__eq__, via=via))
