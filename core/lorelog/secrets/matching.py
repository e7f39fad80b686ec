"""Runs one rule over a text, in linear time, compiling it on first use."""

import re
from functools import cache

from lorelog.secrets.lookalikes import CHECKS
from lorelog.secrets.rules import Rule

# A word also starts after an escape that ends in a letter or digit, such as `\n` or `%3D`.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-Fa-f]{2}))"

# The tail of a harmless match may be the lead of a real one. Going back further than the longest
# lead would find nothing new, and going back without a bound would take quadratic time.
_RESCAN_CHARACTERS = 40


def breaks(rule: Rule, text: str) -> bool:
    """Say whether any match of `rule` in `text` is a secret and not a lookalike."""
    search = _compile(rule).search
    is_secret = CHECKS[rule.check]
    position = 0
    while match := search(text, position):
        if is_secret(match):
            return True
        position = max(match.start(1), match.end() - _RESCAN_CHARACTERS)
    return False


@cache
def _compile(rule: Rule) -> re.Pattern[str]:
    return re.compile(rule.pattern if rule.mid_word else _WORD_START + rule.pattern, re.ASCII)
