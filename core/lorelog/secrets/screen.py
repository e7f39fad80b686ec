"""A one-pass filter over raw bytes, so that arriving bodies need not be searched one by one.

It runs every rule at once, without word boundaries or lookalike checks. So it may raise a false
alarm, but it never clears bytes that hold a string which `find_secret` refuses, or the compact
JSON of a value which `find_secret_in` refuses.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache

import re2

from lorelog.secrets.rules import PHRASE_RULES, TOKEN_RULES

# A ceiling, not an allocation. RE2 builds states as the input calls for them, and falls back to
# a far slower engine if they keep outgrowing their share of this.
_MAX_MEMORY_BYTES = 64 * 1024 * 1024


def may_hold_secret(data: bytes, *, stored: bool = False) -> bool:
    """Return False only if `find_secret`, given the same `stored`, refuses no string in `data`."""
    return _search(stored)(data) is not None


@cache
def _search(stored: bool) -> Callable[[bytes], object]:
    options = re2.Options()
    # Salts and framing are not UTF-8, so each byte has to count as one character.
    options.encoding = re2.Options.Encoding.LATIN1
    options.never_capture = True
    options.max_mem = _MAX_MEMORY_BYTES
    patterns = [rule.pattern for rule in (*TOKEN_RULES, *PHRASE_RULES)]
    pattern = "|".join(patterns if stored else (*patterns, *_form_patterns()))
    search: Callable[[bytes], object] = re2.compile(pattern.encode("ascii"), options).search
    return search


def _form_patterns() -> Iterator[str]:
    """Repeats lose their upper bounds, since encoding and escaping make a text longer."""
    from lorelog.secrets.forms import FORMS  # slow to import, and a catch-up needs none

    for words in dict.fromkeys(form.words for form in FORMS):
        ends = "|".join(form.pattern for form in FORMS if form.words == words)
        pattern = f"(?i:{'|'.join(map(re.escape, words))})(?:{ends})"
        pattern = re.sub(r"\{(\d+),\d+\}", r"{\1,}", pattern)
        yield re.sub(r"[^\x00-\x7f]", lambda found: _in_bytes(found[0]), pattern)


def _in_bytes(character: str) -> str:
    """A pattern for either case of a character, in UTF-8 or as JSON escapes it."""
    cases = sorted({character, character.upper()})
    encoded = ["".join(rf"\x{byte:02x}" for byte in one.encode()) for one in cases]
    escaped = [rf"\\u(?i:{ord(one):04x})" for one in cases]
    return f"(?:{'|'.join(encoded + escaped)})"
