import click


@click.command("file")
def command() -> None:
    pass
