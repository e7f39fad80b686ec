"""Makes a fact stand alone for a reader who knows neither who said it nor when."""

import re
from datetime import datetime

from lorelog.extraction.builtin import plain_text
from lorelog.extraction.project.vocabulary import CALENDAR_DAY, RELATIVE_DAY

_FIRST_PERSON = re.compile(r"(?<![\w./-])(?:i|me|my|mine|myself)(?![\w/-]|\.\w)")
_I_VERB = re.compile(
    r"i(?P<adverb> (?:now|just|also|really|usually|always|never))?"
    r"(?P<verb>'m|'ve| [a-z]+)(?= )"
)
_THIRD_PERSON = {"'m": "is", "am": "is", "'ve": "has", "have": "has", "took": "took"} | {
    verb: f"{verb}s"
    for verb in ("own", "prefer", "like", "love", "hate", "use", "work", "maintain", "lead")
}
_CALENDAR_DAY = re.compile(rf"\b{CALENDAR_DAY}\b")
_RELATIVE_DAY = re.compile(rf"\b(?<!every )(?:{RELATIVE_DAY}|today|tonight|yesterday)\b")


def in_third_person(text: str, speaker: str) -> str:
    """Names the speaker only if the text refers to them."""
    if _FIRST_PERSON.search(plain_text(text)):
        return attributed(text, speaker)
    is_a_word = text.partition(" ")[0].isalpha()  # `service-17` keeps its spelling.
    return text[0].upper() + text[1:] if is_a_word else text


def attributed(text: str, speaker: str) -> str:
    """Turns "I own billing" into "Sam owns billing", and quotes what is not that simple."""
    plain = plain_text(text)
    opening = _I_VERB.match(plain)
    if opening and not _FIRST_PERSON.search(plain, opening.end()):
        verb = opening["verb"].strip()
        if third := verb if verb.endswith("ed") and verb != "need" else _THIRD_PERSON.get(verb):
            return f"{speaker}{opening['adverb'] or ''} {third}{text[opening.end() :]}"
    return f'{speaker} says: "{text}"'


def dated(text: str, said_at: datetime | None) -> str | None:
    """With the day on which it was said, if it needs that. None if that day is not known."""
    if not _RELATIVE_DAY.search(_CALENDAR_DAY.sub("", text.lower())):
        return text
    return f"{text} (said on {said_at:%A %Y-%m-%d})" if said_at else None
