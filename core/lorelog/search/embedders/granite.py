"""A Granite model, converted once into a form that loads and runs quickly.

The converted files lie in the model's folder of the Hugging Face cache, so they go when it does.
They are made from the publisher's checked files, and have a checksum of their own.
"""

import json
import mmap
import shutil
import tempfile
import unicodedata
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lorelog.search.embedders.byte_pairs import BytePairs
from lorelog.search.embedders.granite_models import GraniteModel
from lorelog.search.embedders.model_files import ModelFiles, cache_of, default_name, find_model
from lorelog.search.embedders.onnx_model import MAX_TOKENS, OnnxModel, loading

_GRAPH, _NUMBERS = "model.onnx", "model.onnx.data"
_VOCABULARY, _CHECKSUM = "vocabulary.txt", "checksum"


class Granite:
    def __init__(self, model: GraniteModel, *, download: bool) -> None:
        folder = cache_of(model.name) / f"lorelog-{default_name().rpartition('@')[2]}"
        if not _is_whole(folder):
            files = find_model(model.name, download=download)
            with loading(folder.parent):
                _convert(model, files, folder)
        with loading(folder):
            tokens = (folder / _VOCABULARY).read_text("utf-8").split("\n")
        self._tokenizer = BytePairs(model.word_pattern, tokens)
        self._first_id, self._last_id = model.marker_ids
        self._graph = OnnxModel(folder / _GRAPH)

    def vector(self, text: str) -> NDArray[np.float32]:
        """It has length one."""
        plain = unicodedata.normalize("NFC", " ".join(text.split()))
        ids = self._tokenizer.encode(plain)[: MAX_TOKENS - 2]
        vector = self._graph.run([self._first_id, *ids, self._last_id])
        return vector / np.linalg.norm(vector)


def _convert(model: GraniteModel, files: ModelFiles, folder: Path) -> None:
    """Several processes may do this at once. The folder appears whole, from the first to finish."""
    from lorelog.search.embedders.granite_graph import write_graph  # loads onnx

    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        made = Path(scratch, folder.name)
        made.mkdir()
        write_graph(model, files.weights, made / _GRAPH)
        shutil.copymode(made / _GRAPH, made / _NUMBERS)  # A cache may be shared between users.
        ids = json.loads(files.tokenizer.read_bytes())["model"]["vocab"]
        (made / _VOCABULARY).write_text("\n".join(sorted(ids, key=ids.get)), "utf-8")
        (made / _CHECKSUM).write_bytes(_checksum(made))
        if not _is_whole(folder):
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):  # Another process got there just now.
                made.rename(folder)


def _is_whole(folder: Path) -> bool:
    try:
        return (folder / _CHECKSUM).read_bytes() == _checksum(folder)
    except OSError, ValueError:  # The second is for an empty file.
        return False


def _checksum(folder: Path) -> bytes:
    total = 0
    for name in (_GRAPH, _NUMBERS, _VOCABULARY):
        with (folder / name).open("rb") as file:
            total = zlib.crc32(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), total)
    return b"%08x" % total
