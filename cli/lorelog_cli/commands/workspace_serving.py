"""workspace serve."""

from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

import click

from lorelog import Memory
from lorelog.base.addresses import Address
from lorelog_cli.commands import options
from lorelog_cli.commands.nodes import StoppedError, with_node
from lorelog_cli.commands.terminal import report

if TYPE_CHECKING:  # Trio is slow to import, and `--help` loads this module.
    from lorelog_replication import Node

_FILE = click.Path(exists=True, dir_okay=False)


@click.command()
@click.option("--listen", metavar="HOST:PORT", help="Where members' computers sync.")
@click.option(
    "--http",
    metavar="HOST:PORT",
    default="127.0.0.1:7468",
    show_default=True,
    help="Where agents call. Beyond loopback it needs TLS.",
)
@click.option("--tls-cert", type=_FILE, help="The certificate and its chain, as PEM.")
@click.option("--tls-key", type=_FILE, help="Its private key, as PEM.")
@click.option(
    "--rate-limit",
    metavar="N",
    type=click.IntRange(min=1),
    default=6_000,
    show_default=True,
    help="Requests a minute for each token.",
)
@options.as_json
def serve(
    listen: str | None,
    http: str,
    tls_cert: str | None,
    tls_key: str | None,
    rate_limit: int,
    as_json: bool,
) -> None:
    """Run the workspace, until stopped: sync for members, and MCP and rooms for agents."""
    import trio

    from lorelog.workspace.host import WorkspaceHost
    from lorelog_cli.workspace_server import serving

    if bool(tls_cert) != bool(tls_key):
        raise click.UsageError("give both --tls-cert and --tls-key, or neither")
    http_options = serving.HttpOptions(Address.parse(http), tls_cert, tls_key, rate_limit)
    http_options.check()
    serving.log_without_text()

    async def stay(node: Node) -> None:
        with ExitStack() as stack:
            server = serving.serving(workspace_host, http_options, backend)
            # Whatever the MCP SDK makes on trio's thread would belong to trio.
            url = await trio.to_thread.run_sync(stack.enter_context, server)
            text = f"Serving the workspace: members sync on {node.address}, and agents call {url}."
            report(as_json, {"address": node.address, "url": url}, text)
            await trio.sleep_forever()

    with suppress(StoppedError), Memory.open() as memory, WorkspaceHost(memory) as workspace_host:
        backend = serving.backend_of(workspace_host)
        with_node(memory, stay, listen=listen, as_service=True, workspace_host=workspace_host)
