"""Whether two facts that are near in meaning repeat each other, disagree, or can both hold.

Sentences that differ only in a value disagree: `kept for 35 days` and `kept for 3 days`. If they
also differ in what they are about, both hold: `in production for 35` and `in staging for 3`. This
is a guess, so it only proposes. Its lists of words are English; numbers count in any language.
"""

import re
from enum import StrEnum
from functools import lru_cache
from math import log
from typing import NamedTuple

from lorelog.search import terms

_WORD = re.compile(rf"[{terms.UNSPACED}]|[^\W_{terms.UNSPACED}]+")
_ASCII_WORD = re.compile("[a-z0-9]+")  # the same for a text in ASCII, and far quicker
_VALUE_WORDS = """
zero one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty once twice
ms second minute hour day week month quarter year hourly daily nightly weekly monthly quarterly
kb mb gb tb kib mib gib monday tuesday wednesday thursday friday saturday sunday morning afternoon
evening noon midnight january february march april june july august september october november
december true false enabled disabled allowed forbidden required optional always never not no off
"""
VALUES = frozenset(map(terms.word_code, _VALUE_WORDS.split()))
_DENIALS = frozenset(map(terms.word_code, ("never", "not", "no", "off")))
_UNIMPORTANT = terms.STOP_WORDS - {"no", "not", "once"} | {"now", "s", "currently"}
_CHANGE = re.compile(
    r"\b(?:no (?:longer|more)|any ?more|used to|instead of|from now on|now|these days|formerly"
    r"|previously|is gone|(?:re)?moved|migrated|switched|swapped|replace[ds]|dropped|stopped"
    r"|changed|renamed|upgraded|raised|lowered|deprecated|decommissioned|retired|superseded)\b"
)
_PATH = re.compile(r"(?<!\S)[^\s/]*/\S+")
_WITH_DIGIT = re.compile(r"\d+(?:[.:,-]\d+)*")
_NEGATED = re.compile(r"\b(?:can|won|\w+n)['\u2019]t\b|\bcannot\b")

_MAX_CACHED_TEXTS, _MAX_CACHED_WORDS = 4_096, 16_384
_REWORDED_COSINE = 0.9
_SAME_COSINE = 0.85
_CHANGED_COSINE = 0.5
_NEAR_COSINE = 0.4
_LEAST_LEAD = 0.08
_LEAST_SHARED = 0.5  # of the shorter one's words, for two sentences to have one form
_MUCH_LONGER = 0.5  # as the logarithm of a ratio
_SUBJECT_SHARE = 1 / 3  # of a sentence, at its start


class Relation(StrEnum):
    DUPLICATE = "duplicate"
    CONTRADICTION = "contradiction"
    SAME_SUBJECT = "same subject"  # in other words, so that they may or may not agree


class Wording(NamedTuple):
    """Words and values are given by their codes."""

    words: list[int]  # the telling ones but for the values, in order
    distinct: frozenset[int]  # of those
    values: frozenset[int]
    numbers: frozenset[str]
    tells_of_change: bool


def relation(old: Wording, new: Wording, cosine: float, lead: float) -> Relation | None:
    """`lead` is how much nearer the two are to each other than to their next nearest entries."""
    if cosine < _NEAR_COSINE:
        return None
    values_differ, is_close = _values_differ(old, new), cosine >= _SAME_COSINE
    if is_close and not values_differ and _one_includes_other(old, new):
        return Relation.DUPLICATE
    if cosine >= _CHANGED_COSINE and new.tells_of_change and not old.tells_of_change:
        return Relation.CONTRADICTION
    one_form = _have_one_form(old, new)
    if old.distinct == new.distinct or (is_close and not one_form):
        return Relation.CONTRADICTION if values_differ else Relation.DUPLICATE
    if not one_form:
        stands_out = lead >= _LEAST_LEAD and not old.distinct.isdisjoint(new.distinct)
        return Relation.SAME_SUBJECT if stands_out else None
    if not values_differ and _one_part_is_replaced(old.words, new.words):
        return Relation.CONTRADICTION
    # Sentences of one form about two subjects are close, but seldom as close as this.
    return Relation.SAME_SUBJECT if cosine >= _REWORDED_COSINE else None


