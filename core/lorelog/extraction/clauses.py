"""Where clauses start and end in a sentence, which is given in lower case."""

import re

from lorelog.extraction.vocabulary import COMMAND, DONT, one_of

# Words that may stand before a clause and add nothing to it.
_FILLER = one_of(r"""
    and but so also oh ok okay hey hi yeah yes well btw fyi fwiw ps please pls plz just actually
    honestly personally again anyway note(?:_that)? by_the_way for_(?:context|reference|the_record)
    since because bc cause cuz given(?:_that)? tbh though heads.up so_(?:you|u)_know seriously sorry
    (?:keep|bear)_in_mind(?:_that)? you_should_know(?:_that)? as_you_know as(?=_i\b) plus ugh lol
    remember
""")
_FILLERS = re.compile(rf"(?:[-*] |\d+[.)] )?(?:{_FILLER}\b[,:.!]? +){{0,5}}")
_JOINING = one_of("and but so since because bc cause cuz btw fyi also as_i from_now_on")
_BREAK = re.compile(rf"[,;:] |\.\.\. ?| [-\u2013\u2014]{{1,2}} |\u2014| \(|\) | (?={_JOINING}\b)")
_NEW_MATTER = one_of(rf"""
    {COMMAND} {DONT} can could would will what'?s? why how where which is_there any_idea let'?s now
    thanks thx need i i'?m i'?ve i'?d we we'?re this here there the_\w+_(?:is|are|keeps)
""")
_MOVES_ON = re.compile(rf"{_NEW_MATTER}\b")


def clause_starts(sentence: str) -> list[int]:
    breaks = [0, *(found.end() for found in _BREAK.finditer(sentence))]
    return sorted({_after_fillers(sentence, position) for position in breaks})


def clause_end(text: str, position: int) -> int:
    """Where the clause that opens a text ends, which is not before `position`.

    A list, a contrast or a reason belongs to it. A request or a new subject does not.
    """
    for found in _BREAK.finditer(text, position):
        if found[0] == ") " and "(" in text[: found.start()]:
            continue
        is_result = text.startswith("so ", found.end())
        moves_on = _MOVES_ON.match(text, _after_fillers(text, found.end()))
        if found[0][0] in ";)" or is_result or moves_on:
            return found.start()
    return len(text if "(" in text else text.rstrip(".)"))


def _after_fillers(text: str, position: int) -> int:
    fillers = _FILLERS.match(text, position)
    return fillers.end() if fillers else position
