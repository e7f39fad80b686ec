"""Finds a model's files in a folder or the Hugging Face cache, and fetches them once.

A model that is already here causes no request. The default models are pinned: their files come from
one revision, and are checked against their hashes each time that they are read.
"""

import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from lorelog.base.foreign_errors import first_line
from lorelog.errors import EmbedderError

GRANITE_MULTILINGUAL = "ibm-granite/granite-embedding-97m-multilingual-r2"
GRANITE_ENGLISH = "ibm-granite/granite-embedding-small-english-r2"
MINILM = "Xenova/all-MiniLM-L6-v2"

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_PROBE_SECONDS = 3.0
# Raise this when the default embedder's code or centres change, since its vectors then do.
_DEFAULT_VERSION = "1"


@dataclass(frozen=True, slots=True)
class Pin:
    revision: str
    weights: str  # the name of that file
    sha256: tuple[str, str]  # of the tokenizer, and of the weights


PINS = {
    GRANITE_MULTILINGUAL: Pin(
        "d0638e6c9b1f30388df3fd3187951b547c422883",
        "model.safetensors",
        (
            "4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f",
            "f3ea88b230492811046145513710e76b4cc8c2ad49e8708da0e7247e548903be",
        ),
    ),
    GRANITE_ENGLISH: Pin(
        "2ab6fa8ea2d674564defd37171ae19079b864b33",
        "model.safetensors",
        (
            "6c8aaa9a542084f2457eab775d4eeb51f92a70c0fd9de28d5edb0ddec3c08d30",
            "dcbfaf2ee50d358763cbc0c08e5b045ecbf6aeb02dc0e86ffb910029bf9ebb5f",
        ),
    ),
    MINILM: Pin(
        "751bff37182d3f1213fa05d7196b954e230abad9",
        _WEIGHTS[0],
        (
            "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
            "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
        ),
    ),
}


@dataclass(frozen=True, slots=True)
class ModelFiles:
    name: str  # which its vectors are stored under
    tokenizer: Path
    weights: Path


def find_model(source: str, *, download: bool) -> ModelFiles:
    """The files of `source`, which is a folder or a name on the hub."""
    try:
        files = _pinned_on_disk(source) if source in PINS else _other_on_disk(source)
    except (OSError, RuntimeError) as error:  # The second is for an unknown `~user`.
        raise EmbedderError(
            f"cannot look for the model {source} ({first_line(error)}); "
            "check its folder or choose another embedder"
        ) from error
    if files is None and not download:
        raise EmbedderError(
            f"the model {source} is not downloaded yet, or its copy is damaged; "
            "`lorelog setup --model` fetches it"
        )
    return files or (_fetch_pinned(source) if source in PINS else _fetch_other(source))


def default_name() -> str:
    hashes = [sha256 for pin in PINS.values() for sha256 in pin.sha256]
    return _name("granite+minilm", [*hashes, _DEFAULT_VERSION])


def model_name(source: str) -> str:
    """It makes no request, so a model that is neither pinned nor here has no hash in its name."""
    if source in PINS:
        return _name(source, PINS[source].sha256)
    with suppress(EmbedderError):
        return find_model(source, download=False).name
    return f"local:{source}"


def _pinned_on_disk(model: str) -> ModelFiles | None:
    """Any cached revision will do if it has the right files."""
    pin = PINS[model]
    for folder in cache_of(model).glob("snapshots/*"):
        paths = folder / _TOKENIZER, folder / pin.weights
        if all(map(Path.is_file, paths)) and tuple(map(_sha256, paths)) == pin.sha256:
            return ModelFiles(model_name(model), *paths)
    return None


def _other_on_disk(source: str) -> ModelFiles | None:
    folder = Path(source).expanduser()
    if folder.is_dir() or source.startswith(("/", ".", "~")):
        files = _other_in(source, folder)
        if files is None:
            raise EmbedderError(
                f"{folder} holds no model; it needs {_TOKENIZER} and one of {', '.join(_WEIGHTS)}"
            )
        return files
    cache = cache_of(source)
    try:
        revision = (cache / "refs" / "main").read_text().strip()
    except OSError:
        return None
    return _other_in(source, cache / "snapshots" / revision)


def _other_in(source: str, folder: Path) -> ModelFiles | None:
    for weights in _WEIGHTS:
        if (folder / weights).is_file() and (folder / _TOKENIZER).is_file():
            return _named(source, folder / _TOKENIZER, folder / weights)
    return None


def cache_of(model: str) -> Path:
    # The hub reads this when it is first imported.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # The hub's own look-up takes 0.2 s to import. The cache's layout is documented and stable.
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE) / f"models--{model.replace('/', '--')}"


def _named(source: str, tokenizer: Path, weights: Path) -> ModelFiles:
    hashes = (_known_sha256(path, path.stat().st_ctime_ns) for path in (tokenizer, weights))
    return ModelFiles(_name(source, hashes), tokenizer, weights)


def _name(source: str, hashes: Iterable[str]) -> str:
    return f"local:{source}@{hashlib.sha256(' '.join(hashes).encode()).hexdigest()[:12]}"


@lru_cache(maxsize=8)
def _known_sha256(path: Path, _changed_ns: int) -> str:
    """The service asks for its model's name often, so only a changed file is read again."""
    return _sha256(path)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _fetch_pinned(model: str) -> ModelFiles:
    with _fetching(model):
        # Forced, or the hub's client would hand back a damaged copy from its cache.
        _download(model, [PINS[model].weights], PINS[model].revision, force=True)
        files = _pinned_on_disk(model)
    if files is None:
        raise EmbedderError(
            f"the files that came for the model {model} are not the published ones; "
            "check HF_ENDPOINT and any proxy, or set LORELOG_EMBEDDER=keyword"
        )
    return files


def _fetch_other(model: str) -> ModelFiles:
    with _fetching(model):
        if paths := _download(model, _WEIGHTS, "main", force=False):
            return _named(model, *paths)
    raise EmbedderError(f"{model} has no ONNX weights; choose a model with {_WEIGHTS[1]}")


@contextmanager
def _fetching(model: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub lets its HTTP library's errors through.
        raise EmbedderError(
            f"cannot download the model {model} ({first_line(error)}); "
            "check its name and the connection, or set LORELOG_EMBEDDER=keyword"
        ) from error


def _download(model: str, choices: Iterable[str], revision: str, *, force: bool) -> list[Path]:
    """The tokenizer and the first choice of weights that is offered, or nothing if none is."""
    from huggingface_hub import hf_hub_download

    weights = next((name for name in choices if _is_offered(model, name, revision)), None)
    if weights is None:
        return []
    print(f"Downloading the model {model} (once)", file=sys.stderr)
    return [
        Path(hf_hub_download(model, name, revision=revision, force_download=force))
        for name in (_TOKENIZER, weights)
    ]


def _is_offered(model: str, file: str, revision: str) -> bool:
    """Ask once. A download would retry for half a minute before it admits to being offline."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError

    try:
        get_hf_file_metadata(hf_hub_url(model, file, revision=revision), timeout=_PROBE_SECONDS)
    except EntryNotFoundError:
        return False
    return True
