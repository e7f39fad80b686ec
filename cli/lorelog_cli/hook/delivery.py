"""What one event brings to the agent: the memory block, the facts for its cue, and the reminder.

The service only offers facts. This hook marks those that it takes, so that nothing counts as given
when it has stopped waiting.
"""

import time

from lorelog import limits
from lorelog.agents.reminder import Reminder
from lorelog.base import paths
from lorelog.sessions import contexts
from lorelog.sessions.capture import GIVEN, PROMPT, START, Capture, cut_summary
from lorelog.sessions.contexts import SessionState
from lorelog.sessions.spool import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from lorelog_cli.service.forwarding.asking import Answer, Question, Request

_START_WAIT_SECONDS = 0.1  # for the service to take the news of a session's start
_SHARE_FOR_OWN_SEARCH = 0.7  # of the wait


class Delivery:
    """Call `ask`, record the event meanwhile, and then call `context` and `record`."""

    def __init__(self, home: str, capture: Capture, event: Event, cue: Question | None) -> None:
        self._home, self._capture, self._event, self._cue = home, capture, event, cue
        self._session = str(event["session"])
        self._subagent = str((cue or event).get("subagent") or "")
        self._deadline = time.monotonic() + limits.CUE_WAIT_SECONDS
        self._question: Question | None = None
        self._request: Request | None = None
        self._given: list[tuple[str, int, str, str | None]] = []

    def ask(self) -> None:
        event, cue = self._event, self._cue or {}
        question = cue | {"folder": self._capture.folder}
        if event["kind"] == START:
            question["kind"] = START
        elif cue.get("text"):
            question["text"] = _cut(cue["text"])
            question["is_typed"] = cue["kind"] == PROMPT and not event.get("is_delegated")
        elif cue and self._is_looking_for_fix():
            question["worked"] = self._session, event["tool"], event["summary"] or ""
        elif not (cue.get("files") or cue.get("failure")):
            return
        self._question = question
        if "worked" not in question:  # That needs the event to be recorded first.
            self._request = self._send(question)

    def context(self, said: str, *, has_draft: bool) -> list[str]:
        """What to add to what is `said`. `has_draft` says that the prompt has made a draft."""
        offers, sign = self._answer() or ((), None)
        texts = []
        with SessionState(self._home, self._session) as state:
            if self._event["kind"] == "compact":
                state.clear_context(self._subagent)
            can_tell = bool(self._cue and not self._subagent and not paths.is_readers(self._home))
            due = Reminder(state).after(self._event, None if has_draft else sign, can_tell=can_tell)
            if due:
                from lorelog.agents import reminder

                texts.append(reminder.text(due))
                self._given.append(("", 0, due, None))
            if offers:
                from lorelog.agents import unasked

                room_bytes = limits.MAX_CONTEXT_BYTES - unasked.size("".join([said, *texts]))
                host = str(self._event["agent"]), self._capture.folder
                offered = unasked.unread(
                    state, self._subagent, map(unasked.Offer._make, offers), *host
                )
                taken, text = unasked.take(state, self._subagent, offered, room_bytes)
                texts.insert(0, text)
                self._given += (
                    (one.id, one.changed_us, one.cue, one.file and cut_summary(one.file))
                    for one in taken
                )
        return texts

    def mark_block(self, facts: list[tuple[str, int]]) -> set[str]:
        """Mark a memory block's facts. Returns those that a resumed context has already."""
        with SessionState(self._home, self._session) as state:
            if self._event.get("is_fresh_context", True):
                state.clear_context(self._subagent)
            had = state.facts.setdefault(self._subagent, {})
            known = {id for id, changed_us in facts if had.get(id) == changed_us}
            had.update(facts)
        contexts.discard_old(self._home)
        return known

    def record(self) -> None:
        if self._given:
            event: Event = {name: self._event[name] for name in ("agent", "session")}
            given = {"kind": GIVEN, "given": self._given, "subagent": self._subagent or None}
            self._capture.record(event | given)

    def _is_looking_for_fix(self) -> bool:
        with SessionState(self._home, self._session) as state:
            return Reminder(state).is_looking_for_fix(self._event)

    def _send(self, question: Question) -> Request:
        from lorelog_cli.service.forwarding.asking import Request

        return Request(self._home, question, self._deadline)

    def _answer(self) -> Answer | None:
        if (question := self._question) is None:
            return None
        request = self._request or self._send(question)
        try:
            if question["kind"] != START:
                return self._best_answer(request, question)
            if not request.answer(time.monotonic() + _START_WAIT_SECONDS) and request.is_over:
                self._start_service()
            return None
        finally:
            request.close()

    def _best_answer(self, request: Request, question: Question) -> Answer | None:
        """If the service is absent or slow, as while it loads, the hook searches by itself too."""
        if request.answer(self._deadline - limits.CUE_WAIT_SECONDS * _SHARE_FOR_OWN_SEARCH):
            return request.answer(self._deadline)
        from lorelog_cli.hook import alone

        if request.is_over and question["kind"] == PROMPT:  # and not each call, if it cannot start
            self._start_service()
        search = alone.Search(self._home, question)
        return request.answer(self._deadline) or search.answer(self._deadline)

    def _start_service(self) -> None:
        if self._capture.setting("autostart", False):
            from lorelog_cli.hook import alone

            alone.start_service(self._home)


def _cut(text: str) -> str:
    """What a long prompt asks for is at its start or its end."""
    half = limits.MAX_PROMPT_CHARS // 2
    return text if len(text) <= 2 * half else f"{text[:half]}\n{text[-half:]}"
