"""Reads one event, records it, and prints what the agent is to know."""

import json
import os
import sys
import time

from lorelog import limits
from lorelog.base import paths
from lorelog.sessions.capture import RECORDED, START, Capture
from lorelog.sessions.spool import Event, Spool
from lorelog_cli.hook import payloads
from lorelog_cli.hook.delivery import Delivery

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


_NO_FACTS = "no facts were given unasked"


def main() -> None:
    arguments = sys.argv[1:]
    host = arguments[0] if arguments else ""
    named = arguments[2] if len(arguments) == 3 and arguments[1] == "--home" else None
    home = paths.home_in_use(named)
    if host not in payloads.HOSTS:
        print(f"usage: lorelog-hook {'|'.join(payloads.HOSTS)} [--home PATH]", file=sys.stderr)
    else:
        _attempt(home, f"{host}: an event was lost", lambda: _run(host, home))
    os._exit(0)  # Tearing down takes time, and a failure to flush would become the exit code.


def _run(host: str, home: str) -> None:
    given = sys.stdin.buffer.read(limits.MAX_EVENT_BYTES).decode("utf-8-sig", "replace")
    if output := respond(host, home, json.loads(given)):
        trouble = f"{host}: the agent did not take the hook's output"
        _attempt(home, trouble, lambda: print(output, flush=True))


def respond(host: str, home: str, payload: dict[str, object]) -> str:
    """Record an event. Returns what to print."""
    event, cue = payloads.event_in(host, payload), payloads.cue_in(host, payload)
    if event is None:
        return payloads.answer(host, payload, None)

    is_start = event["kind"] == START

    def attempt[Result](failure: str, work: Callable[[], Result]) -> Result | None:
        return _attempt(home, f"{host}: {failure}", work)

    if is_readers := paths.is_readers(home):
        from lorelog_cli.hook import as_reader

        if not as_reader.is_usable():
            return payloads.answer(host, payload, None)
        attempt("nothing was fetched", lambda: as_reader.refresh(home, is_start=is_start))
    capture, to_user, texts = Capture(home, payloads.folders_in(payload)), None, []
    is_on = attempt(_NO_FACTS, lambda: capture.setting("unasked", False))
    delivery = Delivery(home, capture, event, cue) if is_on else None
    if delivery:
        attempt(_NO_FACTS, delivery.ask)
    if is_start:
        texts.append(attempt("no memory block", lambda: _block(home, capture, event, delivery)))
        texts.append(as_reader.notice(home) if is_readers else None)
    is_recorded = event["kind"] in RECORDED and not is_readers
    heard = attempt("an event was lost", lambda: capture.record(event)) if is_recorded else None
    if heard and (heard.asked or heard.refused) and event["agent"] != "cursor":
        from lorelog_cli.hook.announcement import announcement

        to_user, to_agent = announcement(heard)
        texts.append(to_agent)
    if delivery:
        said, has_draft = "".join(filter(None, texts)), bool(heard and heard.asked)
        texts += attempt(_NO_FACTS, lambda: delivery.context(said, has_draft=has_draft)) or ()
        if not is_readers:
            attempt("what was given was not recorded", delivery.record)
    return payloads.answer(host, payload, "\n".join(filter(None, texts)) or None, to_user)


def _block(home: str, capture: Capture, event: Event, delivery: Delivery | None) -> str | None:
    """A session that is resumed with its context gets only what it does not have yet."""
    from lorelog.agents import briefing

    (repo, team), now_us = _place(home, capture), time.time_ns() // 1000
    chosen = briefing.choose(home, repo, now_us, str(event["agent"]), capture.folder, team)
    listed = [(fact.id, fact.changed_us) for fact in chosen.facts]
    trouble = f"{event['agent']}: {_NO_FACTS}"
    if had := delivery and _attempt(home, trouble, lambda: delivery.mark_block(listed)):
        chosen = chosen._replace(facts=[fact for fact in chosen.facts if fact.id not in had])
        if not chosen.facts:
            return None
    event["briefing"] = [(fact.id, fact.changed_us) for fact in chosen.facts]
    event["left_out"] = chosen.left_out
    event["waiting"] = chosen.drafts, chosen.disputes
    may_write = not paths.is_readers(home)
    return briefing.render(chosen, team[1] if team else repo, now_us, may_write=may_write)


def _place(home: str, capture: Capture) -> tuple[str | None, tuple[str, str | None] | None]:
    """The repository, and a second team as `briefing.choose` takes it.

    Opening a `Memory` is slow, so it is done only when the stored names cannot answer.
    """
    from lorelog.repos.for_hooks import OutdatedNamesError

    try:
        return capture.repo(), capture.second_team()
    except OutdatedNamesError:
        from lorelog import Memory

        with Memory.open(home, embedder="keyword") as memory:
            if not capture.folder:
                return None, None
            *teams, own = memory.as_caller(capture.folder).homes
            return own.repos.here(), next(((str(t.home), t.repos.here()) for t in teams), None)


def _attempt[Result](home: str, failure: str, work: Callable[[], Result]) -> Result | None:
    """A failure is noted for `lorelog doctor`, in words that hold nothing of the event."""
    try:
        return work()
    except (Exception, KeyboardInterrupt) as error:
        cause = _CAUSES.get(type(error).__name__) or getattr(error, "strerror", None)
        try:  # noqa: SIM105  # contextlib is slow to import.
            Spool(home).note_trouble(f"{failure} ({cause or type(error).__name__})")
        except OSError:
            pass
        return None


_CAUSES = {
    "JSONDecodeError": "its input was not JSON",
    "PayloadError": "its input was not a hook event",
    "BusyError": "the database was locked",
    "InvalidInputError": "config.toml is not valid",
}
