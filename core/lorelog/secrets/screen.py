"""A one-pass filter over raw bytes, so that arriving bodies need not be searched one by one.

It runs every rule at once, without word boundaries or lookalike checks. So it may raise a false
alarm, but it never clears bytes that hold a string which `find_secret` refuses, or the compact
JSON of a value which `find_secret_in` refuses.
"""

from collections.abc import Callable
from functools import cache

import re2

from lorelog.secrets.rules import PHRASE_RULES, TOKEN_RULES

# A ceiling, not an allocation. RE2 builds states as the input calls for them, and falls back to
# a far slower engine if they keep outgrowing their share of this.
_MAX_MEMORY_BYTES = 64 * 1024 * 1024


def may_hold_secret(data: bytes) -> bool:
    """Return False only if no string inside `data` would be refused."""
    return _search()(data) is not None


@cache
def _search() -> Callable[[bytes], object]:
    options = re2.Options()
    # Salts and framing are not UTF-8, so each byte has to count as one character.
    options.encoding = re2.Options.Encoding.LATIN1
    options.never_capture = True
    options.max_mem = _MAX_MEMORY_BYTES
    pattern = "|".join(rule.pattern for rule in (*TOKEN_RULES, *PHRASE_RULES))
    search: Callable[[bytes], object] = re2.compile(pattern.encode("ascii"), options).search
    return search
