"""engine, which is about MemWal."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from lorelog import Entry, LorelogError, Memory, NotAllowedError
from lorelog_cli import invocation
from lorelog_cli.commands import each_team, options
from lorelog_cli.commands.terminal import confirm, remark, report, text_from
from lorelog_cli.display import memwal as display
from lorelog_cli.display.entries import listing
from lorelog_cli.display.text import counted, short

if TYPE_CHECKING:  # The engine is slow to import, and `--help` loads this module.
    from lorelog_replication.outside.engine import Engine

_PINS = ("filecoin", "walrus")
_LOOK_AGAIN_SECONDS = 5.0


@click.group()
def engine() -> None:
    """Mirror entries to MemWal, a hosted memory that reads them and cannot delete.

    \b
      export MEMWAL_PRIVATE_KEY=... MEMWAL_ACCOUNT_ID=...
      lorelog engine on
    """


@engine.command()
@click.option("--include-me", is_flag=True, help="Also send your personal entries.")
@click.option("--include-teammates", is_flag=True, help="Also send the entries that others wrote.")
@click.option("--include-history", is_flag=True, help="Also send those that exist already.")
@click.option(
    "--pin", type=click.Choice(_PINS), help="Keep an encrypted archive on Lighthouse too."
)
@options.yes
@each_team.choice
@options.as_json
def on(
    include_me: bool,
    include_teammates: bool,
    include_history: bool,
    pin: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Send your team entries to MemWal from now on, and ask it in every recall."""
    from lorelog_replication.archive import Archive
    from lorelog_replication.outside.engine import Engine

    with each_team.open_chosen() as memory, Engine(memory) as opened:
        remark(opened.disclosure)
        confirm("turn MemWal on", yes)
        opened.memwal.search("lorelog", 1)  # so that a wrong key shows now
        if pin:
            with Archive.open(memory, pin) as archive:
                archive.add()
        opened.turn_on(personal=include_me, teammates=include_teammates, history=include_history)
        _remark_override(memory, "memwal")
        _report_status(memory, opened, as_json)


@engine.command()
@click.option(
    "--clear-index", is_flag=True, help="Also make the whole namespace unsearchable in MemWal."
)
@options.yes
@each_team.choice
@options.as_json
def off(clear_index: bool, yes: bool, as_json: bool) -> None:
    """Stop using MemWal. What it was sent stays there."""
    from lorelog_replication.outside.accounts import turn_off
    from lorelog_replication.outside.memwal import MemWal, MemWalAccount

    with each_team.open_chosen() as memory:
        turn_off(memory)  # first, so that nothing more is sent, whatever follows
        _remark_override(memory, "local")
        if not clear_index:
            return report(as_json, {"engine": "local"}, display.TURNED_OFF)
        account = MemWalAccount.configured(memory.settings.read())
    remark(display.clearing(account.namespace))
    confirm("clear MemWal's index", yes)
    count = MemWal(account).clear_index()
    return report(as_json, {"engine": "local", "cleared": count}, display.cleared(count))


@engine.command()
@each_team.choice
@options.as_json
def status(as_json: bool) -> None:
    """Show what is mirrored and what is pending. It makes no request."""
    with each_team.open_chosen() as memory:
        if memory.settings.read().engine == "local":
            return report(as_json, {"engine": "local"}, display.OFF)
    with _opened() as (memory, opened):
        return _report_status(memory, opened, as_json)


@engine.command()
@click.option(
    "--wait", type=click.IntRange(min=1), default=60, metavar="SECONDS", show_default=True
)
@each_team.choice
@options.as_json
def sync(wait: int, as_json: bool) -> None:
    """Send all that is pending, and wait until MemWal has stored it."""
    deadline = time.monotonic() + wait
    with _opened() as (memory, opened):
        opened.mirror.hurry()
        while (pause := opened.mirror.sync(deadline - time.monotonic(), paced=False)) is not None:
            if time.monotonic() + min(pause, _LOOK_AGAIN_SECONDS) >= deadline:
                break
            time.sleep(min(pause, _LOOK_AGAIN_SECONDS))
        if not opened.is_current():
            raise NotAllowedError(
                "MemWal's consent changed meanwhile, so no more was sent; "
                "see `lorelog engine status`"
            )
        _report_status(memory, opened, as_json)
        state = opened.mirror.status()
    if state.pending:
        raise LorelogError(state.failure or "some entries are still pending; run it again")


