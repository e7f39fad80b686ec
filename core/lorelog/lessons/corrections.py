"""Finds the corrections that the user repeats from one session to the next."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from lorelog.lessons.directives import Directive, Stance, directives_in
from lorelog.lessons.lesson import Lesson, Sighting, drawn_from
from lorelog.sessions.capture import PROMPT, REPLY, TOOL
from lorelog.sessions.records import Session, SessionEvent

_LEAST_SESSIONS = 3  # or one fewer, if the user says that they are repeating themselves
_LEAST_SHARED = 1 / 3  # of the terms of two corrections
_MAX_COMPARED = 40  # of those that share a term, so that the work grows only with their number

Said = tuple[Directive, Sighting]
Gist = frozenset[Stance]


class Corrections:
    def __init__(self) -> None:
        self._said: list[Said] = []

    def read(self, session: Session, events: Sequence[SessionEvent]) -> None:
        has_acted = False  # Until the agent has, there is nothing to correct.
        for event in events:
            has_acted |= event.kind in (TOOL, REPLY)
            if has_acted and event.kind == PROMPT and event.text and not event.is_delegated:
                self._said += (
                    (one, Sighting(session.id, session.repo, event.at, one.quote, one.place))
                    for one in directives_in(event.text)
                )

    def lessons(self) -> Iterator[Lesson]:
        """A lesson is one wording and those directly like it, since likeness is not transitive."""
        by_gist = defaultdict[Gist, list[Said]](list)
        for said in sorted(
            self._said, key=lambda said: (said[1].at, said[1].session), reverse=True
        ):
            by_gist[said[0].stances].append(said)
        wordings = {gist: said[0][0] for gist, said in by_gist.items()}
        alike = _alike(list(wordings.values()))
        reach = {gist: sum(len(by_gist[other]) for other in alike[gist]) for gist in by_gist}
        for gist in sorted(by_gist, key=lambda gist: (-reach[gist], -len(gist))):
            group = [other for other in alike[gist] if other in by_gist] if gist in by_gist else []
            repeats = [said for other in group for said in by_gist[other]]
            if _is_repeated(repeats):
                yield drawn_from((sighting for _, sighting in repeats), wordings[gist].rule)
                for other in group:
                    del by_gist[other]


def _alike(directives: list[Directive]) -> dict[Gist, set[Gist]]:
    alike = {one.stances: {one.stances} for one in directives}
    holders = defaultdict[Stance, list[Directive]](list)
    for one in directives:
        for head in one.heads:
            for other in holders[head][-_MAX_COMPARED:]:
                if _agree(one, other):
                    alike[one.stances].add(other.stances)
                    alike[other.stances].add(one.stances)
        for stance in one.stances:
            holders[stance].append(one)
    return alike


def _agree(one: Directive, other: Directive) -> bool:
    shared, every = one.stances & other.stances, one.stances | other.stances
    # Not to move the login button is one thing, and not to hide it another.
    if not (shared & one.heads and shared & other.heads):
        return False
    if any((term, not is_wanted) in other.stances for term, is_wanted in one.stances - shared):
        return False
    # One term is enough only if it is all that either wants, or all that either forbids.
    if len(shared) == 1:
        ((_, side),) = shared
        return all(is_wanted != side for _, is_wanted in every - shared)
    return len(shared) >= _LEAST_SHARED * len(every)


def _is_repeated(repeats: list[Said]) -> bool:
    """Identical words may be a pasted template, so they count once unless they are an objection."""
    sessions = {sighting.session for _, sighting in repeats}
    wordings = {(one.quote.casefold(), one.objects and at.session) for one, at in repeats}
    needed = _LEAST_SESSIONS - any(one.reminds for one, _ in repeats)
    return min(len(sessions), len(wordings)) >= needed
