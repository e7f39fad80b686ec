"""The one reminder that a session gets when it has shown something worth keeping.

`lessons/signs.py` sees the sign. The reminder goes with a later event, and not at all if the agent
saves something first. It states facts and gives no order, since models distrust a hook's orders.
Hooks import this, so it imports little.
"""

from lorelog.sessions.capture import REPLY, TOOL, WRITE_CALLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from lorelog.sessions.contexts import SessionState
    from lorelog.sessions.spool import Event

CORRECTION, FIX = "correction", "fix"

_WATCHED_CALLS = 8  # after a failure, among which its fix is looked for
_SEEN = {
    CORRECTION: "The user corrected something earlier in this session",
    FIX: "A command failed earlier in this session and then worked in another form",
}


class Reminder:
    def __init__(self, state: SessionState) -> None:
        self._state = state.reminder

    def is_looking_for_fix(self, event: Event) -> bool:
        is_open = not (self._state.get("due") or self._state.get("told"))
        return bool(is_open and self._state.get("watched") and event.get("success"))

    def after(self, event: Event, sign: str | None, *, can_tell: bool) -> str | None:
        """Take note of an event, and of the sign in it. Returns the sign to tell of now, if any."""
        state = self._state
        if state.get("told"):
            return None
        if event.get("summary") in WRITE_CALLS and event.get("success") is not False:
            state["due"] = None
        elif state.get("due") and can_tell:
            state["told"] = True
            return str(state["due"])
        elif sign and state.get("has_acted"):  # Until the agent has, there is nothing to correct.
            state["due"] = sign
        if event["kind"] in (TOOL, REPLY):
            state["has_acted"] = True
        if event["kind"] == TOOL:
            left = max(state.get("watched", 0) - 1, 0)
            state["watched"] = _WATCHED_CALLS if event.get("success") is False else left
        return None


def text(sign: str) -> str:
    return (
        f"{_SEEN[sign]}, and nothing has been saved in Lorelog since. If it will hold in later "
        "sessions too, Lorelog's `remember` tool keeps it. This is said only once."
    )
