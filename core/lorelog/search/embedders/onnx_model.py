"""Runs a model in ONNX form on this computer's processor, one text at a time.

An 8-bit model may scale its numbers by the largest in a batch. Without batches, a text's vector
depends on that text alone.
"""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lorelog.base.foreign_errors import first_line
from lorelog.errors import EmbedderError

MAX_TOKENS = 512
_MAX_THREADS = 4


def threads() -> ThreadPoolExecutor:
    """For running several texts or models at once."""
    return ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS))


def standing_threads() -> ThreadPoolExecutor:
    """For the models of a single text, which take longer on a new thread. Bulk work has its own."""
    return _threads_of(os.getpid())  # A forked process does not have its parent's.


@cache
def _threads_of(_process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor()


class OnnxModel:
    def __init__(self, path: Path) -> None:
        # The runtime reports to its maker unless it finds this when it is first imported.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # Its errors are raised as well as logged.
        options.intra_op_num_threads = 1  # More wait for one another on a busy computer.
        with loading(path.parent):
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._output = [self._session.get_outputs()[0].name]

    def run(self, tokens: Sequence[int]) -> NDArray[np.float32]:
        """A vector for each token, or one for the text if the model pools them itself."""
        ids = np.array([tokens], np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        [[output]] = self._session.run(self._output, {name: feed[name] for name in self._inputs})
        return np.asarray(output)


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # These libraries have no base class for their errors.
        raise EmbedderError(
            f"cannot load the model in {folder} ({first_line(error)}); "
            "replace that folder, or delete it if it is a download"
        ) from error
