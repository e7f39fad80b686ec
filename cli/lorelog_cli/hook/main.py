"""Reads one event, records it, and prints the memory block or the news of a draft."""

import json
import os
import sys
import time

from lorelog import limits
from lorelog.base import paths
from lorelog.sessions.capture import START, Capture
from lorelog.sessions.spool import Event, Spool
from lorelog_cli.hook import payloads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def main() -> None:
    arguments = sys.argv[1:]
    host = arguments[0] if arguments else ""
    home = paths.home(arguments[2] if len(arguments) == 3 and arguments[1] == "--home" else None)
    if host not in payloads.HOSTS:
        print(f"usage: lorelog-hook {'|'.join(payloads.HOSTS)} [--home PATH]", file=sys.stderr)
    else:
        _attempt(home, f"{host}: an event was lost", lambda: _handle(host, home))
    # A failure to flush would otherwise become the exit code, and tearing down takes time.
    _attempt(home, f"{host}: the agent did not take the hook's output", lambda: sys.stdout.flush())
    os._exit(0)


def _handle(host: str, home: str) -> None:
    payload = json.loads(
        sys.stdin.buffer.read(limits.MAX_EVENT_BYTES).decode("utf-8-sig", "replace")
    )
    event = payloads.event_in(host, payload)
    if event is None:
        return
    capture = Capture(home, payloads.folders_in(payload))
    if event["kind"] == START and payloads.takes_context(host, event):
        _attempt(home, f"{host}: no memory block", lambda: _brief(host, home, capture, event))
    elif host == "cursor" and event["kind"] == "prompt":
        print('{"continue": true}')
    heard = capture.record(event)
    if heard and (heard.asked or heard.refused) and event["agent"] != "cursor":
        from lorelog_cli.hook.announcement import announcement

        print(json.dumps(payloads.announcement_output(host, *announcement(heard))))


def _brief(host: str, home: str, capture: Capture, event: Event) -> None:
    from lorelog.agents import briefing

    repo, now_us = _repo(home, capture), time.time_ns() // 1000
    chosen = briefing.choose(home, repo, now_us, str(event["agent"]), capture.folder)
    print(json.dumps(payloads.context_output(host, briefing.render(chosen, repo, now_us))))
    event["briefing"] = [(fact.id, fact.changed_us) for fact in chosen.facts]
    event["left_out"] = chosen.left_out
    event["waiting"] = chosen.drafts, chosen.disputes


def _repo(home: str, capture: Capture) -> str | None:
    """Opening a `Memory` is slow, so it is done only when the stored names cannot answer."""
    from lorelog.repos.for_hooks import OutdatedNamesError

    try:
        return capture.repo()
    except OutdatedNamesError:
        from lorelog import Memory

        with Memory.open(home, embedder="keyword") as memory:
            return memory.as_caller(capture.folder).repos.here() if capture.folder else None


def _attempt(home: str, failure: str, work: "Callable[[], object]") -> None:
    """A failure is noted for `lorelog doctor`, in words that hold nothing of the event."""
    try:
        work()
    except (Exception, KeyboardInterrupt) as error:
        cause = _CAUSES.get(type(error).__name__) or getattr(error, "strerror", None)
        try:  # noqa: SIM105  # contextlib is slow to import.
            Spool(home).note_trouble(f"{failure} ({cause or type(error).__name__})")
        except OSError:
            pass


_CAUSES = {
    "JSONDecodeError": "its input was not JSON",
    "PayloadError": "its input was not a hook event",
    "BusyError": "the database was locked",
    "InvalidInputError": "config.toml is not valid",
}
