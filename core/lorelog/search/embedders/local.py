"""A sentence model in ONNX form, with its own `tokenizer.json`."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from lorelog.search.embedders import TextEmbedding
from lorelog.search.embedders.model_files import ModelFiles
from lorelog.search.embedders.onnx_model import MAX_TOKENS, OnnxModel, loading, threads

_WITHIN_IDENTIFIER = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_")


class LocalEmbedder:
    """The mean of the model's token vectors."""

    def __init__(self, files: ModelFiles) -> None:
        self.name = files.name
        with loading(files.tokenizer.parent):
            tokenizer = Tokenizer.from_file(files.tokenizer)
            self._tokenizer = tokenizer.compile()
        self._model = OnnxModel(files.weights)
        # What marks a token as the rest of a word, in the vocabularies that have such a mark.
        self._joiner: str | None = getattr(tokenizer.model, "continuing_subword_prefix", None)
        self._truncation = Truncation(MAX_TOKENS)

    def embed(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        return [reading.vector for reading in self.read(texts)]

    def read(self, texts: Sequence[str]) -> list[TextEmbedding]:
        if len(texts) == 1:  # Starting a thread would add about a quarter to a query's time.
            return [self.read_one(texts[0])]
        with threads() as pool:
            return list(pool.map(self.read_one, texts))

    def knows(self, word: str) -> bool:
        return self._tokenizer.token_to_id(word) is not None

    def read_one(self, text: str) -> TextEmbedding:
        spaced = _WITHIN_IDENTIFIER.sub(" ", text)
        tokens = self._tokenizer.encode(spaced, padding=None, truncation=self._truncation).ids
        output = self._model.run(tokens)
        if output.ndim == 1:
            return TextEmbedding(output)
        if not self._joiner:
            return TextEmbedding(output.mean(axis=0))
        pieces = self._tokenizer.decode_tokens(tokens)
        starts = [at for at, piece in enumerate(pieces) if not piece.startswith(self._joiner)]
        words = " ".join(pieces).replace(f" {self._joiner}", "").lower().split(" ")
        word_vectors = np.add.reduceat(output, starts)
        return TextEmbedding(
            output.mean(axis=0), words, word_vectors, frozenset(pieces) & set(words)
        )
