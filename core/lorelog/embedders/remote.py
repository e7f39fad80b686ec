"""A model behind an OpenAI-compatible `/embeddings` endpoint."""

import json
import os
import re
from collections.abc import Sequence
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from lorelog.embedders import first_line
from lorelog.errors import EmbedderError

KEY_VARIABLE = "LORELOG_EMBEDDER_KEY"
_TEXTS_PER_REQUEST = 64
_REQUEST_SECONDS = 30.0


class RemoteEmbedder:
    """Sends text, and the key, to the configured address and nowhere else."""

    remote = True

    def __init__(self, name: str, argument: str) -> None:
        parsed = re.fullmatch(r"(.+?)@(https?://[^\s@]+)", argument)
        if parsed is None:
            raise EmbedderError(
                f"write the embedder as remote:MODEL@https://HOST/v1, its key in {KEY_VARIABLE}"
            )
        self.name = name
        self._model = parsed[1]
        self._url = f"{parsed[2].rstrip('/')}/embeddings"
        self._opener = build_opener(_NoRedirects)

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return [
            vector
            for start in range(0, len(texts), _TEXTS_PER_REQUEST)
            for vector in self._request(texts[start : start + _TEXTS_PER_REQUEST])
        ]

    def _request(self, texts: Sequence[str]) -> list[list[float]]:
        headers = {"Content-Type": "application/json"}
        if key := os.environ.get(KEY_VARIABLE, "").strip():
            headers["Authorization"] = f"Bearer {key}"
        body = json.dumps({"model": self._model, "input": list(texts)}).encode()
        try:
            request = Request(self._url, body, headers)
            with self._opener.open(request, timeout=_REQUEST_SECONDS) as response:
                items = sorted(json.load(response)["data"], key=lambda item: item["index"])
            return [item["embedding"] for item in items]
        except HTTPError as error:
            # Its body is left out: some servers repeat the key or the text there.
            error.close()
            raise EmbedderError(
                f"{self._url} answered {error.code}; check the model's name and {KEY_VARIABLE}"
            ) from None
        except (OSError, HTTPException) as error:
            raise EmbedderError(
                f"cannot reach {self._url} ({first_line(error)}); check the address and connection"
            ) from error
        except (ValueError, LookupError, TypeError):
            raise EmbedderError(
                f"{self._url} gave no embeddings; check that it is an OpenAI-compatible endpoint"
            ) from None


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        return None
