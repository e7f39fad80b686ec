"""A model behind an OpenAI-compatible `/embeddings` endpoint."""

from collections.abc import Sequence
from typing import Any

from lorelog.endpoint import Endpoint
from lorelog.errors import EmbedderError

_TEXTS_PER_REQUEST = 64


class RemoteEmbedder:
    remote = True

    def __init__(self, name: str, argument: str) -> None:
        self.name = name
        self._endpoint = Endpoint(f"remote:{argument}", "embedder", "embeddings", EmbedderError)

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return [
            vector
            for start in range(0, len(texts), _TEXTS_PER_REQUEST)
            for vector in self._endpoint.ask(
                {"input": list(texts[start : start + _TEXTS_PER_REQUEST])}, "embeddings", _vectors
            )
        ]


def _vectors(answer: Any) -> list[list[float]]:
    return [item["embedding"] for item in sorted(answer["data"], key=lambda item: item["index"])]
