"""ui."""

from contextlib import ExitStack

import click

from lorelog import Memory
from lorelog.base.addresses import Address
from lorelog_cli.commands import options
from lorelog_cli.commands.terminal import remark, report


@click.command()
@options.listen
@click.option("--no-open", is_flag=True, help="Only print the link.")
@options.all_namespaces
@options.as_json
def ui(listen: str | None, no_open: bool, all_namespaces: bool, as_json: bool) -> None:
    """Open a web page to search, edit and approve memories.

    It listens on loopback, by default on a free port, until Ctrl-C. A link works once, and using
    it prints the next.
    """
    from lorelog_cli.web import server  # Starlette and uvicorn are slow to import.
    from lorelog_cli.web.sign_in import opened_in_browser
    from lorelog_replication.every_team import running_jobs

    def ready(link: str) -> None:
        report(as_json, {"url": link}, link)
        if not as_json:
            remark("The link works once. Ctrl-C stops the page.")
        if not no_open:
            stack.enter_context(opened_in_browser(link))

    def renewed(link: str) -> None:
        report(as_json, {"url": link}, f"Opened. For another browser: {link}")

    address = Address.parse(listen or "127.0.0.1:0")
    with (
        Memory.open(all_namespaces=all_namespaces, download=False) as memory,
        running_jobs(memory),
        ExitStack() as stack,
    ):
        server.serve(memory, address, ready, renewed)
