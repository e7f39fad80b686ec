"""Runs an embedder, and checks what it gives, since it may be anyone's code or server."""

from collections.abc import Sequence

import numpy as np

from lorelog.errors import EmbedderError
from lorelog.search.embedders import Embedder, TextEmbedding
from lorelog.search.terms import STOP_WORDS
from lorelog.search.vectors import normalized


def read(embedder: Embedder, texts: Sequence[str]) -> list[TextEmbedding]:
    """A reading of each text, with a vector of length one and only the words that carry meaning."""
    try:
        if hasattr(embedder, "read"):
            readings = embedder.read(texts)
        else:
            readings = [TextEmbedding(vector) for vector in embedder.embed(texts)]
        vectors = np.array([reading.vector for reading in readings], np.float32)
    except EmbedderError:
        raise
    except Exception as error:  # Its message is left out, since it may repeat the text.
        raise _misbehaved(embedder, f"failed ({type(error).__name__})") from error
    if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
        raise _misbehaved(embedder, "did not give one vector for each text")
    if not np.isfinite(vectors).all():
        raise _misbehaved(embedder, "gave numbers that are not finite")
    return [
        _with_content_words(reading._replace(vector=vector))
        for reading, vector in zip(readings, normalized(vectors), strict=True)
    ]


def _with_content_words(reading: TextEmbedding) -> TextEmbedding:
    kept = [
        at for at, word in enumerate(reading.words) if word.isalnum() and word not in STOP_WORDS
    ]
    return reading._replace(
        words=[reading.words[at] for at in kept],
        word_vectors=np.asarray(reading.word_vectors, np.float32)[kept] if kept else None,
    )


def _misbehaved(embedder: Embedder, how: str) -> EmbedderError:
    return EmbedderError(f"the embedder {embedder.name} {how}; check it or choose another embedder")
