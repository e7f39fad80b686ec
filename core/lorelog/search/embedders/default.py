"""The default embedder, which is three small models.

The first half of a vector is from a multilingual model, which also matches across languages. For
English, a model of English alone is better, and gives the second half; MiniLM is the best at single
words, and gives the word vectors. A text in another language has zeros there, and no word vectors.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext

import numpy as np
from numpy.typing import NDArray

from lorelog.search.embedders import TextEmbedding
from lorelog.search.embedders.granite import Granite
from lorelog.search.embedders.granite_models import ENGLISH, MULTILINGUAL
from lorelog.search.embedders.local import LocalEmbedder
from lorelog.search.embedders.model_files import MINILM, default_name, find_model
from lorelog.search.embedders.onnx_model import standing_threads, threads
from lorelog.search.terms import STOP_WORDS, UNSPACED

# The words that tell a language, which identifiers and paths do not
_PROSE_WORD = re.compile(
    r"(?<![^\s(\u00a1\u00ab\u00bf])[A-Z]?[a-z]+(?=[.,;:!?)]*(?:\s|$))"
    rf"|[{UNSPACED}]{{1,2}}"
    rf"|(?<![a-zA-Z])[a-zA-Z]*[^\W\da-zA-Z_{UNSPACED}][^\W\d_{UNSPACED}]*"
)
# Common words of languages that are written mostly in the letters of English
_FOREIGN_TEXT = """
aan auf bei che con da das de dei del dem den der des di die du een ein eine el en es est et het il
ist je la las le les lo los mit na nicht nie para por que se si sind um uma una und une wie zu
"""
_FOREIGN_WORDS = frozenset(_FOREIGN_TEXT.split())
_TELLING = 3  # A text whose words are this foreign in all is not English.
_SHORT_WORD_CHARS = 3  # Many short words of other languages are in the English vocabulary too.


class DefaultEmbedder:
    def __init__(self, *, download: bool) -> None:
        self.name = default_name()
        self._minilm = LocalEmbedder(find_model(MINILM, download=download))
        self._english = Granite(ENGLISH, download=download)
        self._multilingual = Granite(MULTILINGUAL, download=download)

    def embed(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """MiniLM is not run, since it gives only word vectors."""
        return [reading.vector for reading in self._read(texts, lambda _: TextEmbedding(None))]

    def read(self, texts: Sequence[str]) -> list[TextEmbedding]:
        return self._read(texts, self._minilm.read_one)

    def _read(
        self, texts: Sequence[str], read_words: Callable[[str], TextEmbedding]
    ) -> list[TextEmbedding]:
        english = [text for text in texts if self._is_english(text)]
        is_one = len(texts) == 1
        with nullcontext(standing_threads()) if is_one else threads() as pool:
            firsts = pool.map(self._multilingual.vector, texts)
            seconds = pool.map(self._english.vector, english)
            # This thread reads a single text's words meanwhile, so that no model waits its turn.
            words = [*map(read_words, english)] if is_one else pool.map(read_words, english)
        of_english = dict(zip(english, zip(seconds, words, strict=True), strict=True))
        readings = []
        for text, first in zip(texts, firsts, strict=True):
            second, reading = of_english.get(text, (np.zeros_like(first), TextEmbedding(None)))
            readings.append(reading._replace(vector=np.append(first, second)))
        return readings

    def _is_english(self, text: str) -> bool:
        return sum(map(self._foreignness, _PROSE_WORD.findall(text))) < _TELLING

    def _foreignness(self, word: str) -> int:
        """How much a word speaks for a language other than English, or against one.

        An unknown word says little, since the names of many tools are unknown too.
        """
        if not word.isascii():
            return _TELLING
        word = word.lower()
        if word in _FOREIGN_WORDS:
            return _TELLING - 1
        if word in STOP_WORDS:  # The shortest are words of other languages too.
            return -min(len(word) - 1, _TELLING)
        if len(word) <= _SHORT_WORD_CHARS:
            return 0
        return -1 if self._minilm.knows(word) else 1
