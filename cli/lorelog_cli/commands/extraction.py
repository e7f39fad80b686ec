"""extract."""

import click

from lorelog import Memory
from lorelog.extraction.extractor import BUILTIN, load_extractor
from lorelog.settings import choices
from lorelog_cli.commands import options
from lorelog_cli.commands.settings import store
from lorelog_cli.commands.terminal import confirm, report

_EFFECTS = {
    "off": 'Only "Remember this: ..." makes a draft.',
    "review": "Facts in what you type become drafts; see `lorelog drafts`.",
    "auto": "Facts are saved where the agent proves that you typed them, and are drafts elsewhere.",
}


@click.command()
@click.argument("mode", type=click.Choice(choices("extract"), case_sensitive=False), required=False)
@click.option("--extractor", metavar="NAME", help="builtin, or remote:MODEL@https://HOST/v1.")
@options.yes
@options.as_json
def extract(mode: str | None, extractor: str | None, yes: bool, as_json: bool) -> None:
    """Show or set whether facts are drawn from what you type to agents.

    \b
      off      nothing is extracted (the default)
      review   each fact becomes a draft
      auto     facts are saved, if the agent proves that you typed them
    """
    with Memory.open() as memory:
        before = memory.settings.read()
        name = before.extractor if extractor is None else extractor.strip()
        is_chosen = extractor is not None or mode not in (None, "off")
        if is_chosen:
            load_extractor(name)  # refuses a name of the wrong form
            if name not in (BUILTIN, before.extract_remotely):
                confirm(f"send what you type to agents to {name.removeprefix('remote:')}", yes)
            memory.tend()  # What was typed so far is dealt with under the old settings.
            store("extract_remotely", None if name == BUILTIN else name)
        if extractor is not None:
            store("extractor", name)
        if mode:
            store("extract", mode)
            memory.tend()  # With `off`, this erases whatever still waits for an endpoint.
        now = memory.settings.read()
    by = f", by {now.extractor}" * (now.extractor != BUILTIN and now.extract != "off")
    text = f"Extraction: {now.extract}{by}. {_EFFECTS[now.extract]}"
    report(as_json, {"extract": now.extract, "extractor": now.extractor}, text)
