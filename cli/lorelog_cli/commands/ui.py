import click


@click.command("ui")
def command() -> None:
    pass
