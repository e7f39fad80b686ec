"""Finds where a user asks for something to be remembered, as in "Remember this: ..."."""

import re

from lorelog.sessions.typed import sentences, unquoted

_CUE = (
    r"(?i)(?:^|[,;(] ?| [-\u2013\u2014] )(?:(?:please|pls|also|and|oh|ok|okay|btw|just|always"
    r"|now|hey|so|(?P<polite>(?:can|could|will|would) you)|i (?:want|need) you to)[, ]+){0,4}"
    r"remember(?P<it> this| that| these| the following)?"
    r"(?: for (?:later|next time|me|the future|future \w+))?(?:,? please)?"
    r"(?:(?P<mark> ?[:\uff1a](?(it)(?!:)|(?!\S))| [-\u2013\u2014] |,)|(?P<alone>[.!]*$)|(?= ))\s*"
)
# "Remember that bug we had" points at something, and "remember, to ..." gives a task.
_NO_STATEMENT = (
    r"(?i)to |when |how |what |(?:time|one|thing|day)\b"
    r"|(?!(?:the|a|an|in|on|for|if|all|any|every|my|our)\b)(?:[\w-]+ ){1,2}"
    r"(?:we|i|you|from|where|which|that|with|about)\b"
)
_MOVES_ON = (
    r"(?i)(?:now|then|next|anyway|ok|okay|also|and|so|please|can you|could you|let'?s|go|thanks"
    r"|fix|add|write|run|update|make|create|implement|refactor|check|show|look|find|help)\b|.*\?$"
)


def requests_in(typed: str) -> list[tuple[int, int, int]]:
    """For each: where it starts, where the text to remember starts, and where both end."""
    plain, spans = unquoted(typed), list(sentences(typed))
    cues = [re.search(_CUE, plain[start:end]) for start, end in spans]
    found = []
    for number, ((start, end), cue) in enumerate(zip(spans, cues, strict=True)):
        if cue is None:
            continue
        asked, is_question = start + cue.end(), typed[end - 1] == "?"
        if cue["alone"] is not None:  # "We deploy on Tuesdays. Remember that."
            if cue["it"] and cue.start():
                found.append((start, start, start + cue.start()))
            elif cue["it"] and number and _adjoin(typed, spans[number - 1][1], start):
                before, stop = spans[number - 1]
                found += [] if cues[number - 1] else [(before, before, stop)]
        elif cue["mark"] and cue["mark"] != ",":
            for (low, high), other in zip(spans[number + 1 :], cues[number + 1 :], strict=True):
                is_whole = asked < end and typed[end - 1] != ":"
                moves_on = is_whole and re.match(_MOVES_ON, plain[low:high])
                if other or moves_on or not _adjoin(typed, end, low):
                    break
                end = high
            found.append((start + cue.start(), asked, end))
        elif _is_statement(cue, plain[asked:end]) and (cue["polite"] or not is_question):
            found.append((start + cue.start(), asked, end - is_question))
    return [
        (start, asked, end) for start, asked, end in found if re.search(r"\w", typed[asked:end])
    ]


def _is_statement(cue: re.Match[str], rest: str) -> bool:
    if cue["mark"] or cue["it"] == " that":
        return " " in rest and not re.match(_NO_STATEMENT, rest)
    return not cue["it"] and bool(re.match(r"(?i)(?:i|we|my|our)\b", rest))


def _adjoin(typed: str, end: int, start: int) -> bool:
    return typed[end:start] in (" ", "  ", "\n")
