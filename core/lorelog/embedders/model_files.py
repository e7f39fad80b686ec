"""Finds an ONNX model's files in a folder or the Hugging Face cache, and fetches them once.

A model that is already here causes no request.
"""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from lorelog.embedders import DEFAULT_MODEL, first_line
from lorelog.errors import EmbedderError

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_PROBE_SECONDS = 3.0


@dataclass(frozen=True, slots=True)
class ModelFiles:
    tokenizer: Path
    weights: Path


def find_model(source: str, *, download: bool) -> ModelFiles:
    """The files of `source`, which is a folder or a name on the hub."""
    try:
        files = _on_disk(source)
    except (OSError, RuntimeError) as error:  # The second is for an unknown `~user`.
        raise EmbedderError(
            f"cannot look for the model {source} ({first_line(error)}); "
            "check its folder or choose another embedder"
        ) from error
    if files is None and not download:
        raise EmbedderError(
            f"the model {source} is not downloaded yet; `lorelog setup --model` fetches it"
        )
    return files or _fetch(source)


def _on_disk(source: str) -> ModelFiles | None:
    folder = Path(source).expanduser()
    # No folder in the working directory may stand in for the default model.
    if (source != DEFAULT_MODEL and folder.is_dir()) or source.startswith(("/", ".", "~")):
        files = _in_folder(folder)
        if files is None:
            raise EmbedderError(
                f"{folder} holds no model; it needs {_TOKENIZER} and one of {', '.join(_WEIGHTS)}"
            )
        return files
    # The hub reads this when it is first imported.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    return _in_cache(source)


def _in_folder(folder: Path) -> ModelFiles | None:
    for weights in _WEIGHTS:
        if (folder / weights).is_file() and (folder / _TOKENIZER).is_file():
            return ModelFiles(folder / _TOKENIZER, folder / weights)
    return None


def _in_cache(model: str) -> ModelFiles | None:
    # The hub's own look-up takes 0.2 s to import. The cache's layout is documented and stable.
    from huggingface_hub import constants

    cache = Path(constants.HF_HUB_CACHE) / f"models--{model.replace('/', '--')}"
    try:
        revision = (cache / "refs" / "main").read_text().strip()
    except OSError:
        return None
    return _in_folder(cache / "snapshots" / revision)


def _fetch(model: str) -> ModelFiles:
    from huggingface_hub import hf_hub_download

    try:
        weights = next((name for name in _WEIGHTS if _is_offered(model, name)), None)
        if weights is not None:
            print(f"Downloading the model {model} (once)", file=sys.stderr)
            return ModelFiles(
                Path(hf_hub_download(model, _TOKENIZER)), Path(hf_hub_download(model, weights))
            )
    except Exception as error:  # The hub lets its HTTP library's errors through.
        raise EmbedderError(
            f"cannot download the model {model} ({first_line(error)}); "
            "check its name and the connection, or set LORELOG_EMBEDDER=keyword"
        ) from error
    raise EmbedderError(f"{model} has no ONNX weights; choose a model with {_WEIGHTS[1]}")


def _is_offered(model: str, file: str) -> bool:
    """Ask once. A download would retry for half a minute before it admits to being offline."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError

    try:
        get_hf_file_metadata(hf_hub_url(model, file), timeout=_PROBE_SECONDS)
    except EntryNotFoundError:
        return False
    return True
