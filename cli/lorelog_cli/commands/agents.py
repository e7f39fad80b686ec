"""mcp and last."""

import os
import sys
from contextlib import closing
from functools import partial

import click

from lorelog import InvalidInputError, Memory, NotFoundError
from lorelog.base import paths
from lorelog.base.addresses import Address
from lorelog.base.home import Home
from lorelog_cli import hosts, invocation
from lorelog_cli.commands import options
from lorelog_cli.commands.terminal import remark, report
from lorelog_cli.display.agents import timeline
from lorelog_cli.display.text import local_time


@click.command()
@click.option("--http", metavar="HOST:PORT", help="Serve POST /mcp on loopback, behind a token.")
@click.option("--agent", help="The agent to record in entries. Default: the client's name.")
@options.as_json
def mcp(http: str | None, agent: str | None, as_json: bool) -> None:
    """Serve the memory to an agent over MCP. `lorelog setup` registers this for you."""
    if http is None and sys.stdin is None:
        raise InvalidInputError("standard input is closed; have an agent start this, or add --http")
    parent = os.getppid()
    # The SDK takes most of a second to import.
    from lorelog_cli.mcp_server import serving
    from lorelog_cli.mcp_server.searches import Searches
    from lorelog_cli.mcp_server.tools import Tools, server_of
    from lorelog_cli.service import on_demand
    from lorelog_cli.service.forwarding import sending
    from lorelog_replication.every_team import running_jobs

    with (
        # A reader's container has had no set-up in which to fetch the model.
        Memory.open(download=bool(paths.reader_key())) as memory,
        closing(Searches(memory, partial(sending.offer_search, str(memory.home)))) as searches,
        running_jobs(memory),
    ):
        on_demand.start_if_wanted(Home(memory.home))
        tools = Tools(memory, agent, searches)
        if http is None:
            return serving.serve_stdio(server_of(tools), parent)
        token = serving.http_token(Home(memory.home))

        def ready(url: str) -> None:
            report(as_json, {"url": url, "token": token}, f"{url}\nAuthorization: Bearer {token}")

        return serving.serve_http(server_of(tools), Address.parse(http), token, ready)


@click.command()
@options.in_team
@options.as_json
def last(in_team: str | None, as_json: bool) -> None:
    """Show the memory block that the last agent session opened with, and what it got later."""
    with invocation.open_memory(hosts.agent_and_session()[0], in_team) as memory:
        briefing = memory.last_briefing()
    if briefing is None:
        raise NotFoundError("no agent session has started yet; `lorelog doctor` checks the hooks")
    later = ["", "Since then:", *timeline([], briefing.later)] if briefing.later else []
    report(as_json, briefing, "\n".join([briefing.block, *later]))
    if not as_json:
        remark(f"Given to {briefing.agent} at {local_time(briefing.at)}.")