def wording_features(older: str, newer: str) -> dict[str, float]:
    """What their words say about whether one has outdated the other."""
    old, new = wording_of(older), wording_of(newer)
    is_told, is_untold = new.tells_of_change, not new.tells_of_change
    one_form = is_untold and _have_one_form(old, new)
    values_differ = is_untold and _values_differ(old, new)
    words_differ = old.distinct != new.distinct
    shared = len(old.distinct & new.distinct) / max(len(old.distinct), 1)
    return {
        "values differ": values_differ,
        "only values differ": values_differ and not words_differ,
        "one form, other words": one_form and words_differ,
        "one form, other words and values": one_form and words_differ and values_differ,
        "one form, other ending": one_form
        and not values_differ
        and _one_part_is_replaced(old.words, new.words),
        "two forms, shared words": shared * (is_untold and not one_form),
        "newer is longer": max(0, min(log(len(newer) / len(older)), _MUCH_LONGER)) * is_untold,
        "older tells of a change": old.tells_of_change,
        "newer tells of a change": is_told,
        "newer tells of a change, shared words": shared * is_told,
    }


def may_outdate(older: str, newer: str) -> bool:
    """Not if they are about two things, nor if one says all that the other does and they agree."""
    old, new = wording_of(older), wording_of(newer)
    return new.tells_of_change or not (
        _differ_in_several_numbers(old, new)
        or (_one_includes_other(old, new) and not _values_differ(old, new))
    )


def plainly_outdates(older: str, newer: str) -> bool:
    """The cases that the words alone make clear, for where there is no search to weigh more."""
    (older, old), (newer, new) = _without_paths(older), _without_paths(newer)
    if len(old & new) < _LEAST_SHARED * len(old):  # This settles most pairs quickly.
        return False
    said = wording_features(older, newer)
    is_told = said["newer tells of a change, shared words"] >= _LEAST_SHARED
    return is_told or bool(said["only values differ"] and may_outdate(older, newer))


def have_one_form(one: str, other: str) -> bool:
    return _have_one_form(wording_of(one), wording_of(other))


def tells_of_change(text: str) -> bool:
    return wording_of(text).tells_of_change


@lru_cache(_MAX_CACHED_TEXTS)
def _without_paths(text: str) -> tuple[str, frozenset[int]]:
    """Also returns the words that are left. A path would count as many."""
    text = _PATH.sub("path", text)
    return text, wording_of(text).distinct


@lru_cache(_MAX_CACHED_TEXTS)
def wording_of(text: str) -> Wording:
    folded = text.casefold()
    if "n't" in folded or "n\u2019t" in folded or "cannot" in folded:  # The pattern is slow.
        folded = _NEGATED.sub("not", folded)
    found = (_ASCII_WORD if folded.isascii() else _WORD).findall(folded)
    codes = [*filter(None, map(_signed_code, found))]
    words = [code for code in codes if code > 0]
    return Wording(
        words,
        frozenset(words),
        frozenset([-code for code in codes if code < 0]),
        frozenset(_WITH_DIGIT.findall(text)),
        bool(_CHANGE.search(folded)),
    )


@lru_cache(_MAX_CACHED_WORDS)
def _signed_code(word: str) -> int:
    """It is negative for a value, and 0 for a word that tells nothing."""
    if word in _UNIMPORTANT:
        return 0
    code = terms.word_code(word)
    return -code if code in VALUES or word.lstrip("v")[:1].isdigit() else code


def _values_differ(old: Wording, new: Wording) -> bool:
    """A value that only one of them gives adds to the other, unless it is a denial."""
    only_old, only_new = old.values - new.values, new.values - old.values
    return bool(only_old and only_new) or not _DENIALS.isdisjoint(only_old | only_new)


def _differ_in_several_numbers(old: Wording, new: Wording) -> bool:
    """As `shard 1 is on port 7001` and `shard 2 is on port 7002`, which are about two things."""
    return len(old.numbers - new.numbers) > 1 and len(new.numbers - old.numbers) > 1


def _have_one_form(one: Wording, other: Wording) -> bool:
    """Whether they share much of their wording, and in the same order."""
    shared = one.distinct & other.distinct
    if len(shared) < _LEAST_SHARED * min(len(one.distinct), len(other.distinct)):
        return False
    in_one, in_other = (
        filter(shared.__contains__, one.words),
        filter(shared.__contains__, other.words),
    )
    return [*dict.fromkeys(in_one)] == [*dict.fromkeys(in_other)]


def _one_includes_other(one: Wording, other: Wording) -> bool:
    return one.distinct <= other.distinct or other.distinct <= one.distinct


def _one_part_is_replaced(old: list[int], new: list[int]) -> bool:
    """As in `owned by b` and `owned by d`. A difference at the start is one of subject."""
    start, end = _common_length(old, new), _common_length(old[::-1], new[::-1])
    before, after = old[start : len(old) - end], new[start : len(new) - end]
    is_late = start >= _SUBJECT_SHARE * min(len(old), len(new))
    return is_late and bool(before and after) and {*before}.isdisjoint(after)


def _common_length(one: list[int], other: list[int]) -> int:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))
