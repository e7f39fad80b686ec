"""A sentence model in ONNX form, run on this computer's processor."""

import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from lorelog.embedders import first_line
from lorelog.embedders.model_files import ModelFiles
from lorelog.errors import EmbedderError

_MAX_TOKENS = 512


class LocalEmbedder:
    """The mean of the model's token vectors. A text's vector depends on that text alone."""

    def __init__(self, name: str, files: ModelFiles) -> None:
        # The runtime reports to its maker unless it finds this when it is first imported.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        self.name = name
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = 1
        try:
            self._tokenizer = Tokenizer.from_file(files.tokenizer).compile()
            self._session = onnxruntime.InferenceSession(
                files.weights, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # Neither library has a base class for its errors.
            raise EmbedderError(
                f"cannot load the model in {files.tokenizer.parent} ({first_line(error)}); "
                "replace that folder, or delete it if it is a download"
            ) from error
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._output = [self._session.get_outputs()[0].name]
        self._truncation = Truncation(_MAX_TOKENS)

    def embed(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        return [self._embed_one(text) for text in texts]

    def _embed_one(self, text: str) -> NDArray[np.float32]:
        # An 8-bit model scales its numbers by the largest in the batch, so texts go in singly.
        encoding = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        ids = np.array([encoding.ids], np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        [[output]] = self._session.run(self._output, {name: feed[name] for name in self._inputs})
        vector: NDArray[np.float32] = output.mean(axis=0) if output.ndim == 2 else output
        return vector
