"""Reads corrections out of a prompt, in English: what the user wants, and what they do not."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lorelog.extraction.scanning import Cue, matching
from lorelog.search import terms
from lorelog.sessions.typed import sentences, typed_text

Stance = tuple[int, bool]  # a term, and whether it is wanted

_MAX_PROMPT_CHARS = 600  # A longer one is a new task, or was pasted.
_MAX_PROMPT_LINES = 4
_MAX_SENTENCE_CHARS = 200

_REMINDER = (
    r"(?:once |yet )?again|(?:(?:as|like) )?i(?:'ve| have)?(?: already| just)? "
    r"(?:said|told you|asked you|keep telling you)(?: before| already)?(?: that| to)?"
    r"|how many times(?: do i have to (?:say (?:it|this)|tell you))?|for the \w+ time"
)
_OBJECTION = (
    r"no+(?=\s*(?:[,.!:-]|use\b|don|we\b|no\b|$))|nope|ugh+|argh+|stop(?=\s*[,.!])"
    r"|(?:that'?s |that is )?(?:wrong|incorrect|not right)(?=\s*(?:[,.!:-]|$))"
)
_FILLER = r"please|pls|and|also|but|oh|ok|okay|hey|wait|actually|remember|just|(?:can|could) you"
_OPENING = re.compile(
    rf"(?:(?:(?P<reminder>{_REMINDER})|(?P<objection>{_OBJECTION})|{_FILLER})\b[\s,.!?:-]*)*", re.I
)
# Ways to say the same as a plain order.
_REPHRASINGS = (
    (r"^(?:you forgot|don'?t forget) to\b", "always"),
    (r"^you keep(?= \w+ing\b)", "stop"),
    (r"^not to\b", "do not"),
    (r"(?:[\s,]+(?:please|pls|again|thanks))*[\s,.!?]*$", ""),
)
_FORBIDS = r"don'?t|do not|never|(?:stop|quit)(?= \w+ing\b)|avoid|no more"
_CONTRASTS = r"instead of|rather than|not"


def _cue(example: str, pattern: str) -> Cue:
    return Cue(example, re.compile(pattern, re.I))


# A correction is a whole sentence, so these are tried only at its start. The last two kinds count
# only after an objection ("No, ...") or a reminder ("I told you ...").
CUES = {
    "rule": (
        _cue("Never touch the lock file", rf"(?:(?:we|you should) )?(?:{_FORBIDS}|always)\b"),
        _cue("We use pnpm", r"(?:we|this (?:repo|project)) uses?\b"),
        _cue(
            "Use pnpm, not npm", rf"(?:use|prefer|write|put|run|keep)\b.*\b(?:{_CONTRASTS}|never)\b"
        ),
        _cue("No emoji in commits", r"no \w+(?: \w+)? in\b|no [^,]+, use\b"),
        _cue("Dates should be UTC, not local", r"(?:\w+ ){1,3}should be \S+,? not\b"),
    ),
    "objection": (_cue("pnpm, not npm", rf"use\b|\S+,? (?:{_CONTRASTS}) \S+$"),),
    "reminder": (Cue("no emoji", re.compile("no ")),),
}
_STATEMENT = re.compile(r"(?:it|that|this|the|there|i|same|still|what|why)\b", re.I)
_PASSING = re.compile(
    r"\b(?:yet|for now|right now|today|this (?:time|one|once|change|pr|task|ticket|case)|until"
    r"|never ?mind|never seen|don'?t (?:worry|bother|know|think|see|care|understand|need|have))\b"
    r"|^(?:always|never) (?:the|\w+[^s\W]s)\b|\[forgotten\]",  # "never returns" is about a bug
    re.I,
)
_CLAUSE = re.compile(rf"([,;:]| - |\b(?:{_FORBIDS}|{_CONTRASTS}|no|use)\b)", re.I)
_NEGATION = re.compile(rf"{_FORBIDS}|{_CONTRASTS}|stop|quit|no", re.I)
# Words that any correction might have, whatever it is about.
_EMPTY_TEXT = """
always use using add put write make keep want prefer need go get try include leave instead please
ever anything everything something thing stuff one way like repo project code file line left right
first second last new old every time anymore really change touch edit modify everywhere anywhere
"""
_EMPTY = frozenset(map(terms.word_code, _EMPTY_TEXT.split()))


@dataclass(frozen=True)
class Directive:
    quote: str
    rule: str  # the quote as a sentence that stands alone
    place: int  # of the sentence in the prompt
    stances: frozenset[Stance]
    heads: frozenset[Stance]  # the first of each clause
    objects: bool  # "No, ...": it answers what the agent did
    reminds: bool  # "I told you ..."


def directives_in(prompt: str) -> Iterator[Directive]:
    if len(prompt) > _MAX_PROMPT_CHARS or prompt.count("\n") >= _MAX_PROMPT_LINES:
        return
    typed, objects, reminds = typed_text(prompt), False, False
    for place, (start, end) in enumerate(sentences(typed)):
        quote = typed[start:end]
        sentence = quote.replace("\u2019", "'")
        opening = _OPENING.match(sentence)
        assert opening, "the pattern also matches nothing"
        rule = sentence[opening.end() :]
        reminds |= bool(opening["reminder"] or re.match("(?i)you keep", rule))
        objects |= reminds or bool(opening["objection"])
        if not rule:
            continue  # "No." belongs to the next sentence.
        if len(rule) <= _MAX_SENTENCE_CHARS and (not rule.endswith("?") or opening.end()):
            for pattern, plain in _REPHRASINGS:
                rule = re.sub(pattern, plain, rule, count=1, flags=re.I)
            kinds = {kind for kind, _, _ in matching(CUES, rule)}
            if _is_rule(rule, kinds, objects, reminds) and (clauses := _clauses(rule)):
                stances = frozenset(stance for clause in clauses for stance in clause)
                heads = frozenset(clause[0] for clause in clauses)
                wording = _sentence(rule, kinds)
                yield Directive(quote, wording, place, stances, heads, objects, reminds)
        objects = reminds = False


def _is_rule(text: str, kinds: set[str], objects: bool, reminds: bool) -> bool:
    is_answer = (objects and "objection" in kinds) or (reminds and "reminder" in kinds)
    is_order = "rule" in kinds or (is_answer and not _STATEMENT.match(text))
    return is_order and not _PASSING.search(text)


def _clauses(rule: str) -> list[list[Stance]]:
    clauses, is_wanted, before = [], True, ""
    pieces = ["", *_CLAUSE.split(rule)]
    for mark, text in zip(pieces[::2], pieces[1::2], strict=True):
        # In "never use" the verb goes on with the prohibition; in "not npm, use" it does not.
        if mark.lower() != "use" or terms.words(before):
            is_wanted = not _NEGATION.fullmatch(mark)
        before = text
        codes = [code for code in map(terms.word_code, terms.words(text)) if code not in _EMPTY]
        clauses.append([(code, is_wanted) for code in codes])
    return list(filter(None, clauses))


def _sentence(rule: str, kinds: set[str]) -> str:
    """Capitalises only a word that a cue knows, since any other may be a tool's name."""
    starts_with_a_word = "rule" in kinds or rule.startswith(("use ", "no "))
    return f"{rule[0].upper() if starts_with_a_word else rule[0]}{rule[1:]}."
