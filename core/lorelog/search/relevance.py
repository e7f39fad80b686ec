"""Decides which candidates are matches at all, so that an unrelated question gets nothing.

Resemblance is an entry's cosine plus its word likeness. Something always resembles a query a
little, and the best of many unrelated entries does so more than the best of a few. The levels here
suit the default model. With one whose cosines are all high, every query gets answers.
"""

from math import log

import numpy as np

from lorelog.search.arrays import NONE, Floats, Mask
from lorelog.search.candidates import Candidates
from lorelog.search.keywords import Keywords

_FLOOR_FOR_ONE = 0.2
_FLOOR_GROWTH = 0.063  # with the logarithm of the number of entries
_MAX_FLOOR = 0.54
_KNOWN_WORD = 0.03  # off the floor: a query in the store's own words is likely to be about it
_MAX_KNOWN_WORDS = 4
_CLEAR_LEAD = 0.27  # over the middling candidate, which is enough in a store of any size
_FLOOR_AFTER_FIRST = 0.33  # once something matches
_TELLING_COVERAGE = 0.5


def relevant(found: Candidates, likeness: Floats, keywords: Keywords, entries: int) -> Mask:
    """Which candidates to return: none, unless one of them stands out from what chance gives."""
    resemblance = found.cosines + np.where(np.isnan(likeness), found.cosines, likeness)
    floor = min(_FLOOR_FOR_ONE + _FLOOR_GROWTH * log(entries), _MAX_FLOOR)
    floor -= _KNOWN_WORD * min(keywords.known, _MAX_KNOWN_WORDS)
    middling = float(np.sort(resemblance)[len(resemblance) // 2])
    shares_words, dated = found.coverage > 0, found.closeness == 1
    convincing: Mask = (
        (resemblance >= min(floor, max(middling, 0) + _CLEAR_LEAD))
        | (found.coverage >= _TELLING_COVERAGE)
        | (shares_words & ((found.passages == NONE) | (entries == 1)))
        | (dated & (len(keywords.weights) <= 1))  # as in "what broke yesterday?"
    )
    if convincing.any():
        convincing |= shares_words | dated | (resemblance >= _FLOOR_AFTER_FIRST)
    return convincing
