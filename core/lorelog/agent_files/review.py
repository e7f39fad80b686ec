"""Puts past transcripts through the lessons and the built-in extractor. Only drafts come of it.

Nothing of a transcript is stored but those drafts, and nothing is sent anywhere.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache
from itertools import chain

from lorelog import limits
from lorelog.agent_files.found import Found, Step, Transcript
from lorelog.agent_files.lines import Lines
from lorelog.agent_files.project import Project
from lorelog.drafts.draft import Source
from lorelog.errors import NotAllowedError
from lorelog.extraction.extractor import BUILTIN, load_extractor
from lorelog.extraction.facts import Fact
from lorelog.extraction.suggestions import Said, Suggestions
from lorelog.lessons.evaluation import History, evaluate
from lorelog.lessons.lesson import Sighting
from lorelog.memory.internals import parts_of
from lorelog.memory.memory import Memory
from lorelog.repos.marks import Marks
from lorelog.sessions.capture import PROMPT, TOOL, cut_summary, cut_turn
from lorelog.sessions.command_summary import command_summary
from lorelog.sessions.prompt_scan import scan_prompt
from lorelog.sessions.records import Session, SessionEvent

_EVENTS_AT_ONCE = 2_000  # The lessons get a longer session in parts.
_CACHED_TEXTS = 128
_MAX_GROUNDS = 100  # of one fact
_MAX_CANDIDATES = 20_000


@dataclass(frozen=True)
class _Candidate:
    said: Said
    fact: Fact
    source: Source
    grounds: set[str]


class Review:
    """One reading of a repository's transcripts. Those that cannot be read are noted in `found`."""

    def __init__(self, memory: Memory, project: Project, found: Found) -> None:
        self._memory, self._project, self._found = memory, project, found
        self._repo = memory.repos.here()
        settings = memory.settings.read()
        self._reads_prompts = settings.turns
        # The consent to read transcripts stands in for a mode, unless the user has chosen `off`.
        self._extracts = settings.extract != "off" or not memory.settings.is_chosen("extract")
        self._has_marks = bool(settings.no_capture)
        self._is_marked = cache(Marks(settings.no_capture, memory.repos.known()).at)
        self._holds = cache(project.holds)
        self._extractor = load_extractor(BUILTIN)
        self._read_prompt = lru_cache(_CACHED_TEXTS)(self._text_and_facts)
        self._summary = lru_cache(_CACHED_TEXTS)(lambda text: cut_summary(command_summary(text)))
        self._candidates: dict[str, _Candidate] = {}
        self._seen = set[int]()

    def run(self, transcripts: Sequence[Transcript], progress: Callable[[int, int], None]) -> bool:
        """Give the newest first. False if there was more to suggest than one run may add."""
        captured = (one for one in self._memory.sessions.each() if self._is_here(one[0]))
        try:
            lessons = evaluate(self._memory, chain(self._history(transcripts, progress), captured))
        except NotAllowedError:  # The list of drafts is full.
            return False
        suggestions, added = self._suggestions(), 0
        for one in self._candidates.values():
            if added == limits.MAX_NEW_PAST_FACTS or not suggestions.has_room():
                return False
            added += suggestions.suggest_past(one.said, one.fact, one.source, one.grounds)
        return len(lessons) < limits.MAX_NEW_LESSONS and suggestions.has_room()

    def _suggestions(self) -> Suggestions:
        parts = parts_of(self._memory)
        return Suggestions(parts.store, parts.local, self._memory.drafts, may_save=False)

    def _is_here(self, session: Session) -> bool:
        return bool(session.repo) and self._memory.repos.is_here(str(session.repo))

    def _history(
        self, transcripts: Sequence[Transcript], progress: Callable[[int, int], None]
    ) -> History:
        for done, transcript in enumerate(transcripts):
            progress(done, len(transcripts))
            with self._found.reading(transcript.path):
                if not self._has_been_in_marked_repository(transcript):
                    yield from self._parts(transcript)
        progress(len(transcripts), len(transcripts))

    def _has_been_in_marked_repository(self, transcript: Transcript) -> bool:
        steps = transcript.read(Lines(transcript.path)) if self._has_marks else ()
        return any(self._is_marked(one.folder) for one in steps if _is_path(one.folder))

    def _parts(self, transcript: Transcript) -> Iterator[tuple[Session, list[SessionEvent]]]:
        lines, lost, events = Lines(transcript.path), 0, list[SessionEvent]()
        for step in transcript.read(lines):
            is_here = step.folder is None or (_is_path(step.folder) and self._holds(step.folder))
            # What is not known may have been an edit, which would explain why a command now works.
            if lines.lost > lost or not is_here:
                lost = lines.lost
                events.append(_event(Step(TOOL, step.at, tool="unknown")))
            if is_here and self._is_new(step):
                events.append(self._event(step, transcript))
            if len(events) >= _EVENTS_AT_ONCE:
                yield self._session(transcript, step.at), events
                events = []
        if events:
            yield self._session(transcript, events[-1].at), events
        if lines.lost:
            reason = f"{lines.lost:,} of its records (damaged or too long); the others were read"
            self._found.skipped.append((transcript.path, reason))

    def _is_new(self, step: Step) -> bool:
        """A session that was forked or resumed starts with a copy of another's steps."""
        if not (step.id and isinstance(step.text, str)):
            return True
        is_new = (mark := hash((str(step.id), step.at, step.text))) not in self._seen
        self._seen.add(mark)
        return is_new

    def _event(self, step: Step, transcript: Transcript) -> SessionEvent:
        if not isinstance(step.text, str):
            return _event(step)
        if step.kind != PROMPT:
            return _event(step, summary=self._summary(step.text))
        if not self._reads_prompts:
            return _event(step)
        text, facts = self._read_prompt(step.text)
        session = transcript.session[: limits.MAX_LABEL_CHARS]
        said = Said(transcript.agent, session, self._repo, int(step.at.timestamp() * 10**6))
        for place, (fact, source) in enumerate(facts, 1):
            if len(self._candidates) < _MAX_CANDIDATES:
                self._candidates.setdefault(fact.text, _Candidate(said, fact, source, set()))
            if (known := self._candidates.get(fact.text)) and len(known.grounds) < _MAX_GROUNDS:
                # The lessons count their places in a prompt from 0 upwards.
                known.grounds.add(Sighting(session, None, step.at, "", -place).ground)
        return _event(step, text=text)

    def _text_and_facts(self, prompt: str) -> tuple[str, list[tuple[Fact, Source]]]:
        scan = scan_prompt(prompt)
        asked = [(Fact("preference", text, text, True), Source.PROMPT) for text in scan.asked]
        facts = self._extractor.extract(scan.typed) if self._extracts and scan.typed else []
        return cut_turn(prompt), asked + [(fact, Source.EXTRACTION) for fact in facts]

    def _session(self, transcript: Transcript, at: datetime) -> Session:
        return Session(
            transcript.session, transcript.agent, self._repo, None, at, at, True, 0, 0, None
        )


def _is_path(folder: object) -> bool:
    return isinstance(folder, str) and "\0" not in folder


def _event(step: Step, text: str | None = None, summary: str | None = None) -> SessionEvent:
    return SessionEvent(
        step.kind, step.at, text, step.tool and str(step.tool), summary, None, step.success
    )
