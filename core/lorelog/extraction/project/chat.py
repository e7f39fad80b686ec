"""Which sentences of a chat turn are the speaker's own.

The rule is the one for prompts. But in a prompt a greeting or a label marks a pasted mail, and in a
chat it is how people write, so greetings, labels and emoji are removed first.
"""

import re
from collections.abc import Iterator

from lorelog import limits
from lorelog.extraction.project.vocabulary import PROJECT_WORK
from lorelog.extraction.vocabulary import one_of
from lorelog.sessions.prompt_scan import scan_prompt

DECIDED = "Decision - "  # With a colon, the scan would take it for a speaker's name.

_LOOKED_AT_CHARS = 64 * limits.KIB

_EMOJI = re.compile(
    r" ?(?:[\U0001f000-\U0001faff\u2600-\u27bf\u2b00-\u2bff\u203c\u23e9-\u23fa\ufe0f\u200d]"
    r"|(?<![\w/]):(?:[a-z][\w-]{1,30}|\+1):(?!\w)|(?<!\S)[:;]-?[)(DP](?!\S))+"
)
_BOLD = re.compile(r"(?<!\S)\*\*([^*]{1,200})\*\*")
_WINK = re.compile(
    "[😂🤣😜😝😛🤪😉🙃😏🤡🤔🤷🤞💀]|:(?:joy|rofl|wink|troll|upside|thinking|shrug|clown)|;-?\\)|:-?P"
)
_EVERYONE = one_of("all team everyone everybody folks guys y'?all there people friends")
_GREETING = one_of("hi hello hey heya yo (?:good_)?(?:morning|afternoon|evening) thanks")
_LABEL = one_of(r"""
    updates? correction psa announcement recap summary news reminder fyi heads.up notes? edit
    changes? tl;?dr things dates settings owners(?:hip)? decisions?(?=_from|\W*$)
""")
# In "@b owns billing" the mention is what the sentence is about, and not whom it is for.
_ADDRESSEE = (
    r"(?:@[\w.-]+|<[@!][\w|.-]+>)[,:]? +"
    r"(?!(?:is|has|will|now|also|and|owns|took|takes|leads|maintains|looks|said|says|thinks)\b)"
)
_BULLET = r" ?(?:[-*•]|\d{1,2}[.)]) +"
_OPENING = re.compile(
    rf"(?i)^(?:[;,] |{_BULLET}"
    rf"|{_GREETING}(?: {_EVERYONE}\b[,.!;:]*| @?\w+[,!]+|[,.!;]+|(?= @|$))(?: +|$)(?:- )?"
    rf"|{_EVERYONE}[,:] |{_ADDRESSEE}"
    rf"|\*?(?:(?:a|quick|small|some|two|few|meeting) ){{0,2}}{_LABEL}(?: {_EVERYONE})?"
    r"(?: from (?:today|(?:today's |the |our )?(?:meeting|standup|sync|call|planning)))?"
    r"\*?(?::\*?|[.,!]| -)(?: +|$)){1,8}"
)
_DECISIONS = re.compile(r"(?i)\W*decisions?\b.{0,40}:\W*$")
_AN_ORDER = re.compile(rf"(?i){PROJECT_WORK} ")
_DECISION = re.compile(r"(?i)^\*?(?:(?:final )?decision|decided|agreed)\*?:\*? +")


def own_sentences(turn: str) -> list[str]:
    lines = turn[:_LOOKED_AT_CHARS].splitlines()
    if len(turn) > _LOOKED_AT_CHARS:
        lines.pop()  # It was cut short, and may have gone on to say the opposite.
    heard = scan_prompt("\n".join(_without_trimmings(lines)))
    return "\n".join([*heard.asked, heard.typed]).strip().splitlines()


def as_written(quote: str, turn: str) -> str | None:
    """A part of one of the sentences as it stands in the turn, with any marks of bold type."""
    if quote in turn:
        return quote
    found = re.search(r"(?:\*\*)?".join(map(re.escape, quote)), turn[:_LOOKED_AT_CHARS])
    return found[0] if found else None


def _without_trimmings(lines: list[str]) -> Iterator[str]:
    is_decided = False
    for line in lines:
        own = _trimmed(line)
        is_decided = bool(_DECISIONS.match(line) or (is_decided and re.match(_BULLET, line)))
        if is_decided and _AN_ORDER.match(own):
            own = DECIDED + own
        # A line that opens with a bracket would be taken for a program's output.
        yield f"- {own}" if own.startswith("<@") else own


def _trimmed(line: str) -> str:
    """An emoji ends a clause, as a semicolon does. One that winks is read as the word for that."""
    line = _EMOJI.sub(lambda found: "; jk;" if _WINK.search(found[0]) else ";", line)
    line = _OPENING.sub("", _BOLD.sub(r"\1", line)).rstrip("; ")
    return _DECISION.sub(DECIDED, line)
