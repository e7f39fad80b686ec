"""serve, sync and leave."""

import os
from contextlib import closing, suppress
from typing import TYPE_CHECKING

import click

from lorelog import Memory, SyncError
from lorelog.base.home import Home
from lorelog_cli.commands import each_team, options
from lorelog_cli.commands.each_team import Outcome
from lorelog_cli.commands.nodes import StoppedError, log_to_stderr, with_node
from lorelog_cli.commands.terminal import confirm, remark, report
from lorelog_cli.display import network as display
from lorelog_cli.display.erasure import erasure_notice
from lorelog_replication import earlier_entries, offsite

if TYPE_CHECKING:  # Trio is slow to import, and `--help` loads this module.
    from lorelog.memory.teams import Team
    from lorelog_replication import BackgroundNode, Node


@click.command()
@options.listen
@click.option(
    "--in", "in_team", metavar="TEAM", help="The team that --listen is for. Default: this folder's."
)
@options.as_json
def serve(listen: str | None, in_team: str | None, as_json: bool) -> None:
    """Keep every team in sync and the search views current, until stopped."""
    # NumPy's other threads spin after each search, and take the cores from the hook that waits.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from trio.to_thread import run_sync

    from lorelog_cli.commands.main import run_forwarded
    from lorelog_cli.service import renewal
    from lorelog_cli.service.forwarding.running import serve_forwarded
    from lorelog_replication import BackgroundNode, Node, service
    from lorelog_replication.every_team import OtherTeams
    from lorelog_replication.job_runner import JobRunner
    from lorelog_replication.transport.tasks import background

    log_to_stderr()

    def listen_of(home: Memory) -> str | None:
        return listen if home.home == meant.home else None

    def start(home: Memory) -> BackgroundNode:
        own, first = listen_of(home), listen_of(memory)
        return BackgroundNode(Node.open(home, listen=own, as_service=True, first_listen=first))

    async def stay(node: Node) -> None:
        await run_sync(others.follow)
        runner.start(others.job())
        addresses = {name: other.address for name, other in others.running().items()}
        addresses = {Home(memory.home).team: node.address} | addresses
        async with background() as nursery:
            await nursery.start(serve_forwarded, memory, run_forwarded)
            data: dict[str, object] = {"address": addresses.get(meant.name)}
            if len(addresses) > 1:
                data["teams"] = [{"name": name, "address": at} for name, at in addresses.items()]
            report(as_json, data, display.serving(memory.home, addresses))
            await renewal.until_outdated()

    with suppress(StoppedError):
        with service.open_memory() as memory:
            meant = each_team.meant(memory, in_team, only_one=bool(listen))[0]
            others = OtherTeams(memory, service.open_memory, start, lambda node: node.is_running)
            with closing(others), closing(JobRunner(memory)) as runner:
                with_node(memory, stay, listen=listen_of(memory), as_service=True)
        renewal.restart()


@click.command()
@click.argument("address", required=False, metavar="[HOST:PORT]")
@each_team.in_team
@options.as_json
def sync(address: str | None, in_team: str | None, as_json: bool) -> None:
    """Exchange what is new with every reachable peer and the archive, or with one peer.

    It covers every team. An address is tried for the current repository's team only.

    \b
      lorelog sync
      lorelog sync 192.168.1.20:7467
    """
    from lorelog_replication import every_team

    def work(team: Team) -> Outcome:
        with each_team.opened(first, team) as memory:
            return _sync(memory, address)

    with Memory.open() as first:
        teams = each_team.meant(first, in_team, only_one=bool(address))
        try:
            each_team.report_each(first, teams, work, as_json)
        finally:
            every_team.discard_failed(first)


@click.command()
@click.option("--erase", is_flag=True, help="Also delete the team's entries from this computer.")
@options.yes
@options.in_team
@options.as_json
def leave(erase: bool, yes: bool, in_team: str | None, as_json: bool) -> None:
    """Take this computer out of its network. Its entries stay, here and with the team."""
    from lorelog_replication import every_team, jobs

    with Memory.open() as first:
        (team,) = each_team.meant(first, in_team, only_one=True)
        action = (
            f"leave the team {team.name}" if len(first.teams.list()) > 1 else "leave the network"
        )
        action += " and delete the team's entries here" * erase
        confirm(action + ", and call off the join that waits" * jobs.is_joining(team.home), yes)
        with each_team.opened(first, team) as memory:
            is_listed = not (memory.network.is_alone() or memory.network.is_removed())
            told = with_node(memory, lambda node: node.leave(erase=erase))
        text = "This computer has left."
        if not team.is_first:
            is_gone = every_team.discard_if_unused(first, team.name)
            text = display.left(team, erased=erase, is_gone=is_gone)
    report(as_json, {"left": True, "told": told, "erased": erase, "team": team.name}, text)
    if as_json and not team.is_first:
        remark(text)
    if is_listed and not told:
        remark("No peer could be reached, so they still list it. An admin can remove it.")


def _sync(memory: Memory, address: str | None) -> Outcome:
    from lorelog_replication import jobs
    from lorelog_replication.protocol.session import REMOVED

    home, was_joining = Home(memory.home), jobs.is_joining(memory.home)
    memory.repos.follow_all()
    synced = with_node(memory, lambda node: node.sync(address))
    if memory.erasure_pending:
        remark(erasure_notice(memory.unchecked_files))
    lines = [
        f"{peer.device}: {peer.error or f'received {peer.received:,}, sent {peer.sent:,}'}"
        for peer in synced.peers
    ]
    data = {"peers": synced.peers, "received": synced.received, "sent": synced.sent}
    joins = [one for one in offsite.joins(memory) if one.team == home.team and was_joining]
    news = [display.join_line(one) for one in joins]
    if was_joining and not joins:
        news.append(f"Joined. Members: {', '.join(m.name for m in memory.network.members())}.")
        if earlier := earlier_entries.find(memory):
            news.append(display.kept_here(len(earlier), home.team if home.first else None))
    if was_joining:
        data |= {"joined": not joins, "join": joins[0] if joins else None}
    if synced.peers and not synced.reached:
        # An older member says this without the proof that would have ended the sync above.
        if removal := next((line for line in lines if line.endswith(REMOVED)), None):
            why = f"{removal}; run `lorelog leave` to go on with its entries"
        elif len(lines) == 1 and memory.settings.read().archive:
            why = lines[0]
        else:
            tried = "; ".join(lines[-3:])
            why = f"no peer could be reached ({tried}); is `lorelog serve` running there?"
        return Outcome(data, "\n".join(news), SyncError(why))
    nobody = "No peer's address is known here; run `lorelog sync HOST:PORT`, or `lorelog invite`."
    return Outcome(data, "\n".join([*news, *lines]) or nobody)
