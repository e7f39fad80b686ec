"""A model behind an OpenAI-compatible `/embeddings` endpoint."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from lorelog.base.endpoint import Endpoint
from lorelog.errors import EmbedderError

_MAX_TEXTS_PER_REQUEST = 32  # the most that Text Embeddings Inference takes by default


class _InvalidBatchError(EmbedderError):
    """It may be too large. Servers have no status of their own for that."""


class RemoteEmbedder:
    remote = True

    def __init__(self, name: str, argument: str) -> None:
        self.name = name
        self._endpoint = Endpoint(f"remote:{argument}", "embedder", "embeddings", EmbedderError)
        self._batch_size = _MAX_TEXTS_PER_REQUEST

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """A batch that is refused is halved. The smaller size is kept only if it cured that."""
        vectors, size = list[list[float]](), self._batch_size
        while batch := list(texts[len(vectors) : len(vectors) + size]):
            read = partial(_vectors, len(batch))
            try:
                vectors += self._endpoint.ask(
                    {"input": batch}, "embeddings", read, _InvalidBatchError
                )
            except _InvalidBatchError:
                if len(batch) == 1:
                    raise
                size = len(batch) // 2
        self._batch_size = size
        return vectors


def _vectors(count: int, answer: Any) -> list[list[float]]:
    # Gemini leaves out an index of 0. Where all are left out, the order stays as it came.
    items = sorted(answer["data"], key=lambda item: item.get("index") or 0)
    if len(items) != count:
        raise ValueError("the answer does not have one vector for each text")
    return [item["embedding"] for item in items]
