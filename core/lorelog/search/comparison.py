"""Whether two facts that are near in meaning repeat each other, disagree, or can both hold.

Sentences that differ only in a value disagree: `kept for 35 days` and `kept for 3 days`. If they
also differ in what they are about, both hold: `in production for 35` and `in staging for 3`. This
is a guess, so it only proposes. Its lists of words are English; numbers count in any language.
"""

import re
from enum import StrEnum
from functools import lru_cache
from math import log

from lorelog.search import terms

_WORD = re.compile(rf"[{terms.UNSPACED}]|[^\W_{terms.UNSPACED}]+")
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
    r"(?i)\b(?:no (?:longer|more)|any ?more|used to|instead of|from now on|now|these days|formerly"
    r"|previously|is gone|(?:re)?moved|migrated|switched|swapped|replace[ds]|dropped|stopped"
    r"|changed|renamed|upgraded|raised|lowered|deprecated|decommissioned|retired|superseded)\b"
)
_PATH = re.compile(r"(?<!\S)[^\s/]*/\S+")
_WITH_DIGIT = re.compile(r"\d+(?:[.:,-]\d+)*")
_NEGATED = re.compile(r"(?i)\b(?:can|won|\w+n)['\u2019]t\b|\bcannot\b")

_MAX_CACHED_TEXTS = 4_096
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


def relation(older: str, newer: str, cosine: float, lead: float) -> Relation | None:
    """`lead` is how much nearer the two are to each other than to their next nearest entries."""
    if cosine < _NEAR_COSINE:
        return None
    (old, old_values), (new, new_values) = _words(older), _words(newer)
    values_differ, is_close = _disagree(old_values, new_values), cosine >= _SAME_COSINE
    if is_close and not values_differ and _one_includes_other(old, new):
        return Relation.DUPLICATE
    if cosine >= _CHANGED_COSINE and tells_of_change(newer) and not tells_of_change(older):
        return Relation.CONTRADICTION
    if {*old} == {*new} or (is_close and not _have_one_form(old, new)):
        return Relation.CONTRADICTION if values_differ else Relation.DUPLICATE
    if not _have_one_form(old, new):
        stands_out = lead >= _LEAST_LEAD and not {*old}.isdisjoint(new)
        return Relation.SAME_SUBJECT if stands_out else None
    if not values_differ and _one_part_is_replaced(old, new):
        return Relation.CONTRADICTION
    # Sentences of one form about two subjects are close, but seldom as close as this.
    return Relation.SAME_SUBJECT if cosine >= _REWORDED_COSINE else None


def wording_features(older: str, newer: str) -> dict[str, float]:
    """What their words say about whether one has outdated the other."""
    (old, old_values), (new, new_values) = _words(older), _words(newer)
    one_form, values_differ = _have_one_form(old, new), _disagree(old_values, new_values)
    words_differ, shared = {*old} != {*new}, len({*old} & {*new}) / max(len({*old}), 1)
    longer = max(0, min(log(len(newer) / len(older)), _MUCH_LONGER))
    is_told = tells_of_change(newer)
    if_untold = {
        "values differ": values_differ,
        "only values differ": values_differ and not words_differ,
        "one form, other words": one_form and words_differ,
        "one form, other words and values": one_form and words_differ and values_differ,
        "one form, other ending": one_form
        and not values_differ
        and _one_part_is_replaced(old, new),
        "two forms, shared words": shared * (not one_form),
        "newer is longer": longer,
    }
    return {name: value * (not is_told) for name, value in if_untold.items()} | {
        "older tells of a change": tells_of_change(older),
        "newer tells of a change": is_told,
        "newer tells of a change, shared words": shared * is_told,
    }


def repeats(older: str, newer: str) -> bool:
    """Whether one says all that the other does, and neither says anything against it."""
    (old, old_values), (new, new_values) = _words(older), _words(newer)
    is_against = _disagree(old_values, new_values) or tells_of_change(newer)
    return _one_includes_other(old, new) and not is_against


def differ_in_several_numbers(older: str, newer: str) -> bool:
    """As `shard 1 is on port 7001` and `shard 2 is on port 7002`, which are about two things."""
    old, new = _numbers(older), _numbers(newer)
    return min(len(old - new), len(new - old)) > 1 and not tells_of_change(newer)


def plainly_outdates(older: str, newer: str) -> bool:
    """The cases that the words alone make clear, for where there is no search to weigh more."""
    (older, old), (newer, new) = _without_paths(older), _without_paths(newer)
    if len(old & new) < _LEAST_SHARED * len(old):  # This settles most pairs quickly.
        return False
    said = wording_features(older, newer)
    is_told = said["newer tells of a change, shared words"] >= _LEAST_SHARED
    return is_told or bool(
        said["only values differ"] and not differ_in_several_numbers(older, newer)
    )


def have_one_form(one: str, other: str) -> bool:
    return _have_one_form(_words(one)[0], _words(other)[0])


@lru_cache(_MAX_CACHED_TEXTS)
def tells_of_change(text: str) -> bool:
    return bool(_CHANGE.search(text))


@lru_cache(_MAX_CACHED_TEXTS)
def _without_paths(text: str) -> tuple[str, frozenset[int]]:
    """Also returns the words that are left. A path would count as many."""
    text = _PATH.sub("path", text)
    return text, frozenset(_words(text)[0])


@lru_cache(_MAX_CACHED_TEXTS)
def _numbers(text: str) -> frozenset[str]:
    return frozenset(_WITH_DIGIT.findall(text))


@lru_cache(_MAX_CACHED_TEXTS)
def _words(text: str) -> tuple[list[int], list[int]]:
    """The codes of its telling words in order, and apart from them those of its values."""
    words, values = list[int](), list[int]()
    for word in _WORD.findall(_NEGATED.sub("not", text).casefold()):
        if word not in _UNIMPORTANT:
            code = terms.word_code(word)
            (values if code in VALUES or word.lstrip("v")[:1].isdigit() else words).append(code)
    return words, values


def _disagree(old: list[int], new: list[int]) -> bool:
    """A value that only one of them gives adds to the other, unless it is a denial."""
    only_old, only_new = {*old} - {*new}, {*new} - {*old}
    return bool(only_old and only_new) or not _DENIALS.isdisjoint(only_old | only_new)


def _have_one_form(one: list[int], other: list[int]) -> bool:
    """Whether they share much of their wording, and in the same order."""
    shared = {*one} & {*other}
    in_one, in_other = ([w for w in dict.fromkeys(words) if w in shared] for words in (one, other))
    return in_one == in_other and len(shared) >= _LEAST_SHARED * min(len({*one}), len({*other}))


def _one_includes_other(one: list[int], other: list[int]) -> bool:
    return {*one} <= {*other} or {*other} <= {*one}


def _one_part_is_replaced(old: list[int], new: list[int]) -> bool:
    """As in `owned by b` and `owned by d`. A difference at the start is one of subject."""
    start, end = _common_length(old, new), _common_length(old[::-1], new[::-1])
    before, after = old[start : len(old) - end], new[start : len(new) - end]
    is_late = start >= _SUBJECT_SHARE * min(len(old), len(new))
    return is_late and bool(before and after) and {*before}.isdisjoint(after)


def _common_length(one: list[int], other: list[int]) -> int:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))
