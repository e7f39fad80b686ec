"""workspace serve."""

import click


@click.command()
def serve() -> None:
    """Run the workspace, until stopped."""
