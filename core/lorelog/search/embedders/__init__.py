"""Embedders turn text into vectors. A spec, such as `local` or `remote:MODEL@URL`, chooses one.

Importing this package loads no model and none of the libraries behind one.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from lorelog.base.foreign_errors import first_line
from lorelog.errors import EmbedderError
from lorelog.settings.embedder_kinds import entry_point


class Embedder(Protocol):
    """A model. One that sends text to another computer also has the attribute `remote = True`."""

    @property
    def name(self) -> str:
        """Identifies the model. Vectors are compared only with those of the same name."""

    def embed(self, texts: Sequence[str]) -> Any:
        """One vector a text, as lists or as an array, at any scale. Threads may call it at once."""


class TextEmbedding(NamedTuple):
    """All that a model makes of a text. An embedder offers these by a method `read(texts)`."""

    vector: Any
    words: Sequence[str] = ()  # in lower case
    word_vectors: Any = None  # one for each word, as it is meant in this text
    familiar: frozenset[str] = frozenset()  # the words that the model knows whole: not typos


def embedder_name(spec: str) -> str | None:
    """The name that the spec's vectors are stored under, or None if it makes none.

    A local model's name ends with a hash of its files, so other files give it another name.
    """
    kind, _, argument = spec.partition(":")
    if kind == "local":
        from lorelog.search.embedders.model_files import default_name, model_name

        return default_name() if spec == "local" else model_name(argument)
    return None if spec == "keyword" else spec


def without_hash(name: str) -> str:
    """What the first release called the same local model, whatever files it had then."""
    return re.sub(r"^(local:.+)@[0-9a-f]{12}$", r"\1", name)


def load_embedder(spec: str, *, download: bool) -> Embedder | None:
    """The embedder for `spec`, or None for `keyword`. Only `download` lets a model be fetched."""
    if spec == "keyword":
        return None
    kind, _, argument = spec.partition(":")
    if kind == "local":
        _require_runtime()
    if spec == "local":
        from lorelog.search.embedders.default import DefaultEmbedder

        return DefaultEmbedder(download=download)
    if kind == "local":
        from lorelog.search.embedders.local import LocalEmbedder
        from lorelog.search.embedders.model_files import find_model

        return LocalEmbedder(find_model(argument, download=download))
    if kind == "remote":
        from lorelog.search.embedders.remote import RemoteEmbedder

        return RemoteEmbedder(spec, argument)
    return _Plugin(spec, kind, argument, download=download)


def _require_runtime() -> None:
    """Lorelog is installed without it where it has no wheel, and no model is fetched there."""
    from importlib.util import find_spec

    if find_spec("onnxruntime") is None:
        raise EmbedderError(
            "the models need onnxruntime, which has no build for Intel Macs or for macOS 13; "
            "set LORELOG_EMBEDDER to `keyword` or to a remote embedder"
        )


class _Plugin:
    """Another package's embedder, named by its spec so that the name is known without loading."""

    def __init__(self, name: str, kind: str, argument: str, *, download: bool) -> None:
        point = entry_point(kind)
        try:
            inner = point.load()(argument, download=download)
            self.embed: Callable[[Sequence[str]], Any] = inner.embed
        except Exception as error:
            raise EmbedderError(
                f"the embedder {kind!r} failed to load ({first_line(error)}); "
                "check its package or choose another embedder"
            ) from error
        self.name = name
        self.remote = is_remote(inner)


def is_remote(embedder: Embedder) -> bool:
    return bool(getattr(embedder, "remote", False))
