"""invite, join, serve, sync and leave."""

import logging
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Literal, TypeVar

import click

from lorelog import Memory, NotAllowedError, SyncError
from lorelog_cli.commands import options
from lorelog_cli.commands.terminal import agrees, confirm, key_from, remark, report
from lorelog_cli.display import network as display
from lorelog_cli.display.entries import ERASURE_PENDING
from lorelog_cli.display.text import counted

if TYPE_CHECKING:  # Trio is slow to import, and `--help` loads this module.
    from lorelog_replication import Node, SyncReport

T = TypeVar("T")


class _StoppedError(SyncError):
    """A signal ended the command."""


@click.command()
@click.option(
    "--device/--teammate", default=None, help="For your other computer, or for someone else."
)
@click.option(
    "--address", metavar="HOST:PORT", help="Another address of this computer, tried first."
)
@click.option("--via", metavar="STORAGE", help="Join through this archive, with no connection.")
@options.listen
@options.yes
@options.as_json
def invite(
    device: bool | None,
    address: str | None,
    via: str | None,
    listen: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Make a code that lets one computer join. It works once, within a day.

    With a service running, this prints the code and returns. Otherwise it waits for the joiner.
    """
    from lorelog_replication import invites, service

    options.refuse_both(("--via", via), ("--address", address))
    if device is None:
        device = not yes and agrees("Is it for another computer of your own, not a teammate's?")

    def show(code: str) -> None:
        report(as_json, {"code": code, "kind": "device" if device else "teammate"}, code)
        remark(f"On {'your other' if device else 'their'} computer, run: lorelog join CODE")
        if memory.network.recovery_key():
            remark(display.SAVE_RECOVERY_KEY)

    async def wait(node: "Node") -> None:
        show(code := await node.invite(device=bool(device), address=address))
        remark("Waiting for it to join. Ctrl-C stops.")
        remark(f"{await node.wait_for_joiner(code)} has joined. `lorelog serve` keeps you in sync.")

    with Memory.open() as memory:
        if via:
            _invite_through(memory, via, device, show)
        elif memory.replica.home.is_served:
            listening_at = partial(service.wait_for_addresses, memory.replica)
            show(invites.make_code(memory.replica, device, address, listening_at))
        else:
            still = "within a day, the code still works while `lorelog serve` runs at its address"
            _with_node(memory, wait, listen=listen, if_stopped=still)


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
        earlier = memory.unshared(memory.list(scope="team"))
        some = counted(len(earlier), "team entry")
        # Not with --yes alone: these may be another team's.
        if earlier and (share_earlier or agrees(f"Share your {some} from before with this team?")):
            for repo in {entry.repo for entry in earlier}:
                try:
                    memory.share(*(entry.id for entry in earlier if entry.repo == repo))
                except NotAllowedError as error:
                    remark(f"Not shared: {error}.")
            _with_node(memory, lambda node: node.sync())
            earlier = memory.unshared(memory.list(scope="team"))
            some = counted(len(earlier), "team entry")
        people = memory.network.members()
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
            "`lorelog share --team --all-repos` shares them."
        )


@click.command()
@options.listen
@options.as_json
def serve(listen: str | None, as_json: bool) -> None:
    """Stay in sync and keep the search views current, until stopped."""
    from lorelog_cli.service import renewal

    # Ours alone: zeroconf would log a traceback whenever a laptop leaves a network.
    logger, handler = logging.getLogger("lorelog"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)

    async def stay(node: "Node") -> None:
        closed = "with no port open until you invite someone"
        where = f"on {node.address}" if node.address else closed
        report(as_json, {"address": node.address}, f"Serving {memory.home} {where}.")
        await renewal.until_outdated()

    with suppress(_StoppedError):
        with Memory.open(download=False) as memory:
            _with_node(memory, stay, listen=listen, as_service=True)
        renewal.restart()


@click.command()
@click.argument("address", required=False, metavar="[HOST:PORT]")
@options.as_json
def sync(address: str | None, as_json: bool) -> None:
    """Exchange what is new with every reachable peer and the archive, or with one peer."""
    with Memory.open() as memory:
        synced = _with_node(memory, lambda node: node.sync(address))
        has_archive = bool(memory.replica.settings.read().archive)
        if memory.replica.erasure_pending:
            remark(ERASURE_PENDING)
    lines = [
        f"{peer.device}: {peer.error or f'received {peer.received:,}, sent {peer.sent:,}'}"
        for peer in synced.peers
    ]
    data = {"peers": synced.peers, "received": synced.received, "sent": synced.sent}
    if synced.peers and not synced.reached:
        report(as_json, data, "")
        if len(lines) == 1 and has_archive:
            raise SyncError(lines[0])
        raise SyncError(
            f"no peer could be reached ({'; '.join(lines[-3:])}); is `lorelog serve` running there?"
        )
    report(as_json, data, "\n".join(lines) or "No peer has an address that is known here.")


@click.command()
@click.option("--erase", is_flag=True, help="Also delete the team's entries from this computer.")
@options.yes
@options.as_json
def leave(erase: bool, yes: bool, as_json: bool) -> None:
    """Take this computer out of its network. Its entries stay, here and with the team."""
    confirm("leave the network" + " and delete the team's entries here" * erase, yes)
    with Memory.open() as memory:
        told = _with_node(memory, lambda node: node.leave(erase=erase))
    report(as_json, {"left": True, "told": told, "erased": erase}, "This computer has left.")
    if not told:
        remark("No peer could be reached, so they still list it. An admin can remove it.")


def _invite_through(
    memory: Memory, storage: str, device: bool, show: Callable[[str], None]
) -> None:
    from lorelog_replication import Archive

    with Archive.open(memory, storage) as archive:
        archive.add()
        show(code := archive.invite(device=device))
        if not memory.replica.home.is_served:
            remark(
                "Waiting for it to join. After Ctrl-C, a `lorelog sync` within a day lets it in."
            )
            remark(
                f"{archive.wait_for_joiner(code)} has joined. `lorelog serve` keeps you in sync."
            )


def _enter(memory: Memory, code: str, key: str | None, via: str | None, yes: bool) -> "SyncReport":
    """The question is put between two tries, since Ctrl-C cannot end one on a node's thread."""
    owners: list[str] = []

    def not_yet(name: str) -> bool:
        owners.append(name)
        return False

    try:
        return _with_node(
            memory, lambda node: node.join(code, confirm=not_yet, recovery_key=key, via=via)
        )
    except NotAllowedError:
        if not owners:
            raise
    (owner,) = owners
    confirm(f"make this computer one of {owner}'s own, with personal entries going both ways", yes)
    return _with_node(memory, lambda node: node.join(code, confirm=owner.__eq__, via=via))


def _with_node(
    memory: Memory,
    work: Callable[["Node"], Awaitable[T]],
    *,
    listen: str | Literal[False] | None = False,
    as_service: bool = False,
    if_stopped: str = "nothing is lost, so run the command again to finish",
) -> T:
    """Ctrl-C and SIGTERM stop the work, and the node says goodbye. A second one does not wait."""
    import trio

    from lorelog_replication import Node
    from lorelog_replication.transport.tasks import background

    async def stop_on_signal(scope: trio.CancelScope, task_status: trio.TaskStatus[None]) -> None:
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            task_status.started()
            await anext(signals)
        scope.cancel()

    async def run() -> T:
        async with background() as nursery:
            await nursery.start(stop_on_signal, working := trio.CancelScope())
            async with Node.open(
                memory, listen=listen, gossip=as_service, as_service=as_service
            ) as node:
                with working:
                    return await work(node)
        raise _StoppedError(f"stopped; {if_stopped}")

    result = trio.run(run)
    if not as_service:
        memory.replica.catch_up()  # so that the next recall need not
    return result
