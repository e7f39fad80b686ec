"""The answers to a hook's question. Answering marks nothing as given; the hook does that."""

from collections.abc import Iterator

from lorelog import Memory
from lorelog.agents import reminder, unasked
from lorelog.sessions.capture import START
from lorelog_cli.service.forwarding.asking import Answer, Question


class Answering:
    def __init__(self, memory: Memory, question: Question) -> None:
        folder = question["folder"]
        self._memory, self._question = memory, question
        self._cues = (memory.as_caller(folder) if folder else memory).cues

    def answers(self, *, by_meaning: bool) -> Iterator[Answer]:
        """If the model must first be loaded, an answer by keyword comes ahead of the better one."""
        question, cues, sign = self._question, self._cues, self._sign()
        for_files = cues.for_files(question.get("files") or (), question.get("cwd"))
        text = question.get("failure") or question.get("text")
        cue = unasked.FAILURE if question.get("failure") else question["kind"]
        is_slow = text and by_meaning and cues.would_load_model
        for with_model in (False, True) if is_slow else (by_meaning,):
            for_text = cues.for_text(cue, text, by_meaning=with_model) if text else []
            yield list(map(tuple, for_text + for_files)), sign

    def prepare(self) -> None:
        """For the service, once it has answered: load what a new session's prompts will need."""
        if self._question["kind"] == START:
            self._cues.prepare()

    def _sign(self) -> str | None:
        question = self._question
        if not (question.get("is_typed") or question.get("worked")):
            return None
        from lorelog.lessons import signs  # slow to import, for a hook that is on its own

        if question.get("worked"):
            return reminder.FIX if signs.is_fix(self._memory, *question["worked"]) else None
        return reminder.CORRECTION if signs.is_correction(question["text"]) else None
