"""Which sentences of a chat turn are the speaker's own.

The rule is the one for prompts. But in a prompt a greeting or a label marks a pasted mail, and in a
chat it is how people write, so such trimmings are taken off first.
"""

import re

from lorelog import limits
from lorelog.extraction.heard import heard_in
from lorelog.extraction.vocabulary import one_of

_LOOKED_AT_CHARS = 64 * limits.KIB

_EMOJI = re.compile(
    r" ?(?:[\U0001f000-\U0001faff\u2600-\u27bf\u2b00-\u2bff\u203c\u23e9-\u23fa\ufe0f\u200d]"
    r"|(?<![\w/]):(?:[a-z][\w-]{1,30}|\+1):(?!\w)|(?<!\S)[:;]-?[)(DP](?!\S))+"
)
_WINK = re.compile(
    "[😂🤣😜😝😛🤪😉🙃😏🤡🤔🤷🤞💀]|:(?:joy|rofl|wink|troll|upside|thinking|shrug|clown)|;-?\\)|:-?P"
)
_EVERYONE = one_of("all team everyone everybody folks guys y'?all there people friends")
_GREETING = one_of("hi hello hey heya yo (?:good_)?(?:morning|afternoon|evening) thanks")
_LABEL = one_of("""
    updates? correction psa announcement recap summary news reminder fyi heads.up notes? edit
    changes? tl;?dr things dates settings owners(?:hip)? decisions
""")
# In "@b owns billing" the mention is what the sentence is about, and not whom it is for.
_ADDRESSEE = (
    r"(?:@[\w.-]+|<[@!][\w|.-]+>)[,:]? +"
    r"(?!(?:is|has|will|now|also|and|owns|took|takes|leads|maintains|looks|said|says|thinks)\b)"
)
_OPENING = re.compile(
    r"(?i)^(?:[;,] | ?[-*•] +|\d{1,2}[.)] +"
    rf"|{_GREETING}(?: {_EVERYONE}\b[,.!;:]*| @?\w+[,!]+|[,.!;]+|(?= @|$))(?: +|$)(?:- )?"
    rf"|{_EVERYONE}[,:] |{_ADDRESSEE}"
    rf"|\**(?:(?:a|quick|small|some|two|few|meeting) ){{0,2}}{_LABEL}(?: {_EVERYONE})?"
    r"(?: from (?:today|(?:today's |the |our )?(?:meeting|standup|sync|call|planning)))?"
    r"\**(?::\**|[.!]| -)(?: +|$)){1,8}"
)
_DECIDED = re.compile(r"(?i)^\**(?:(?:final )?decision|decided|agreed)\**:\** +")


def own_sentences(turn: str) -> list[str]:
    lines = turn[:_LOOKED_AT_CHARS].splitlines()
    if len(turn) > _LOOKED_AT_CHARS:
        lines.pop()  # It was cut short, and may have gone on to say the opposite.
    heard = heard_in("\n".join(map(_trimmed, lines)))
    return "\n".join([*heard.asked, heard.typed]).strip().splitlines()


def _trimmed(line: str) -> str:
    """An emoji ends a clause, as a semicolon does. One that winks is read as the word for that."""
    line = _EMOJI.sub(lambda found: "; jk;" if _WINK.search(found[0]) else ";", line)
    line = _OPENING.sub("", line).rstrip("; ")
    # With its colon, the label would be taken for a speaker's name.
    return _DECIDED.sub("Decision - ", line)
