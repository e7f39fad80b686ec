"""Cuts text into the tokens of a byte-pair vocabulary whose ids are in the order of its merges.

The `tokenizers` library gives the same ids, but takes over a second to load a vocabulary of 180,000
tokens, and every command that searches would wait for that.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import count, pairwise

import regex

_CACHED_WORDS = 20_000
_MAX_WORD_CHARS = 128  # Merging takes quadratic time, so a longer word is cut.
# The vocabulary writes each byte that is not a visible character as a character from U+0100 on.
_INVISIBLE = dict(zip([*range(33), *range(127, 161), 173], count(256)))
_NO_TOKEN = 2**31


class BytePairs:
    def __init__(self, word_pattern: str, tokens: Sequence[str]) -> None:
        """`tokens` are in the order of their ids, and written as a `tokenizer.json` writes them."""
        self._word = regex.compile(word_pattern)
        self._ids = dict(zip(tokens, count()))
        self._ids_of = lru_cache(_CACHED_WORDS)(self._merged)

    def encode(self, text: str) -> list[int]:
        return [
            id
            for word in self._word.findall(text)
            for start in range(0, len(word), _MAX_WORD_CHARS)
            for id in self._ids_of(word[start : start + _MAX_WORD_CHARS])
        ]

    def _merged(self, word: str) -> list[int]:
        """Of all neighbouring parts, join the two that make the lowest id, until none make one."""
        spelled = word.encode(errors="replace").decode("latin-1").translate(_INVISIBLE)
        parts = [spelled] if spelled in self._ids else list(spelled)
        while len(parts) > 1:
            joined = [self._ids.get(left + right, _NO_TOKEN) for left, right in pairwise(parts)]
            if (lowest := min(joined)) == _NO_TOKEN:
                break
            at = joined.index(lowest)
            parts[at : at + 2] = [parts[at] + parts[at + 1]]
        return [self._ids[part] for part in parts if part in self._ids]  # It lacks some bytes.
