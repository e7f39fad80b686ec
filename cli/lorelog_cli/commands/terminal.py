"""Talking to whoever runs a command. Results go to stdout; remarks and questions to stderr."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click
import msgspec

from lorelog import limits
from lorelog.errors import InvalidInputError, NotAllowedError
from lorelog_cli import invocation
from lorelog_cli.display.text import plain, plain_json

if TYPE_CHECKING:
    from rich.progress import Progress

    from lorelog import Entry

_PREVIEWED = 10

_bars: list[Progress] = []  # those on the screen


def is_interactive() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()


def report(as_json: bool, data: object, text: str | Callable[[], str]) -> None:
    if as_json:
        encoded = msgspec.json.encode(data).decode()
        _echo(encoded if encoded.isascii() else plain_json(encoded))
    elif shown := text if isinstance(text, str) else text():
        _echo(plain(shown))


def remark(text: str) -> None:
    _echo(click.style(plain(text), dim=True), is_remark=True)


def complain(message: str) -> None:
    _echo(f"lorelog: {plain(message, one_line=True)}", is_remark=True)


def agrees(question: str, *, default: bool = False) -> bool:
    """Without a terminal nothing is asked, and the answer is no."""
    return is_interactive() and click.confirm(plain(question), default=default, err=True)


def confirm(action: str, yes: bool) -> None:
    """Go on only with `--yes`, or a yes at the terminal."""
    if yes or agrees(f"{action[0].upper()}{action[1:]}?"):
        return
    if is_interactive():
        raise NotAllowedError("nothing was changed")
    raise NotAllowedError(f"this would {action}; add --yes to confirm")


def preview(entries: Sequence[Entry], as_json: bool) -> None:
    """Show the first few of the entries that a question is about."""
    from lorelog_cli.display.entries import listing  # `--help` has no need of entries.

    if entries:
        more = f"\n… and {len(entries) - _PREVIEWED:,} more" if len(entries) > _PREVIEWED else ""
        click.echo(plain(listing(entries[:_PREVIEWED])) + more, err=as_json)


def text_from(argument: str) -> str:
    """An argument's text, or standard input's for `-`."""
    if argument != "-":
        return argument
    if sys.stdin is None:
        raise InvalidInputError("standard input is closed; give the text as an argument")
    # Enough to tell that it is too long, without reading an endless stream.
    return sys.stdin.read(limits.MAX_TEXT_BYTES + 3).removesuffix("\n")


def key_from(argument: str | None) -> str | None:
    """With `-` a key stays out of the shell's history and the list of processes."""
    if argument == "-" and is_interactive():
        return str(click.prompt("Recovery key", hide_input=True, err=True))
    return argument and text_from(argument)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console  # slow to import
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)
        _bars.append(bar)
        try:
            yield lambda done, total: bar.update(task, completed=done, total=total)
        finally:
            _bars.remove(bar)


@contextmanager
def without_progress() -> Iterator[None]:
    """While another program asks a question, which a bar would draw over."""
    for bar in _bars:
        bar.stop()
    yield
    for bar in _bars:
        bar.start()


def _echo(text: str, *, is_remark: bool = False) -> None:
    if theirs := invocation.current.get():
        click.echo(text, theirs.remarks if is_remark else theirs.output, color=theirs.has_terminal)
    else:
        click.echo(text, err=is_remark)