@engine.command()
@click.argument("text")
@click.option("--team", is_flag=True, help="The facts are for the team, not personal.")
@click.option("--save", is_flag=True, help="Remember them at once. They are drafts otherwise.")
@each_team.choice
@options.as_json
def analyze(text: str, team: bool, save: bool, as_json: bool) -> None:
    """Have MemWal find the facts in a text. It keeps them all, even those that you dismiss."""
    with _opened() as (memory, opened):
        scope, repo = "team" if team else "me", memory.repos.here()
        kept = opened.analyze(text_from(text), save=save, scope=scope, repo=repo)
        opened.mirror.status()  # so that the state knows of them, whatever happens next
    lines = [f"{short(one.id)}  {one.text}" for one in kept]
    report(as_json, [one.to_json() for one in kept], "\n".join(lines) or "No new facts.")
    if kept and not save:
        remark(f"These are drafts; `lorelog approve ID{' --team' * team}` keeps one.")


@engine.command()
@click.option("--limit", type=click.IntRange(min=1), default=20, show_default=True)
@click.option("--resend", is_flag=True, help="Queue what is missing to be sent again.")
@each_team.choice
@options.as_json
def verify(limit: int, resend: bool, as_json: bool) -> None:
    """Check that MemWal really finds the newest mirrored entries, at one request each."""
    checked: dict[Entry, bool] = {}
    with _opened() as (_, opened):
        for check in opened.verify(limit, resend=resend, on_throttle=_wait_out):
            checked[check.entry] = check.is_retrievable and checked.get(check.entry, True)
        mirrored = opened.mirror.status().mirrored
    missing = [entry for entry, is_there in checked.items() if not is_there]
    data = {"ok": not missing, "checked": len(checked), "missing": [entry.id for entry in missing]}
    found = f"MemWal finds all that were checked: {len(checked):,} of {mirrored:,}."
    report(as_json, data, listing(missing) or found)
    if missing:
        step = "`lorelog engine sync`" if resend else "`lorelog engine restore`, or add --resend"
        raise LorelogError(f"MemWal does not find {counted(len(missing), 'entry')}; run {step}")


@engine.command()
@click.option("--limit", type=click.IntRange(min=1), default=100, show_default=True)
@each_team.choice
@options.as_json
def restore(limit: int, as_json: bool) -> None:
    """Have the relayer rebuild its index from Walrus. No entry here changes."""
    with _opened() as (_, opened):
        done = opened.memwal.restore(limit)
    report(as_json, done, display.restored(done))


@contextmanager
def _opened() -> Iterator[tuple[Memory, Engine]]:
    from lorelog_replication.outside.engine import Engine

    with invocation.open_memory(team=each_team.chosen()) as memory:
        if memory.settings.read().engine != "memwal":
            raise NotAllowedError("MemWal is off; run `lorelog engine on` first")
        with Engine(memory) as opened:
            if not opened.is_disclosed:
                remark(display.turned_on(opened))
                opened.note_disclosure()
            yield memory, opened


def _wait_out(seconds: float) -> None:
    remark(f"Waiting {seconds:.0f} s for MemWal's rate limit.")
    time.sleep(seconds)


def _remark_override(memory: Memory, wanted: str) -> None:
    if memory.settings.read().engine != wanted:
        remark("Note: LORELOG_ENGINE is set, and overrides this.")


def _report_status(memory: Memory, opened: Engine, as_json: bool) -> None:
    state, account, consent = opened.mirror.status(), opened.account, opened.consent
    pin = archive if (archive := memory.settings.read().archive) in _PINS else None
    data = {"engine": "memwal", "url": account.url, "account": account.id, "pin": pin}
    data |= {"namespace": account.namespace}
    sends = {"include_me": consent.personal, "include_teammates": consent.teammates}
    report(as_json, {**data, **sends, **vars(state)}, display.status(opened, state, pin))
