"""A sentence model in ONNX form, run on this computer's processor."""

import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from lorelog.base.foreign_errors import first_line
from lorelog.errors import EmbedderError
from lorelog.search.embedders import TextEmbedding
from lorelog.search.embedders.model_files import ModelFiles

_MAX_TOKENS = 512
_MAX_THREADS = 4
_MIN_BULK_CHARS = 4_000
_WITHIN_IDENTIFIER = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_")


class LocalEmbedder:
    """The mean of the model's token vectors. A text's vector depends on that text alone."""

    def __init__(self, files: ModelFiles) -> None:
        self.name = files.name
        self._files = files
        self._threads = min(os.cpu_count() or 1, _MAX_THREADS)
        with self._loading():
            tokenizer = Tokenizer.from_file(files.tokenizer)
            self._tokenizer = tokenizer.compile()
            self._session = _open_session(files.weights, self._threads)
        # What marks a token as the rest of a word, in the vocabularies that have such a mark.
        self._joiner: str | None = getattr(tokenizer.model, "continuing_subword_prefix", None)
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._output = [self._session.get_outputs()[0].name]
        self._truncation = Truncation(_MAX_TOKENS)

    def embed(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        return [reading.vector for reading in self.read(texts)]

    def read(self, texts: Sequence[str]) -> list[TextEmbedding]:
        # An 8-bit model scales its numbers by the largest in the batch, so texts go in singly.
        # One text is done soonest by all the threads together, and many by one thread each.
        if sum(map(len, texts)) < _MIN_BULK_CHARS:
            return [self._read_one(self._session, text) for text in texts]
        with ThreadPoolExecutor(self._threads) as threads:
            return list(threads.map(partial(self._read_one, self._bulk_session), texts))

    @cached_property
    def _bulk_session(self) -> Any:
        with self._loading():
            return _open_session(self._files.weights, threads=1)

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Neither library has a base class for its errors.
            raise EmbedderError(
                f"cannot load the model in {self._files.tokenizer.parent} ({first_line(error)}); "
                "replace that folder, or delete it if it is a download"
            ) from error

    def _read_one(self, session: Any, text: str) -> TextEmbedding:
        spaced = _WITHIN_IDENTIFIER.sub(" ", text)
        tokens = self._tokenizer.encode(spaced, padding=None, truncation=self._truncation).ids
        ids = np.array([tokens], np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        [[output]] = session.run(self._output, {name: feed[name] for name in self._inputs})
        if output.ndim == 1:  # The model pools for itself.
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


def _open_session(weights: Path, threads: int) -> Any:
    # The runtime reports to its maker unless it finds this when it is first imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Its errors are raised as well as logged.
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Sleep between texts.
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
